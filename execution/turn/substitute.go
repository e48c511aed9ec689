package turn

import (
	"fmt"
	"strings"

	"coagent8/internal/contract"
	"coagent8/models"
)

// leavesChoice reports whether the plan names no one model: none at all, a word such
// as "auto", or a cloud's profile.
func (p Plan) leavesChoice() bool {
	name, _, _ := strings.Cut(p.Model, "[")
	return !p.Price().Known() && (!strings.ContainsAny(name, "0123456789") || strings.HasPrefix(name, "auto-") || strings.HasPrefix(name, "arn:"))
}

// admit refuses a model that the CLI puts in place of the planned one, unless it
// could have been named without a question.
func (p Plan) admit(reported string) error {
	other := p
	if other.Model = modelName(reported); other.Model == "" || p.Policy.Catalog.Same(p.Model, other.Model) {
		return nil
	}
	policy := p.Policy
	// An id with no price of its own is most likely a gateway's name for the CLI's default.
	if p.leavesChoice() || p.unnamed && other.Price().Match != models.Exact {
		// What the CLI chooses is then what the user chose, unless a list names it.
		policy.Default, policy.Governance.AskForDefault = other.Model, false
	}
	refusal := func(code contract.Code, why string) error {
		return contract.Errorf(code, "%s, and %s. The turn does not count. Name another model, or tell the user.", p.swap(other.Model), why)
	}
	switch ruling, price := policy.Judge(other.Model), other.Price(); {
	case ruling.Access == models.Deny:
		return refusal(contract.PolicyDenied, "the user does not allow that: "+ruling.Reason)
	case ruling.Access == models.Ask && (!p.leavesChoice() || len(p.Needs) == 0):
		// The turn is over, so `coagent8 approve` has no request to show.
		return contract.Errorf(contract.PolicyDenied, "%s, and that needs the user's approval: %s. The turn does not count. Name another model, "+
			"or ask the user to list %s in governance.models.allow, and not in governance.models.ask.", p.swap(other.Model), ruling.Reason, other.Model)
	case p.want.PriceBelow != nil && (price.Match != models.Exact || price.Output >= *p.want.PriceBelow):
		return refusal(contract.PriceLimit, fmt.Sprintf("that has no exact price below %g USD per million output tokens", *p.want.PriceBelow))
	case other.checkCountable() != nil:
		return refusal(contract.PriceLimit, "that has no price to count against governance.dailyLimitUsd")
	}
	return nil
}

func (p Plan) swap(model string) string {
	if p.leavesChoice() {
		return p.Traits.Title + " chose the model " + model
	}
	return p.Traits.Title + " chose the model " + model + " in place of " + p.Model
}

// substitute watches one turn for models other than the planned one.
type substitute struct {
	plan Plan
	// stop ends the turn of an adapter that tells of the model only with its usage.
	stop     func(cause error)
	refusal  error
	warnings []string
	last     string
}

func (s *substitute) see(model string) error {
	if s.refusal != nil || model == "" || model == s.last {
		return s.refusal
	}
	s.last = model
	if s.refusal = s.plan.admit(model); s.refusal != nil {
		s.stop(s.refusal)
	} else if !s.plan.leavesChoice() && !s.plan.Policy.Catalog.Same(s.plan.Model, model) {
		s.warnings = append(s.warnings, s.plan.swap(modelName(model))+".")
	}
	return s.refusal
}
