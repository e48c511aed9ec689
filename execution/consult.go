package execution

import (
	"context"
	"strings"

	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/models"
)

const consultKind = "consult"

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
	return e.serve(ctx, caller, request.Common, turnLimits, func(ctx context.Context, c *call) (work, error) {
		prompt, err := consultPrompt(request, c.workspace, c.session.Kind == consultKind)
		if err != nil {
			return work{}, err
		}
		want, err := c.want(consultKind, request.Common)
		if err != nil {
			return work{}, err
		}
		plan, err := approved(ctx, c, func() (turn.Plan, []models.Need, error) {
			plan, err := c.planner.Plan(ctx, want)
			return plan, plan.Needs, err
		})
		asked := strings.Join(append([]string{request.Proposal}, request.Questions...), "\n")
		return work{kind: consultKind, request: asked, lead: plan, run: func(ctx context.Context, job *jobs.Job) *result.Result {
			return c.converse(ctx, job, plan, c.ownThread(job), turn.Input{Dir: c.workspace.Root, Prompt: prompt}).Result
		}}, err
	})
}
