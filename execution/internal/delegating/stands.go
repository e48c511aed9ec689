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
	// Applies is the session's count before this patch was applied.
	Applies int `json:"applies,omitempty"`
}

// MadeBy is for a result whose session has just been saved.
func MadeBy(c *call.Call, outcome *result.Result) Made {
	record := c.Jobs.Peek(c.Workspace.Root, cmp.Or(outcome.WinnerHandle(), outcome.Handle))
	if len(record.Members) > 0 {
		record = c.Jobs.Peek(c.Workspace.Root, record.Members[0].Handle)
	}
	state, _ := patch.Of(record) // With no trees, the result never stands.
	state.Undone()
	return madeOf(record.Handle, state)
}

func madeOf(handle string, state patch.State) Made {
	return Made{handle, state.Base(), state.Tree(), state.Terms().Scope, state.Applies()}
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
	current := !state.Unread() && state.Tree() == m.Tree && (earlier.Outcome != result.Passed || state.PassedTree() == m.Tree)
	if current && state.IsApplied() {
		return Current
	}

	drifts, err := driftsOf(ctx, step, m, madeOf(m.Handle, state))
	if err != nil {
		return Stale
	}
	own, latest := drifts[0], drifts[1]
	judges := strings.TrimSpace(request.Task+request.From) == ""
	holds := len(own.since) == 0 || !judges && !own.matters()
	switch {
	case state.Applies() > m.Applies:
		// If its files are as before it, and the session did not leave them so, the user has taken it out.
		if len(own.changed) > 0 && !touches(own.changed, own.since) && touches(own.changed, latest.since) {
			return Superseded
		}
		return Landed
	case current && holds:
		return Current
	case !current && (holds || !judges && !latest.matters()):
		// The calls that followed it need its handle, so it lasts as long as they do.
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

// drift has the paths that a patch changed, and those in which the present files differ from its base.
type drift struct {
	scope          delegate.Scope
	changed, since []string
}

func (d drift) matters() bool {
	if len(d.scope) > 0 {
		return touches(d.scope, d.since)
	}
	return touches(d.changed, d.since)
}

func driftsOf(ctx context.Context, step *call.Step, patches ...Made) (drifts []drift, _ error) {
	repo, err := step.OpenRepo(ctx)
	if err != nil {
		return nil, err
	}
	present, err := repo.Pin(ctx, "")
	if err != nil {
		return nil, err
	}
	// The patches are mostly one and the same.
	known := map[[2]string][]string{}
	between := func(from, to string) []string {
		paths, found := known[[2]string{from, to}]
		if found {
			return paths
		}
		var change workspace.Change
		if err == nil && from != to {
			change, err = repo.Diff(ctx, from, to)
		}
		for _, file := range change.Files {
			paths = append(paths, file.Path, cmp.Or(file.OldPath, file.Path))
		}
		known[[2]string{from, to}] = paths
		return paths
	}
	for _, m := range patches {
		drifts = append(drifts, drift{m.Scope, between(m.Base, m.Tree), between(m.Base, present.Tree)})
	}
	return drifts, err
}

// touches takes an empty scope for everything.
func touches(scope delegate.Scope, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		return len(scope.Outside(workspace.Change{Files: []workspace.File{{Path: path}}})) == 0
	})
}
