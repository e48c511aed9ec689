package reviewing

import (
	"context"
	"fmt"
	"path"

	"coagent8/execution/internal/call"
	"coagent8/storage"
	"coagent8/workspace"
)

// reach is what a reviewer may read beside the tree.
type reach struct {
	folders []string
	// note ends the prompt.
	note    string
	release func()
}

// widen lays out the change's past for an enforced backend. One with a shell gets it too,
// since the base need not be a commit that its Git can name. The diff is whole without
// it, so a failure only warns.
func (a Assignment) widen(ctx context.Context, step *call.Step) reach {
	near := make([]string, len(a.Past.Files))
	for i, file := range a.Past.Files {
		near[i] = path.Dir(file.Path)
	}
	r := reach{folders: step.Readable(a.Dir, near...), release: func() {}}
	if !a.Plan.Traits.Enforced || a.Past.Base == "" {
		return r
	}
	scratch, err := storage.NewScratch(step.Paths.State("scratch"))
	laid := false
	if err == nil {
		r.release = scratch.Remove
		laid, err = a.Repository.LayPast(ctx, scratch.Dir, a.Past)
	}
	if err != nil && ctx.Err() == nil {
		step.Warn("The reviewer was not given the changed files' old versions and log: " + err.Error())
	}
	if laid && err == nil {
		r.folders = append(r.folders, scratch.Dir)
		r.note = fmt.Sprintf("\n\nAs data, %s has the changed files' earlier versions in %s/PATH and their log in %s.",
			workspace.Quote(scratch.Dir), workspace.PastFiles, workspace.PastLog)
	}
	return r
}
