package delegating

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/call"
	"coagent8/execution/internal/patch"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/sessions"
	"coagent8/workspace"
)

// Made is a patch as one call left it. The session's own moves on with each follow-up.
type Made struct {
	// Handle is the session that has the patch: in a race, a member's.
	Handle string         `json:"handle"`
	Base   string         `json:"base"`
	Tree   string         `json:"tree"`
	Scope  delegate.Scope `json:"scope,omitempty"`
}

// MadeBy is for a result whose session has just been saved.
func MadeBy(c *call.Call, outcome *result.Result) Made {
	record := c.Jobs.Peek(c.Workspace.Root, cmp.Or(outcome.WinnerHandle(), outcome.Handle))
	if len(record.Members) > 0 {
		record = c.Jobs.Peek(c.Workspace.Root, record.Members[0].Handle)
	}
	state, _ := patch.Of(record) // With no trees, the result never stands.
	state.Undone()
	return Made{record.Handle, state.Base(), state.Tree(), state.Terms().Scope}
}

// Standing says whether an earlier result may stand for the same call now.
type Standing int

const (
	// Stale means no: the files that it depends on have changed.
	Stale Standing = iota
	// Current means yes, and its handle still has its patch.
	Current
	// Landed means yes. Its patch was applied, and its session has gone on or was closed.
	Landed
	// Superseded means yes, but its patch was not applied, and its handle now has other work or another outcome.
	Superseded
)

// InPlaceOfApply answers an apply that must not happen, since the handle has work that the caller never saw. It is nil otherwise.
func (s Standing) InPlaceOfApply(handle string) *result.Result {
	outcome := &result.Result{Handle: handle}
	switch s {
	case Landed:
		outcome.Answer, outcome.Applied = appliedBefore, new(true)
		return outcome
	case Superseded:
		return outcome.Fail(contract.Errorf(contract.ApplyConflict, "The session was continued after the call that this script replayed, so nothing was applied. "+
			"See its patch with `coagent8 diff %s`, and apply it outside the script.", handle))
	case Stale, Current:
	}
	return nil
}

// Stands goes by the files that a result depends on: its scope's, else the ones that it changed, else all.
// A call with no task is there to judge the present files, so it depends on all.
func (m Made) Stands(ctx context.Context, c *call.Call, request DelegateRequest, earlier *result.Result) Standing {
	step, wasApplied := &call.Step{Call: c, Handle: m.Handle}, earlier.Applied != nil && *earlier.Applied
	record := c.Jobs.Peek(c.Workspace.Root, m.Handle)
	state, err := presentState(ctx, step, record)
	if len(record.Patch) == 0 && len(earlier.Changed) > 0 && (record.Handle != "" || wasApplied) {
		return Landed // A session forgets its patch only when none of it waits.
	} else if err != nil {
		return Stale
	}
	current := state.Tree() == m.Tree && (earlier.Outcome != result.Passed || state.PassedTree() == m.Tree)
	if current && state.IsApplied() {
		return Current
	}

	files, err := m.compare(ctx, step)
	if err != nil {
		return Stale
	}
	own := m.Scope
	if strings.TrimSpace(request.Task+request.From) == "" {
		own = nil
	} else if len(own) == 0 {
		own = files.changed
	}
	untouched := !touches(own, files.sinceBase)
	switch {
	case current && untouched:
		return Current
	case current:
		return Stale
	case len(files.changed) > 0 && touches(files.changed, files.sinceBase) && (wasApplied || state.EverApplied() || !touches(files.changed, files.sinceTree)):
		return Landed
	case untouched || state.EverApplied():
		return Superseded
	}
	return Stale
}

// presentState allows for a user who has taken an applied patch out again. It then waits as before.
func presentState(ctx context.Context, step *call.Step, record sessions.Record) (patch.State, error) {
	state, err := patch.Of(record)
	if err != nil || !state.IsApplied() {
		return state, err
	}
	err = editPatch(ctx, step, true, func(repo call.Repo, stored *patch.State) error {
		undone, err := isUndone(ctx, repo, *stored)
		if undone {
			stored.Undone()
		}
		state = *stored
		return err
	})
	return state, err
}

// differences are the paths that a patch changed, and those in which the present files differ from each of its sides.
type differences struct{ changed, sinceBase, sinceTree []string }

func (m Made) compare(ctx context.Context, step *call.Step) (differences, error) {
	repo, err := step.OpenRepo(ctx)
	if err != nil {
		return differences{}, err
	}
	present, err := repo.Pin(ctx, "")
	if err != nil {
		return differences{}, err
	}
	between := func(from, to string) (paths []string) {
		var change workspace.Change
		if err == nil && from != to {
			change, err = repo.Diff(ctx, from, to)
		}
		for _, file := range change.Files {
			paths = append(paths, file.Path, cmp.Or(file.OldPath, file.Path))
		}
		return paths
	}
	found := differences{between(m.Base, m.Tree), between(m.Base, present.Tree), between(m.Tree, present.Tree)}
	return found, err
}

// touches takes an empty scope for everything.
func touches(scope delegate.Scope, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		return len(scope.Outside(workspace.Change{Files: []workspace.File{{Path: path}}})) == 0
	})
}
