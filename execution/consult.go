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
	// Panel lists 2 to 5 of backend or backend:model, who answer at once.
	Panel []string
}

// Consult has an agent answer in one read-only turn.
func (e *Engine) Consult(ctx context.Context, caller Caller, request ConsultRequest) *result.Result {
	return e.serve(ctx, caller, request.Common, turnLimits, func(ctx context.Context, c *call) (work, error) {
		prompt, err := consultPrompt(request, c.workspace, c.session.Kind == consultKind)
		if err != nil {
			return work{}, err
		}
		seats, err := c.seats(consultKind, request.Common, request.Panel)
		if err != nil {
			return work{}, err
		}
		seats, err = approved(ctx, c, func() ([]seat, []models.Need, error) {
			return planSeats(ctx, seats, func(ctx context.Context, s *seat) (needs []models.Need, err error) {
				s.plan, err = c.planner.Plan(ctx, s.want)
				return s.plan.Needs, err
			})
		})
		task := work{kind: consultKind, request: strings.Join(append([]string{request.Proposal}, request.Questions...), "\n"), lead: leadOf(seats)}
		ask := func(ctx context.Context, job *jobs.Job, s seat) *result.Result {
			return c.converse(ctx, job, s.plan, c.ownThread(job), turn.Input{Dir: c.workspace.Root, Prompt: prompt}).Result
		}
		task.run = func(ctx context.Context, job *jobs.Job) *result.Result {
			if !isPanel(seats) {
				return ask(ctx, job, seats[0])
			}
			panel := c.convene(ctx, job, task, seats, func(ctx context.Context, p *sitting, i int) {
				p.outcomes[i] = c.finish(ask(ctx, p.jobs[i], seats[i]))
				p.end(i)
			})
			return panel.adjourn(ctx, panel.total())
		}
		return task, err
	})
}
