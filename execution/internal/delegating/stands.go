package delegating

import (
	"cmp"
	"context"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/call"
	"coagent8/execution/internal/patch"
	"coagent8/execution/result"
	"coagent8/workspace"
)

// StillStands says whether an earlier result may stand for the same task now: its patch is applied, or
// its files are as they were. Those are its scope's, else the ones that it changed, else all.
func StillStands(ctx context.Context, c *call.Call, earlier *result.Result) bool {
	step := &call.Step{Call: c, Handle: cmp.Or(earlier.WinnerHandle(), earlier.Handle)}
	record := c.Jobs.Peek(c.Workspace.Root, step.Handle)
	if len(record.Members) > 0 {
		step.Handle = record.Members[0].Handle
		record = c.Jobs.Peek(c.Workspace.Root, step.Handle)
	}
	state, err := patch.Of(record)
	if err != nil {
		return false
	}
	if state.IsApplied() {
		// The user may have taken the patch out again, and it then waits as before.
		if editPatch(ctx, step, true, func(repo call.Repo, stored *patch.State) error {
			undone, err := isUndone(ctx, repo, *stored)
			if undone {
				stored.Undone()
			}
			state = *stored
			return err
		}) != nil {
			return false
		}
	}
	if state.EverApplied() {
		return true
	}
	repo, err := step.OpenRepo(ctx)
	if err != nil {
		return false
	}
	present, err := repo.Pin(ctx, "")
	if err != nil || present.Tree == state.Base() {
		return err == nil
	}
	own := state.Terms().Scope
	if change, err := repo.Diff(ctx, state.Base(), state.Tree()); err == nil && len(own) == 0 {
		for _, file := range change.Files {
			own = append(own, file.Path, cmp.Or(file.OldPath, file.Path))
		}
	}
	since, err := repo.Diff(ctx, state.Base(), present.Tree)
	for _, file := range since.Files {
		if holds(own, file.Path) || file.OldPath != "" && holds(own, file.OldPath) {
			return false
		}
	}
	return err == nil
}

func holds(scope delegate.Scope, path string) bool {
	return len(scope.Outside(workspace.Change{Files: []workspace.File{{Path: path}}})) == 0
}
