package execution

import (
	"context"
	"time"

	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/sessions"
	"coagent8/workspace"
)

// flow is what makes one kind of call differ from another. It checks, plans and
// gets approvals, holding no lease and starting no turn, and returns the work.
type flow func(ctx context.Context, c *call) (work, error)

// work is an approved call. It outlives its request if the caller stops waiting.
type work struct {
	// kind and request go into the session.
	kind, request string
	lead          lead
	run           func(ctx context.Context, job *jobs.Job) *result.Result
	// done, if set, is the whole result: there is nothing to run, and no session.
	done *result.Result
}

// lead is who answers in a session.
type lead struct{ backend, model, effort string }

func leadBy(plan turn.Plan) lead { return lead{plan.Traits.ID, plan.Model, plan.Effort} }

// serve gives a flow its budget, configuration, workspace and session.
func (e *Engine) serve(request context.Context, caller Caller, common Common, limits timeLimits, prepare flow) *result.Result {
	c := &call{engine: e, caller: caller, started: time.Now()}
	life, cancel := context.WithCancel(e.life)
	c.onEnd(cancel)
	defer context.AfterFunc(request, cancel)()
	handedOver := false
	defer func() {
		if !handedOver {
			c.end()
		}
	}()

	ctx, err := c.open(life, common, limits)
	if err != nil {
		return result.Failure(err)
	}
	task, err := prepare(ctx, c)
	if err != nil {
		return c.finish(result.Failure(err))
	}
	if task.done != nil {
		return c.finish(task.done)
	}
	job, err := c.begin(ctx, c.handle, c.session.Handle != "", task, cancel)
	if err != nil {
		return c.finish(result.Failure(err))
	}
	handedOver = true
	go func() {
		defer c.end()
		job.End(c.finish(guarded(func() *result.Result { return task.run(ctx, job) })))
		c.sweep()
	}()

	if common.Async {
		return job.Detach()
	}
	patience, stop := caller.patience(context.Background(), c.started)
	defer stop()
	select {
	case <-job.Done():
		return job.Outcome()
	case <-patience.Done():
		return job.Detach()
	}
}

// open fills in the call, and returns its budget.
func (c *call) open(life context.Context, common Common, limits timeLimits) (context.Context, error) {
	e := c.engine
	if err := e.checkNotNested(); err != nil {
		return nil, err
	}
	done, err := e.admit()
	if err != nil {
		return nil, err
	}
	c.onEnd(done)
	ctx, grace, stop, err := limits.budget(life, common.Timeout)
	if err != nil {
		return nil, err
	}
	c.onEnd(stop)
	c.grace = grace
	if c.workspace, err = e.resolveWorkspace(ctx, c.caller, common.Workspace); err != nil {
		return nil, err
	}
	if err := c.loadPolicy(); err != nil {
		return nil, err
	}
	e.refreshPricesSoon()
	if c.handle = keyword(common.Session); c.handle != "" {
		c.session, err = e.jobs.Resumable(c.workspace.Root, c.handle)
	} else {
		c.handle = sessions.NewHandle()
	}
	return ctx, err
}

// begin takes the lease of a session, which it creates unless it is resumed.
func (c *call) begin(ctx context.Context, handle string, resumed bool, task work, cancel func()) (*jobs.Job, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return c.engine.jobs.Begin(ctx, jobs.Spec{
		Workspace: c.workspace.Root, Handle: handle, Resumed: resumed, Kind: task.kind, Request: task.request,
		Backend: task.lead.backend, Model: task.lead.model, Effort: task.lead.effort, Cancel: cancel,
	})
}

func (e *Engine) resolveWorkspace(ctx context.Context, caller Caller, path string) (workspace.Workspace, error) {
	if e.homeless != nil {
		return workspace.Workspace{}, e.homeless
	}
	options := workspace.Options{Path: path, Default: e.dir, Env: e.env}
	if caller.Root != nil && options.NeedsDefault() {
		if root := caller.Root(ctx); root != "" {
			options.Default = root
		}
	}
	if ctx.Err() != nil {
		return workspace.Workspace{}, context.Cause(ctx)
	}
	return workspace.Resolve(options)
}

// sweepPatience bounds how long housekeeping can delay an exit.
const sweepPatience = 5 * time.Second

// sweep runs after a result has gone out. It goes on through Close, or people
// who only use the command line would never have one.
func (c *call) sweep() {
	ctx, stop := context.WithTimeout(context.Background(), sweepPatience)
	defer stop()
	if c.pooled.Load() {
		c.engine.pool.Trim(ctx, int64(c.config.Checkouts.MaxGiB*(1<<30)))
	}
	c.engine.sessions.Sweep(ctx)
}
