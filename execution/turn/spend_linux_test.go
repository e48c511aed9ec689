package turn

import (
	"os"
	"testing"

	"coagent8/internal/contract"
)

func TestALedgerThatCannotBeWrittenRefusesTurnsUnderADailyLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, `"governance":{"dailyLimitUsd":5}`)
	plan := r.plan(Want{})
	// Through a dangling link the ledger reads as empty, and not even root can write it.
	must(t, os.Remove(r.paths.State("usage")))
	must(t, os.Symlink(r.paths.State("missing", "usage"), r.paths.State("usage")))
	_, err := r.Plan(t.Context(), Want{})
	wantError(t, err, contract.PriceLimit, "Spending cannot be recorded")
	wantError(t, r.Runner.Run(t.Context(), plan, r.input(Input{})).Err(), contract.PriceLimit, "Spending cannot be recorded")
	if runs := r.codex.runs.Load(); runs != 0 {
		t.Errorf("%d turns ran", runs)
	}
}
