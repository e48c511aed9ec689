package delegating

import (
	"cmp"
	"context"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/call"
	"coagent8/execution/internal/patch"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/sessions"
	"coagent8/workspace"
)

// StillStands says whether an earlier result may stand for the same task now: its patch is applied, or
// its files are as they were. Those are its scope's, else the ones that it changed, else all.
func StillStands(ctx context.Context, c *call.Call, earlier *result.Result) bool {
	record := holder(c, earlier)
	step := &call.Step{Call: c, Handle: record.Handle}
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

// holder is the session that has a result's patch: its own, or a member's in a race.
func holder(c *call.Call, outcome *result.Result) sessions.Record {
	record := c.Jobs.Peek(c.Workspace.Root, cmp.Or(outcome.WinnerHandle(), outcome.Handle))
	if len(record.Members) > 0 {
		return c.Jobs.Peek(c.Workspace.Root, record.Members[0].Handle)
	}
	return record
}

// TreeOf identifies the patch that is stored for a result now, for MarkSuperseded.
func TreeOf(c *call.Call, outcome *result.Result) string {
	state, _ := patch.Of(holder(c, outcome)) // No patch has the empty tree.
	return state.Tree()
}

// MarkSuperseded is for a replayed result about tree. If its session has gone on since, the
// handle stands for work that this call never saw, so the call may not apply it.
func MarkSuperseded(c *call.Call, earlier *result.Result, tree string, applies bool) {
	record := holder(c, earlier)
	state, _ := patch.Of(record) // StillStands has read it.
	if earlier.Superseded = state.Tree() != tree; !earlier.Superseded {
		return
	}
	earlier.Notes = append(earlier.Notes, "its patch has changed since")
	applied := earlier.Applied != nil && *earlier.Applied || state.Base() == tree || !state.Unapplied()
	if applies && earlier.Outcome == result.Passed && !applied {
		earlier.Fail(contract.Errorf(contract.ApplyConflict, "The session was continued after this call, and its patch has changed, so nothing was applied. "+
			"See it with `coagent8 diff %s`, and apply it by that handle.", record.Handle))
	}
}

func holds(scope delegate.Scope, path string) bool {
	return len(scope.Outside(workspace.Change{Files: []workspace.File{{Path: path}}})) == 0
}
