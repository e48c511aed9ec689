package execution

import (
	"context"

	"coagent8/execution/result"
)

// ConsultRequest asks another agent a question. Only Proposal is required.
type ConsultRequest struct {
	Common
	Proposal string
	// TaskType is one of TaskTypes.
	TaskType string
	// ContextFiles are paths in the workspace, for the agent to read first.
	ContextFiles []string
	Questions    []string
}

// Consult has an agent answer in one read-only turn.
func (e *Engine) Consult(ctx context.Context, caller Caller, request ConsultRequest) *result.Result {
	return e.serve(ctx, caller, request.Common, turnLimits, func(ctx context.Context, c *call) *result.Result {
		prompt, err := consultPrompt(request, c.workspace)
		if err != nil {
			return result.Failure(err)
		}
		plan, err := c.planner.Plan(ctx, request.want())
		if err != nil {
			return result.Failure(err)
		}
		return c.runTurn(ctx, plan, prompt)
	})
}
