package delegating

import (
	"context"

	"coagent8/execution/internal/call"
)

// OpenRival opens one of several delegations of the same task. The first pins the user's files
// and chooses the checks. Each later one is given that first, and starts from exactly the same.
func OpenRival(ctx context.Context, step *call.Step, request DelegateRequest, name, advice string, first Delegation) (Delegation, error) {
	given := Given{Advice: advice}
	f, later := first.(*flow)
	if later {
		given.Start = &Start{Repository: f.repo.Repository, Snapshot: f.present, OnPresent: true, Commands: f.terms.Commands}
	}
	opened, err := OpenStep(ctx, step, request, given)
	if err != nil {
		return nil, err
	}
	own := opened.(*flow)
	if own.rival = name + ", "; later {
		err = own.repo.AdoptLFS(f.repo.Repository)
	}
	return own, err
}
