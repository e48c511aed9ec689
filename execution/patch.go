package execution

import (
	"cmp"
	"context"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/delegating"
	"coagent8/execution/internal/script"
	"coagent8/execution/result"
	"coagent8/workspace"
)

// ApplyRequest names a delegation.
type ApplyRequest struct {
	SessionRequest
	// Force applies a patch that has not passed, that was applied before, or in the
	// middle of a merge or rebase. Only the user may set it.
	Force bool
	// Branch, if set, is a new one that gets the patch as a commit. The work tree does not get it.
	Branch string
}

// Apply merges a delegation's patch into the work tree, whole or not at all.
func (e *Engine) Apply(ctx context.Context, caller Caller, request ApplyRequest) *result.Result {
	return e.apply(ctx, caller, request.SessionRequest, delegating.ApplyOptions{Force: request.Force, Branch: request.Branch})
}

func (e *Engine) apply(ctx context.Context, caller Caller, request SessionRequest, options delegating.ApplyOptions) *result.Result {
	if err := cmp.Or(call.MayWrite(caller), e.services.CheckNotNested()); err != nil {
		return result.Failure(err)
	}
	request.last = toApply
	part := script.PartOf(ctx)
	return e.onPatch(ctx, caller, request, func(ctx context.Context, step *call.Step) (*result.Result, error) {
		asked := step.Handle
		if err := toWinner(step); err != nil {
			return nil, err
		}
		if outcome := part.Standing(step.Handle).InPlaceOfApply(step.Handle); outcome != nil {
			return outcome, outcome.Err()
		}
		outcome, err := delegating.Apply(ctx, step, options)
		if err == nil {
			step.Jobs.Collect(step.Workspace.Root, asked)
		}
		return outcome, err
	})
}

// Diff returns a delegation's patch, not redacted, as `git apply` reads it. After
// an apply and before the next round, it is the patch that was applied.
func (e *Engine) Diff(ctx context.Context, caller Caller, request SessionRequest) (patch []byte, outcome *result.Result) {
	outcome = e.onWinner(ctx, caller, request, func(ctx context.Context, step *call.Step) (_ *result.Result, err error) {
		var change workspace.Change
		patch, change, err = delegating.Diff(ctx, step)
		return &result.Result{Handle: step.Handle, Evidence: result.Evidence{Changed: change.Names()}}, err
	})
	return patch, outcome
}

// DiffStat answers with the lines that a delegation's patch adds and removes in each file.
func (e *Engine) DiffStat(ctx context.Context, caller Caller, request SessionRequest) *result.Result {
	return e.onWinner(ctx, caller, request, func(ctx context.Context, step *call.Step) (*result.Result, error) {
		change, err := delegating.Change(ctx, step)
		return &result.Result{Handle: step.Handle, Answer: delegating.Stat(change)}, err
	})
}

// SessionDiff answers with a delegation's patch, redacted and from request.Cursor on.
func (e *Engine) SessionDiff(ctx context.Context, caller Caller, request SessionRequest) *result.Result {
	patch, outcome := e.Diff(ctx, caller, request)
	if outcome.Error == nil {
		outcome.Fail(outcome.ShowPatch(patch, call.Keyword(request.Cursor)))
	}
	return outcome
}

// onPatch serves a call that runs no turn. Its step's warnings go with an error too.
func (e *Engine) onPatch(ctx context.Context, caller Caller, request SessionRequest, act func(context.Context, *call.Step) (*result.Result, error)) *result.Result {
	c := e.services.New(caller)
	defer c.End()
	step := &call.Step{Call: c}
	outcome := e.onSession(ctx, caller, request, func(ctx context.Context, root, handle string) (*result.Result, error) {
		// A patch outlasts the renaming of its repository, and the removal of its worktree.
		root = cmp.Or(e.services.Sessions.GoneWorkspace(handle), root)
		c.Workspace, step.Handle = workspace.Workspace{Root: root, Dir: root}, handle
		return act(c.Trace(ctx, handle), step)
	})
	return step.Annotate(outcome)
}
