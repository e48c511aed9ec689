package turn

import (
	"context"
	"testing"

	"coagent8/execution/internal/meter"
	"coagent8/internal/contract"
)

// fill takes all of codex's slots, and returns what frees the first.
func fill(t *testing.T, runner *Runner) func() {
	var leaves []func()
	for range maxTurnsPerBackend {
		leave, err := runner.enter(t.Context(), "codex", func() { t.Error("a turn waited for a free slot") })
		must(t, err)
		leaves = append(leaves, leave)
	}
	for _, leave := range leaves[1:] {
		t.Cleanup(leave)
	}
	return leaves[0]
}

func TestATurnWaitsForASlot(t *testing.T) {
	forCases(t, map[string]func(*rig) *Runner{
		"held in this process": func(r *rig) *Runner { return r.Runner },
		"held in another":      (*rig).newRunner,
	}, func(t *testing.T, holder func(*rig) *Runner) {
		r := newRig(t, "")
		defer fill(t, holder(r))()
		ctx, stop := context.WithCancelCause(t.Context())
		defer stop(nil)
		done := r.Runner.Run(ctx, r.plan(Want{Backend: "codex"}), r.input(Input{Emit: func(contract.Event) {
			stop(contract.Errorf(contract.Timeout, "Out of time."))
		}}))
		wantError(t, done.Err(), contract.Timeout, "Out of time.")
		if len(done.Warnings) != 1 || r.codex.runs.Load() != 0 {
			t.Errorf("%d turns ran, with the warnings %q", r.codex.runs.Load(), done.Warnings)
		}
		must(t, r.run(Want{Backend: "claude"}, Input{}).Err())
	})
}

func TestLimitsAreAskedAfterTheQueue(t *testing.T) {
	type limit struct {
		config string
		meter  *meter.Meter
		name   string
	}
	forCases(t, map[string]limit{
		"the call's": {meter: meter.New(new(5.0)), name: "max_cost_usd"},
		"the day's":  {config: `"governance":{"dailyLimitUsd":5}`, name: "dailyLimitUsd"},
	}, func(t *testing.T, c limit) {
		r := newRig(t, c.config)
		free := fill(t, r.Runner)
		done := r.run(Want{Backend: "codex"}, Input{Meter: c.meter, Emit: func(contract.Event) {
			must(t, r.run(Want{Backend: "claude"}, Input{Meter: c.meter}).Err())
			free()
		}})
		wantError(t, done.Err(), contract.PriceLimit, c.name)
		if done.OverBudget != (c.meter != nil) || r.codex.runs.Load() != 0 {
			t.Errorf("OverBudget is %t, and %d turns ran", done.OverBudget, r.codex.runs.Load())
		}
	})
}
