package execution

import (
	"context"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/consulting"
	"coagent8/execution/internal/detach"
	"coagent8/execution/internal/patch"
	"coagent8/execution/internal/proving"
	"coagent8/execution/internal/reviewing"
	"coagent8/execution/internal/script"
	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

var turnLimits = call.Limits{Usual: 15 * time.Minute, Most: MaxTimeout}

// Consult has an agent answer in one read-only turn.
func (e *Engine) Consult(ctx context.Context, caller Caller, request ConsultRequest) *result.Result {
	return e.serve(ctx, caller, request, request.Common, turnLimits, func(ctx context.Context, step *call.Step) (call.Flow, error) {
		return consulting.Open(ctx, step, request)
	})
}

// Review pins a change, has an agent read it while the checks run, and derives
// the verdict.
func (e *Engine) Review(ctx context.Context, caller Caller, request ReviewRequest) *result.Result {
	limits := turnLimits
	if limits.MaxCostUSD = request.MaxCostUSD; request.Prove {
		limits.Usual = min(2*limits.Usual, limits.Most)
	}
	return e.serve(ctx, caller, request, request.Common, limits, func(ctx context.Context, step *call.Step) (call.Flow, error) {
		return reviewing.Open(ctx, step, request, proving.Prove)
	})
}

type opener func(context.Context, *call.Step) (call.Flow, error)

// serve opens a flow, gets its plan approved, and runs it on a goroutine of its own,
// so that it outlives the request if the caller stops waiting. Detached, it runs in a
// process of its own, which is given the arguments.
func (e *Engine) serve(request context.Context, caller Caller, arguments any, common Common, limits call.Limits, open opener) (outcome *result.Result) {
	if order := detach.From(request); order != nil {
		return e.takeOver(request, caller, common, order, limits, open)
	}
	c := e.services.New(caller)
	life, release := e.tie(request, c)
	// A script's calls end with it, even those that it does not wait for.
	part := script.PartOf(request)
	if part == nil {
		defer release()
	}
	defer c.Unattended.Store(true)
	handedOver := false
	defer func() {
		if !handedOver {
			c.End()
		}
	}()

	limits.Continues = continuedBy(arguments)
	if err := part.Join(life, c, common); err != nil {
		return result.Failure(err)
	}
	ctx, err := e.begin(life, c, common, limits)
	if err != nil {
		return result.Failure(err)
	}
	if replayed := part.Replay(ctx, c, arguments); replayed != nil {
		e.advise(replayed, c.Jobs.Peek(c.Workspace.Root, replayed.Handle))
		return replayed
	}
	ctx, step, err := openStep(ctx, c, common, limits)
	if err != nil {
		return result.Failure(err)
	}
	defer func() { c.Jobs.Remind(outcome, c.Workspace.Root, step.Handle) }()
	flow, plan, err := approved(ctx, step, open, part)
	if err == nil && plan.Done != nil {
		return step.Finish(plan.Done)
	}
	if err == nil && common.Detached {
		return step.Finish(detach.Start(step, e.detachedCommand, plan, arguments))
	}
	if err == nil {
		ctx, err = step.Begin(ctx, plan)
	}
	if err != nil {
		return step.Finish(result.Failure(err))
	}
	handedOver = true
	run := part.Run(step, flow)
	go func() {
		defer contract.Recover(new(error)) // It has said so on standard error, and other calls must go on.
		defer c.End()
		step.Complete(ctx, run)
		c.Sweep()
	}()

	outcome = await(step, common.Async)
	if plan.Kind == call.DelegateKind && outcome.State != result.Running {
		patch.Advise(outcome, *step.Job.Record)
	}
	return outcome
}

func approved(ctx context.Context, step *call.Step, open opener, part *script.Part) (call.Flow, call.Plan, error) {
	flow, err := open(ctx, step)
	if err != nil {
		return nil, call.Plan{}, err
	}
	part.Remind(step, flow)
	plan, err := step.Approve(ctx, flow)
	return flow, plan, err
}

// tie gives a call a life that ends with the engine's, and with the request's until release.
func (e *Engine) tie(request context.Context, c *call.Call) (life context.Context, release func() bool) {
	life, cancel := context.WithCancelCause(e.life)
	c.OnEnd(func() { cancel(nil) })
	return life, context.AfterFunc(request, func() { cancel(call.Interruption(request)) })
}

func (e *Engine) openCall(life context.Context, c *call.Call, common Common, limits call.Limits) (context.Context, *call.Step, error) {
	ctx, err := e.begin(life, c, common, limits)
	if err != nil {
		return nil, nil, err
	}
	return openStep(ctx, c, common, limits)
}

// begin starts the clock, and finds the workspace.
func (e *Engine) begin(life context.Context, c *call.Call, common Common, limits call.Limits) (context.Context, error) {
	if common.Name != "" {
		if err := sessions.CheckName(common.Name); err != nil {
			return nil, err
		}
	}
	if err := c.CheckNotNested(); err != nil {
		return nil, err
	}
	done, err := e.admit()
	if err != nil {
		return nil, err
	}
	c.OnEnd(done)
	ctx, err := c.Open(life, common, limits)
	if err != nil {
		return nil, err
	}
	e.refreshPricesSoon()
	return ctx, nil
}

func openStep(ctx context.Context, c *call.Call, common Common, limits call.Limits) (_ context.Context, _ *call.Step, err error) {
	handle := call.Keyword(common.Session)
	if handle != "" {
		if handle, err = c.Resolve(handle, jobs.Need{Kinds: limits.Continues}); err != nil {
			return nil, nil, err
		}
	}
	step, err := c.NewStep(handle)
	if err != nil {
		return nil, nil, err
	}
	step.Name = common.Name
	return c.Trace(ctx, step.Handle), step, nil
}

// continuedBy is the kinds of session that a request can continue.
func continuedBy(request any) []string {
	switch request.(type) {
	case DelegateRequest:
		return []string{call.DelegateKind}
	case ScriptRequest:
		return []string{call.ScriptKind}
	case ReviewRequest:
		return []string{call.ReviewKind}
	}
	return []string{call.ConsultKind, call.ReviewKind}
}

// await gives a `running` result if the work takes longer than the caller can wait.
func await(step *call.Step, async bool) *result.Result {
	if async {
		return step.Job.Detach()
	}
	patience, stop := call.Patience(context.Background(), step.Caller, step.Started)
	defer stop()
	select {
	case <-step.Job.Done():
		return step.Job.Outcome()
	case <-patience.Done():
		return step.Job.Detach()
	}
}
