package turn

import (
	"context"
	"errors"
	"slices"
	"strings"

	"coagent8/backends"
	"coagent8/internal/contract"
)

// route takes the first ready backend: the configured default, then those that
// are not the caller, since the point is a second mind.
func (p Planner) route(ctx context.Context, want Want) (candidate, error) {
	order := slices.DeleteFunc(slices.Clone(p.Runner.backends), func(b backends.Backend) bool { return !p.allowed(b.Traits().ID) })
	rank := func(backend backends.Backend) int {
		switch traits := backend.Traits(); {
		case traits.ID == p.Config.DefaultBackend && want.Backend != SmartQuota && p.Config.Routing.Strategy != SmartQuota:
			return 0
		case !slices.Contains(traits.HostNames, p.Client):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(order, func(a, b backends.Backend) int { return rank(a) - rank(b) })

	var faults []error
	var passedOver []string
	var signedOut []backends.Backend
	for _, backend := range order {
		found, err := p.ready(ctx, backend, false)
		switch {
		case err == nil || ctx.Err() != nil || errors.Is(err, backends.ErrMisplaced):
			found.Warnings = passedOver
			return found, err
		case contract.HasCode(err, contract.AuthRequired):
			signedOut = append(signedOut, backend)
		}
		faults = append(faults, err)
		if rank(backend) == 0 || !contract.HasCode(err, contract.CLINotFound) && !contract.HasCode(err, contract.AuthRequired) {
			passedOver = append(passedOver, found.Traits.ID+" was passed over: "+contract.AsError(err).Message)
		}
	}
	for _, backend := range signedOut {
		if found, err := p.ready(ctx, backend, true); err == nil || ctx.Err() != nil {
			return found, err
		}
	}
	return candidate{}, noneReady(faults)
}

// noneReady names every backend's fault, under the code of the one that is
// nearest to working.
func noneReady(faults []error) error {
	if len(faults) == 0 {
		return contract.Errorf(contract.PolicyDenied, "The user's routing.allowedBackends allows no backend.")
	}
	summary := *contract.AsError(faults[0])
	lines := []string{"No backend is ready. One of these is enough:"}
	for _, fault := range faults {
		if summary.Code == contract.CLINotFound {
			summary = *contract.AsError(fault)
		}
		lines = append(lines, "- "+contract.AsError(fault).Message)
	}
	summary.Message = strings.Join(lines, "\n")
	return &summary
}
