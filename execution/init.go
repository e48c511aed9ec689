package execution

import (
	"cmp"
	"context"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/initializing"
	"coagent8/execution/result"
)

// InitRequest asks for a project's first .coagent8.json.
type InitRequest struct {
	Workspace string
	Timeout   time.Duration
	// Confirm gets what was found, and gives the user's word on it, which approves
	// those commands for good. Only the command line may set it. Without it nothing runs.
	Confirm func(ctx context.Context, preview string) bool
}

// Init finds a project's checks. If the user agrees, it tries them in a private
// checkout, writes them to a new .coagent8.json, and remembers the approval.
func (e *Engine) Init(request context.Context, caller Caller, asked InitRequest) *result.Result {
	c := e.services.New(caller)
	defer c.End()
	life, release := e.tie(request, c)
	defer release()
	ctx, step, err := e.openCall(life, c, Common{Workspace: asked.Workspace, Timeout: asked.Timeout}, turnLimits)
	if err = cmp.Or(err, call.MayWrite(caller)); err != nil {
		return result.Failure(err)
	}
	defer c.Trim()
	return initializing.Run(ctx, step, asked.Confirm)
}
