package execution

import (
	"context"

	"coagent8/execution/doctor"
	"coagent8/execution/result"
)

// IssueRequest describes a problem with coagent8. Every field is optional.
type IssueRequest struct {
	ErrorMessage, Context string
	IncludeDoctor         bool
}

// Issue drafts a bug report. It sends nothing.
func (e *Engine) Issue(ctx context.Context, caller Caller, request IssueRequest) *result.Result {
	return e.examine(ctx, caller, func(ctx context.Context, x *examination) (*result.Result, error) {
		draft := doctor.Draft{Error: request.ErrorMessage, Context: request.Context, Version: e.version, Home: e.services.Env.Home(), Tracker: x.config.IssueURL}
		if request.IncludeDoctor {
			health, err := x.health(ctx, DoctorRequest{Form: doctor.Summary})
			if err != nil {
				return nil, err
			}
			draft.Health = health.Text()
		}
		return doctor.Issue(draft), nil
	})
}
