package execution

import (
	"context"
	"path/filepath"

	"coagent8/execution/turn"
	"coagent8/review"
	"coagent8/sessions"
	"coagent8/storage"
	"coagent8/workspace"
)

// site is a call's way into Git.
type site struct {
	repository *workspace.Repository
	// scratch lasts as long as the call, and kept as long as the session.
	scratch, kept string
}

func (s site) workerHome() string { return filepath.Join(s.kept, sessions.CheckoutsFolder) }

// openSite is for a call that only reads, and so cannot roll back half an apply.
func (c *call) openSite(ctx context.Context) (site, error) {
	if workspace.HalfApplied(c.engine.journal(c.workspace.Root)) {
		c.warnings = append(c.warnings, "An apply to this workspace has not finished, so its files may hold part of a patch. "+
			"If it was cut short, run `coagent8 apply` on it again, which first puts every file back.")
	}
	return c.openRepository(ctx)
}

// openRepository keeps the Git objects that we make with the session, where a
// later call finds them.
func (c *call) openRepository(ctx context.Context) (site, error) {
	scratch, err := storage.NewScratch(c.engine.paths.State("scratch"))
	if err != nil {
		return site{}, turn.NoScratch(err)
	}
	c.onEnd(scratch.Remove)
	opened := site{scratch: scratch.Dir}
	if opened.kept, err = c.engine.sessions.Reserve(c.workspace.Root, c.handle); err != nil {
		opened.kept = scratch.Dir // The session will fail to be saved too, and say so.
	}
	c.onEnd(func() { c.engine.sessions.Unreserve(c.workspace.Root, c.handle) })
	opened.repository, err = workspace.Open(ctx, workspace.OpenOptions{
		Workspace: c.workspace, Env: c.engine.env, Objects: filepath.Join(opened.kept, "objects"), Temp: filepath.Join(scratch.Dir, "git"),
		// A server may have inherited a hook's variables long ago.
		FromHook: c.caller.Client == "", MaxDiff: review.MaxDiff,
	})
	return opened, err
}
