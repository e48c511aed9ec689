package call

import (
	"context"
	"errors"
	"time"

	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/models"
)

// Refusal is a recent call that ended for want of approval.
type Refusal struct {
	Question
	At time.Time
}

// Refusals returns the recent ones, the latest first.
func (s *Services) Refusals() ([]Refusal, error) {
	if err := errors.Join(s.NoDataDir, s.CheckNotNested()); err != nil {
		return nil, err
	}
	stored, err := s.Approvals.Refusals()
	if err != nil {
		return nil, contract.Errorf(contract.HistoryError, "The refused requests cannot be read: %v. Check the data folder.", err)
	}
	var refusals []Refusal
	for _, refusal := range stored {
		if len(refusal.Needs) > 0 {
			refusals = append(refusals, Refusal{Question: newQuestion(refusal.Needs), At: refusal.At})
		}
	}
	return refusals, nil
}

// overtaken says whether a model's price or rules are no longer those that the
// user is asked about. Other faults are left to the call, which plans again.
func (s *Services) overtaken(ctx context.Context, need models.Need) bool {
	if need.Price != s.Prices.Table().Lookup(need.Subject).Describe() {
		return true
	}
	settings, err := s.LoadConfig()
	if err != nil {
		return false
	}
	ctx, stop := context.WithTimeout(ctx, 10*time.Second)
	defer stop()
	plan, err := s.NewPlanner(settings, Caller{}, need.Workspace).Plan(ctx, turn.Want{Backend: need.Backend, Model: need.Subject})
	return contract.HasCode(err, contract.PolicyDenied) || len(plan.Needs) > 0 && plan.Needs[0].Rememberable != need.Rememberable
}

// Decide stores the user's answer to a refusal. Only a face that has the user
// at a terminal may call it.
func (s *Services) Decide(ctx context.Context, refusal Refusal, answer Answer) error {
	decision := models.Decision{Settled: refusal.needs}
	var lasting []models.Need
	for _, need := range refusal.needs {
		switch {
		case answer != Once && answer != Always:
		case need.Kind == models.ModelNeed && s.overtaken(ctx, need):
			_ = s.Approvals.Record(models.Decision{Settled: refusal.needs}) // At worst it is shown again.
			return contract.Errorf(contract.PolicyDenied,
				"The price of %s, or a rule on it, has changed since this request, so nothing was approved. Have the agent make the call again.", need.Subject)
		case answer == Always && need.Rememberable:
			lasting = append(lasting, need)
		default:
			decision.Once = append(decision.Once, need)
		}
	}
	err := s.Remember(ctx, lasting, decision)
	switch {
	case err == nil:
		return nil
	case answer == Always && s.Approvals.Record(models.Decision{Settled: refusal.needs, Once: refusal.needs}) == nil:
		return contract.Errorf(contract.AsError(err).Code, "This is approved for one call, but could not be remembered. %s", contract.AsError(err).Message)
	}
	return contract.Errorf(contract.HistoryError, "The answer could not be saved: %s. Check the data folder, and try again.", contract.AsError(err).Message)
}
