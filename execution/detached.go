package execution

import (
	"context"
	"encoding/json"
	"io"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/detach"
	"coagent8/execution/result"
	"coagent8/internal/contract"
)

// ServeDetached does the work that another process of this program hands over on in, and
// returns when that has ended. Options.DetachedCommand must lead here.
func (e *Engine) ServeDetached(ctx context.Context, in io.Reader, out io.WriteCloser) error {
	order, err := detach.Receive(in, out)
	if err != nil {
		return err
	}
	defer order.End()
	ctx = detach.With(ctx, order)
	caller := Caller{Client: order.Client, ReadOnly: order.ReadOnly}
	var outcome *result.Result
	switch order.Kind {
	case call.ConsultKind:
		outcome = again(ctx, caller, order, e.Consult)
	case call.ReviewKind:
		outcome = again(ctx, caller, order, e.Review)
	case call.DelegateKind:
		outcome = again(ctx, caller, order, e.Delegate)
	case call.ScriptKind:
		outcome = again(ctx, caller, order, e.Script)
	default:
		outcome = result.Failure(contract.BadArgument("Work of the kind %q cannot be detached.", order.Kind))
	}
	order.Answer(outcome)
	return nil
}

func again[R any](ctx context.Context, caller Caller, order *detach.Order, method func(context.Context, Caller, R) *result.Result) *result.Result {
	var request R
	if err := json.Unmarshal(order.Arguments, &request); err != nil {
		return result.Failure(err)
	}
	return method(ctx, caller, request)
}

// takeOver is serve in the detached process. It takes the lease before it plans, so that the caller need not wait for that.
func (e *Engine) takeOver(request context.Context, caller Caller, common Common, order *detach.Order, limits call.Limits, open opener) *result.Result {
	c := e.services.New(caller)
	defer c.Sweep()
	defer c.End()
	c.Started, c.Approved, c.Resolved, common.Workspace = order.Started, order.Approved, order.Resolved, order.Dir
	life, release := e.tie(request, c)
	defer release()
	ctx, step, err := e.openCall(life, c, common, limits)
	if err != nil {
		return result.Failure(err)
	}
	step.Handle, step.Pinned = order.Handle, order.Pinned
	if ctx, err = step.Begin(ctx, call.Plan{Kind: order.Kind, Request: order.Request, Lead: order.Lead}); err != nil {
		return result.Failure(err)
	}
	outcome, _ := step.Complete(ctx, func(ctx context.Context) *result.Result {
		if err := step.Job.LeaveAlone(); err != nil {
			return result.Failure(err)
		}
		order.Answer(step.Job.Outcome())
		flow, plan, err := approved(ctx, step, open, nil)
		switch {
		case err != nil:
			return result.Failure(err)
		case plan.Done != nil:
			return plan.Done
		case plan.Lead != order.Lead:
			step.Job.Move(plan.Lead.Backend, plan.Lead.Model, plan.Lead.Effort)
		}
		return flow.Run(ctx)
	})
	return outcome
}
