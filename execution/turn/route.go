package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/internal/schema"
	"coagent8/internal/text"
)

// unknownQuota ranks a backend with no recent measurement between the fresh and
// the nearly spent.
const unknownQuota = 0.5

// route takes the first backend that can serve the call. Each tier is probed
// only if the ones before it have none.
func (p Planner) route(ctx context.Context, want Want) (Plan, error) {
	var seen []Status
	var warnings []string
	for rank, tier := range p.tiers(want) {
		statuses := p.inspectAll(ctx, tier, false)
		slices.SortStableFunc(statuses, func(a, b Status) int { return cmp.Compare(b.quotaLeft(), a.quotaLeft()) })
		for _, status := range statuses {
			if errors.Is(status.Fault, backends.ErrMisplaced) {
				return Plan{}, status.Fault
			}
			// Being absent or signed out is normal, except in the user's own choice.
			usual := contract.HasCode(status.Fault, contract.CLINotFound) || contract.HasCode(status.Fault, contract.AuthRequired)
			obstacle := status.obstacle()
			if obstacle == nil && rank == 0 && want.Model == "" {
				_, obstacle = p.on(status, want)
			}
			if obstacle != nil && want.Model == "" && (rank == 0 || !usual) {
				warnings = append(warnings, status.Traits.ID+" was passed over: "+contract.AsError(obstacle).Message)
			}
		}
		seen = append(seen, statuses...)
		if plan, ok := p.first(statuses, want, Status.lists); ok {
			plan.Warnings = append(warnings, plan.Warnings...)
			return plan, nil
		}
	}
	// An open catalog omits older models, and a cached probe may be out of date.
	kin := func(s Status, model string) bool {
		return s.lists(model) || s.Probe.OpenCatalog && s.Policy.Catalog.HasKin(model)
	}
	if plan, ok := p.first(seen, want, kin); ok {
		return plan, nil
	}
	for i, status := range seen {
		if contract.HasCode(status.Fault, contract.AuthRequired) || status.Fault == nil && !kin(status, want.Model) && status.Policy.Catalog.HasKin(want.Model) {
			seen[i] = p.inspect(ctx, status.backend, true)
		}
	}
	if plan, ok := p.first(seen, want, kin); ok {
		return plan, nil
	}
	return Plan{}, p.whyNone(seen, want, kin)
}

// tiers are the user's default, then those that are not the caller, since the
// point is a second mind, then the caller, then the one to avoid.
func (p Planner) tiers(want Want) [4][]backends.Backend {
	var tiers [4][]backends.Backend
	for _, backend := range p.backends() {
		rank := 1
		switch traits := backend.Traits(); {
		case !p.routable(traits), want.Enforced && !traits.Enforced, slices.Contains(p.limited, traits.ID):
			continue
		case traits.ID == want.Avoid:
			rank = 3
		case traits.ID == p.Config.DefaultBackend && want.Backend != smartQuota && p.Config.Routing.Strategy != smartQuota:
			rank = 0
		case p.isCaller(traits):
			rank = 2
		}
		tiers[rank] = append(tiers[rank], backend)
	}
	return tiers
}

func (p Planner) isCaller(traits backends.Traits) bool {
	if p.Client == "" {
		return traits.HostVariable != "" && p.Runner.env.Get(traits.HostVariable) != ""
	}
	return slices.Contains(traits.HostNames, p.Client)
}

func (s Status) quotaLeft() float64 {
	if s.Quota == nil {
		return unknownQuota
	}
	return s.Quota.Remaining
}

// obstacle is why routing cannot choose the backend now.
func (s Status) obstacle() error {
	if s.Fault != nil || s.CoolUntil.IsZero() {
		return s.Fault
	}
	return contract.Errorf(contract.RateLimited, "%s hit a rate limit, and is cooling down for another %s. Wait, or name it to try anyway.",
		s.Traits.Title, text.Age(time.Until(s.CoolUntil)+time.Second))
}

func (p Planner) first(statuses []Status, want Want, has func(Status, string) bool) (Plan, bool) {
	for _, status := range statuses {
		if status.obstacle() == nil && has(status, want.Model) {
			if plan, err := p.on(status, want); err == nil {
				return plan, true
			}
		}
	}
	return Plan{}, false
}

// whyNone names every backend's fault, under the code of the one that is
// nearest to working.
func (p Planner) whyNone(statuses []Status, want Want, has func(Status, string) bool) error {
	var refusals, obstacles []*contract.Error
	var names []string
	for _, status := range statuses {
		switch {
		case status.Fault == nil && !has(status, want.Model):
			names = append(names, status.Policy.Catalog.Names()...)
		case status.obstacle() != nil:
			obstacles = append(obstacles, contract.AsError(status.obstacle()))
		default:
			_, err := p.on(status, want)
			refusals = append(refusals, contract.AsError(err))
		}
	}
	rank := func(err *contract.Error) int {
		return slices.Index([]contract.Code{contract.AuthRequired, contract.CLINotFound}, err.Code)
	}
	slices.SortStableFunc(obstacles, func(a, b *contract.Error) int { return rank(a) - rank(b) })
	switch {
	case len(statuses) == 0:
		return contract.Errorf(contract.PolicyDenied, "The user's routing.allowedBackends allows no backend that can be chosen for this. Name one that it allows.")
	case len(refusals) > 0:
		return refusals[0]
	case want.Enforced && len(names) > 0 && len(obstacles) == 0:
		return contract.Errorf(contract.ModelUnavailable, "No backend that can be chosen to write lists that model. An observed one, which `doctor` shows, must be named. %s",
			schema.NotAChoice("model", want.Model, names))
	case len(names) > 0 && (len(obstacles) == 0 || obstacles[0].Code != contract.RateLimited):
		advice := schema.NotAChoice("model", want.Model, names)
		for _, obstacle := range obstacles {
			if obstacle.Code == contract.AuthRequired {
				advice += "\n- " + obstacle.Message
			}
		}
		return contract.Errorf(contract.ModelUnavailable, "No backend that is ready lists that model; name a backend to try it anyway. %s", advice)
	}
	summary := *obstacles[0]
	var lines strings.Builder
	for _, obstacle := range obstacles {
		fmt.Fprintf(&lines, "\n- %s", obstacle.Message)
	}
	for _, backend := range p.backends() {
		if traits := backend.Traits(); want.Enforced && !traits.Enforced && p.allowed(traits.ID) {
			fmt.Fprintf(&lines, "\n- Name the backend %s, if it is installed. It is never chosen to write, since nothing confirms its limits.", traits.ID)
		} else if p.allowed(traits.ID) && !p.routable(traits) {
			fmt.Fprintf(&lines, "\n- Name the backend %s. It is chosen unnamed only if routing.allowedBackends lists it.", traits.ID)
		}
	}
	summary.Message = "No backend is ready. One of these is enough:" + lines.String()
	return &summary
}
