package delegating

import (
	"context"

	"coagent8/execution/internal/call"
)

// OpenRival is OpenStep for a member of a race. It starts from the files and checks of common.
func OpenRival(ctx context.Context, step *call.Step, request DelegateRequest, name, advice string, common Delegation) (Delegation, error) {
	f := common.(*flow)
	opened, err := OpenStep(ctx, step, request, Given{
		Advice: advice, Start: &Start{Repository: f.repo.Repository, Snapshot: f.present, OnPresent: true, Commands: f.terms.Commands},
	})
	if err != nil {
		return nil, err
	}
	own := opened.(*flow)
	own.rival = name + ", "
	return own, nil
}
