package execution

import (
	"context"
	"time"

	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/security"
	"coagent8/storage/config"
	"coagent8/workspace"
)

// call is what stays fixed while one request is served.
type call struct {
	engine    *Engine
	caller    Caller
	config    *config.Config
	workspace workspace.Workspace
	planner   turn.Planner
	grace     time.Duration
}

// flow is what makes one kind of call differ from another.
type flow func(ctx context.Context, c *call) *result.Result

// serve gives a flow its budget, configuration and workspace.
func (e *Engine) serve(request context.Context, caller Caller, common Common, limits timeLimits, run flow) *result.Result {
	started := time.Now()
	if e.env.Nested() {
		return result.Failure(contract.Errorf(contract.NestedTurn,
			"This agent was itself started by coagent8, and may not start another. Answer with what you have."))
	}
	done, err := e.admit()
	if err != nil {
		return result.Failure(err)
	}
	defer done()
	cancellable, cancel := context.WithCancel(e.life)
	defer cancel()
	defer context.AfterFunc(request, cancel)()
	ctx, grace, stop, err := limits.budget(cancellable, common.Timeout)
	if err != nil {
		return result.Failure(err)
	}
	defer stop()

	c := &call{engine: e, caller: caller, grace: grace}
	if c.config, err = e.loadConfig(); err != nil {
		return result.Failure(err)
	}
	if c.workspace, err = e.resolveWorkspace(ctx, caller, common.Workspace); err != nil {
		return result.Failure(err)
	}
	c.planner = turn.Planner{Runner: e.runner, Config: c.config, Workspace: c.workspace.Root, Client: caller.Client}
	outcome := run(ctx, c)
	outcome.Warn(c.config.Warnings...)
	outcome.DurationMS = time.Since(started).Milliseconds()
	return outcome
}

func (e *Engine) resolveWorkspace(ctx context.Context, caller Caller, path string) (workspace.Workspace, error) {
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

func (c *call) progress(line string) {
	if c.caller.Progress != nil {
		c.caller.Progress(text.Clip(text.OneLine(security.Clean(line)), 200))
	}
}

// runTurn runs one planned turn, and reports it as a result.
func (c *call) runTurn(ctx context.Context, plan turn.Plan, prompt string) *result.Result {
	id := plan.Traits.ID
	c.progress(id + ": starting")
	last := contract.EventStarted
	reply, err := c.engine.runner.Run(ctx, plan, turn.Input{
		Dir: c.workspace.Root, Prompt: prompt, Grace: c.grace,
		Emit: func(event contract.Event) {
			switch {
			case event.Kind == contract.EventStarted:
				c.progress(id + ": thinking")
			case event.Kind == contract.EventActivity:
				c.progress(id + ": " + event.Text)
			case last != contract.EventText:
				c.progress(id + ": writing")
			}
			last = event.Kind
		},
	})
	outcome := &result.Result{Answer: reply.Answer, Backend: id, Model: reply.Model, Usage: reply.Usage}
	outcome.Warn(plan.Warnings...)
	outcome.Warn(reply.Warnings...)
	return outcome.Fail(err)
}
