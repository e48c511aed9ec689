package execution

import (
	"context"
	"path/filepath"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/delegating"
	"coagent8/execution/internal/patch"
	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

// SessionRequest is about a workspace's sessions. Each call uses the fields
// that it needs.
type SessionRequest struct {
	Workspace, Handle string
	// Cursor is from the page before. Limit is the most entries of a page.
	Cursor string
	Limit  int
	// DeleteHistory is for CloseSession.
	DeleteHistory bool
	// All has ListSessions cover every workspace.
	All bool

	// last says which session that word stands for.
	last purpose
}

// purpose is what a call does to the session that it names.
type purpose int

const (
	toRead purpose = iota
	toDiff
	toApply
	toCancel
	toClose
)

func (p purpose) need() jobs.Need {
	need := jobs.Need{Running: p == toCancel, Sole: p == toApply || p == toCancel || p == toClose}
	if p == toDiff || p == toApply {
		need.Kinds = []string{call.DelegateKind}
	}
	return need
}

// Resolve gives, as the result's Handle, the one that request.Handle means. That may be a
// handle, 6 or more of its first digits, a name or, from the command line, `last`.
func (e *Engine) Resolve(ctx context.Context, caller Caller, request SessionRequest) *result.Result {
	return e.onSession(ctx, caller, request, func(_ context.Context, _, handle string) (*result.Result, error) {
		return &result.Result{Handle: handle}, nil
	})
}

func (r SessionRequest) paging() jobs.Paging {
	return jobs.Paging{Cursor: call.Keyword(r.Cursor), Limit: r.Limit}
}

// ListSessions lists a workspace's sessions, the latest first.
func (e *Engine) ListSessions(ctx context.Context, caller Caller, request SessionRequest) *result.Result {
	survey := func(_ context.Context, root string) (*result.Result, error) {
		list, err := e.services.Jobs.Survey(root, request.paging(), e.advise)
		return list.Result(), err
	}
	if !request.All || e.services.NoDataDir != nil {
		return e.inWorkspace(ctx, caller, request.Workspace, survey)
	}
	// This needs no workspace, and so works in any folder.
	outcome, err := survey(ctx, "")
	if err != nil {
		return result.Failure(err)
	}
	return outcome
}

// advise says where the patch of a session whose work has ended stands now, if it has one.
func (e *Engine) advise(outcome *result.Result, record sessions.Record) {
	if patch.IsRace(record) {
		e.adviseRace(outcome, record)
	} else if record.Kind == call.DelegateKind {
		patch.Advise(outcome, record)
	}
}

// SessionHistory returns a page of a session's events.
func (e *Engine) SessionHistory(ctx context.Context, caller Caller, request SessionRequest) *result.Result {
	return e.onSession(ctx, caller, request, func(_ context.Context, root, handle string) (*result.Result, error) {
		history, err := e.services.Jobs.History(root, handle, request.paging())
		return history.Result(), err
	})
}

// SessionResult waits for a session's work as long as the caller can, and
// returns its latest result. Ending ctx does not cancel that work.
func (e *Engine) SessionResult(ctx context.Context, caller Caller, request SessionRequest) *result.Result {
	started := time.Now()
	return e.onSession(ctx, caller, request, func(ctx context.Context, root, handle string) (*result.Result, error) {
		patience, stop := call.Patience(ctx, caller, started)
		defer stop()
		outcome, err := e.services.Jobs.Result(patience, root, handle, call.Keyword(request.Cursor), func(line string) { call.Report(caller, line) })
		if err == nil && outcome.State == result.Running && ctx.Err() != nil {
			if contract.HasCode(call.Interruption(ctx), contract.Timeout) {
				return nil, contract.Errorf(contract.Timeout, "The wait ran out of time. The work of %s goes on.", handle)
			}
			return nil, contract.Errorf(contract.Aborted, "The wait was cancelled. The work of %s was not.", handle)
		}
		if record := e.services.Jobs.Peek(root, handle); err == nil && outcome.State != result.Running && outcome.Run >= record.Runs {
			e.advise(outcome, record)
		}
		return outcome, err
	})
}

// CloseSession ends a session for good. A delegation loses its checkout, and keeps
// a patch that has not been applied.
func (e *Engine) CloseSession(ctx context.Context, caller Caller, request SessionRequest) *result.Result {
	request.last = toClose
	return e.onPatch(ctx, caller, request, func(ctx context.Context, step *call.Step) (*result.Result, error) {
		root := step.Workspace.Root
		record := e.services.Jobs.Peek(root, step.Handle)
		var err error
		if record.Unapplied {
			err = delegating.CatchUp(ctx, step, request.DeleteHistory)
		} else {
			err = catchUpMembers(ctx, step, e.services.Jobs.Children(record), request.DeleteHistory)
		}
		if err != nil {
			return nil, err
		}
		return e.services.Jobs.Close(ctx, root, step.Handle, request.DeleteHistory)
	})
}

// Cancel stops a session's work, whichever process runs it.
func (e *Engine) Cancel(ctx context.Context, caller Caller, request SessionRequest) *result.Result {
	request.last = toCancel
	return e.onSession(ctx, caller, request, e.services.Jobs.Cancel)
}

// Pending returns a line for each piece of this engine's work that ended after
// its caller had stopped waiting, and that nobody has collected.
func (e *Engine) Pending() []string { return e.services.Jobs.Pending() }

func (e *Engine) onSession(ctx context.Context, caller Caller, request SessionRequest,
	act func(ctx context.Context, root, handle string) (*result.Result, error)) *result.Result {
	if call.Keyword(request.Handle) == "" {
		return result.Failure(contract.BadArgument("This needs a %s. Copy it from a result's footer, or list the sessions.", contract.Argument("session_handle", "handle")))
	}
	return e.inWorkspace(ctx, caller, request.Workspace, func(ctx context.Context, root string) (*result.Result, error) {
		handle, err := e.services.HandleOf(caller, root, request.Handle, request.last.need())
		if err != nil {
			return nil, err
		}
		return act(ctx, root, handle)
	})
}

// inWorkspace serves a call that runs no turn, and so needs no configuration.
func (e *Engine) inWorkspace(ctx context.Context, caller Caller, path string, act func(ctx context.Context, root string) (*result.Result, error)) *result.Result {
	ctx, done, err := e.attend(ctx)
	if err != nil {
		return result.Failure(err)
	}
	defer done()
	where, err := e.services.ResolveWorkspace(ctx, caller, path)
	// Work and its results outlast their folder, such as a Git worktree that was removed.
	if gone := filepath.Clean(e.services.Env.ExpandHome(path)); contract.HasCode(err, contract.WorkspaceInvalid) && filepath.IsAbs(gone) {
		if kept, _ := e.services.Sessions.List(gone); len(kept) > 0 {
			where.Root, err = gone, nil
		}
	}
	if err != nil {
		return result.Failure(err)
	}
	outcome, err := act(ctx, where.Root)
	if err != nil {
		return result.Failure(err)
	}
	// A line after a patch would be taken for part of it.
	if outcome.Backend != "" || outcome.Data != nil {
		e.services.Jobs.Remind(outcome, where.Root, outcome.Handle)
	}
	return outcome
}
