package turn

import (
	"context"
	"strings"

	"coagent8/internal/contract"
	"coagent8/workspace"
)

// Run runs an approved plan. Under routing.failover, a routed turn that opens a
// conversation, and is rate-limited before it says or edits anything, goes to the next
// backend that needs no approval. moved is given that plan before it runs.
func (p Planner) Run(ctx context.Context, plan Plan, input Input, moved func(Plan)) Done {
	if !p.Config.Routing.Failover || !plan.want.Routed() || input.Resume != "" {
		return p.Runner.Run(ctx, plan, input)
	}
	untouched := func() bool { return true }
	if input.Write {
		watch, err := workspace.StartWatch(ctx, input.Dir, p.Runner.env)
		untouched = func() bool {
			if err != nil {
				return false
			}
			changes, err := watch.Changes(ctx)
			return err == nil && !watch.Partial && len(changes) == 0
		}
	}
	done := p.Runner.Run(ctx, plan, input)
	for contract.HasCode(done.Err(), contract.RateLimited) && done.Raw == "" && !done.strayed && untouched() {
		p.limited = append(p.limited, plan.Traits.ID)
		next, err := p.Replan(ctx, plan.want, input.Meter != nil)
		if contract.HasCode(err, contract.PriceLimit) {
			done.Warn("routing.failover found no other backend within the limits on cost. " + contract.AsError(err).Message)
			break
		} else if err != nil {
			done.Warn("routing.failover found no other backend that could run this turn without approval.")
			break
		}
		if limits := plan.Traits.WorkerLimits; input.Write && limits != "" {
			input.Prompt = strings.Replace(input.Prompt, limits, next.Traits.WorkerLimits, 1)
		}
		moved(next)
		limited := done
		done = p.Runner.Run(ctx, next, input)
		done.Absorb(limited.Result)
		done.Warn(plan.Traits.ID + " hit a rate limit before it began, so routing.failover moved the turn to " + next.Traits.ID + ".")
		plan = next
	}
	return done
}
