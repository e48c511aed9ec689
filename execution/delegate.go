package execution

import (
	"cmp"
	"context"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/delegating"
	"coagent8/execution/result"
)

// Delegate has an agent make a change in a private checkout, checks and reviews
// it, and keeps the patch. With a panel, several agents race.
func (e *Engine) Delegate(ctx context.Context, caller Caller, request DelegateRequest) *result.Result {
	if applies, err := delegating.OnlyApplies(request); err != nil {
		return result.Failure(err)
	} else if applies {
		return e.Apply(ctx, caller, ApplyRequest{SessionRequest: SessionRequest{Workspace: request.Workspace, Handle: request.Session}})
	}
	if err := cmp.Or(call.MayWrite(caller), delegating.Check(request)); err != nil {
		return result.Failure(err)
	}
	limits := call.Limits{Usual: time.Hour, Most: MaxDelegateTimeout, MaxCostUSD: request.MaxCostUSD}
	outcome := e.delegate(ctx, caller, request, limits)
	// Applying is never replayed.
	if outcome.Replayed && request.Apply && outcome.Outcome == result.Passed {
		applied := e.apply(ctx, caller, SessionRequest{Workspace: request.Workspace, Handle: outcome.Handle}, delegating.ApplyOptions{SameBranch: true})
		outcome.Fail(applied.Err()).Warn(applied.Warnings...)
		if applied.Error == nil {
			outcome.Applied, outcome.Notices = applied.Applied, []string{applied.Answer}
		}
	}
	return outcome
}

func (e *Engine) delegate(ctx context.Context, caller Caller, request DelegateRequest, limits call.Limits) *result.Result {
	if len(request.Panel) > 0 {
		return e.race(ctx, caller, request, limits)
	}
	return e.serve(ctx, caller, request, request.Common, limits, func(ctx context.Context, step *call.Step) (call.Flow, error) {
		return delegating.Open(ctx, step, request)
	})
}
