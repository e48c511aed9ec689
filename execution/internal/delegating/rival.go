package delegating

import (
	"context"

	"coagent8/execution/internal/call"
)

// OpenRival opens one of several delegations of the same task. The first pins the user's files
// and chooses the checks. Each later one is given that first, and starts from exactly the same.
func OpenRival(ctx context.Context, step *call.Step, request DelegateRequest, name, advice string, first Delegation) (Delegation, error) {
	given := Given{Advice: advice}
	if f, later := first.(*flow); later {
		given.Start = &Start{Repository: f.repo.Repository, Snapshot: f.present, OnPresent: true, Commands: f.terms.Commands}
	}
	opened, err := OpenStep(ctx, step, request, given)
	if err == nil {
		opened.(*flow).rival = name + ", "
	}
	return opened, err
}
