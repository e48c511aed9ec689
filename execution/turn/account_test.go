package turn

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	"coagent8/backends"
	"coagent8/execution/internal/meter"
	"coagent8/internal/contract"
	"coagent8/models"
)

// booked is the sum of the ledger.
type booked struct {
	turns, unpriced int
	usd             float64
}

func (r *rig) booked() (sum booked) {
	summary, err := r.Runner.ledger.Sum(0)
	must(r.t, err)
	for _, row := range summary.Rows {
		sum = booked{sum.turns + row.Turns, sum.unpriced + row.UnpricedTurns, sum.usd + row.CostUSD}
	}
	return sum
}

func TestAccounting(t *testing.T) {
	type ending struct {
		model  string
		totals []*contract.Usage
		reply  backends.Reply
		err    error
		want   booked
		// spent says that a budget of 20 USD admits no further turn.
		spent bool
	}
	answer := func(usage *contract.Usage) backends.Reply { return backends.Reply{Answer: "ok", Usage: usage} }
	oneThenThree, opened := []*contract.Usage{millions(1), millions(1), millions(3)}, backends.Reply{Conversation: "c"}
	forCases(t, map[string]ending{
		"usage only at the end":      {reply: answer(millions(1)), want: booked{1, 0, 5}},
		"the same usage twice":       {totals: oneThenThree, reply: answer(millions(3)), want: booked{1, 0, 15}},
		"more at the end":            {totals: oneThenThree, reply: answer(millions(4)), want: booked{1, 0, 20}, spent: true},
		"less at the end":            {totals: oneThenThree, reply: answer(millions(2)), want: booked{1, 0, 15}},
		"a timeout after requests":   {totals: oneThenThree, reply: opened, err: context.DeadlineExceeded, want: booked{1, 0, 15}},
		"a timeout before any usage": {reply: opened, err: context.DeadlineExceeded, spent: true},
		"another model ran":          {reply: backends.Reply{Answer: "ok", Model: "gpt-cheap", Usage: millions(1)}, want: booked{1, 0, 1}},
		"an unpriced model ran":      {reply: backends.Reply{Answer: "ok", Model: "new", Usage: millions(1)}, want: booked{1, 0, 5}},
		"no price at all":            {model: "gpt-unpriced", totals: oneThenThree, reply: answer(millions(3)), want: booked{1, 1, 0}, spent: true},
		"an answer with no usage":    {reply: answer(nil), want: booked{1, 1, 0}, spent: true},
		"turned away":                {reply: opened, err: contract.Errorf(contract.RateLimited, "Slow down.")},
		"never started":              {err: contract.Errorf(contract.ProcessError, "No such program.")},
	}, func(t *testing.T, c ending) {
		r, budget := newRig(t, ""), meter.New(new(20.0))
		r.codex.run = replies(c.reply, c.err, c.totals...)
		done := r.run(Want{Backend: "codex", Model: c.model}, Input{Meter: budget})
		if got := r.booked(); got != c.want {
			t.Errorf("the ledger has %+v, want %+v", got, c.want)
		}
		if priced := done.Usage != nil && done.Usage.CostUSD != nil; priced != (c.want.usd > 0) || priced && *done.Usage.CostUSD != c.want.usd {
			t.Errorf("the result has the usage %+v, want %v USD", done.Usage, c.want.usd)
		}
		if next := r.run(Want{Backend: "claude"}, Input{Meter: budget}); next.OverBudget != c.spent || (r.claude.runs.Load() == 0) != c.spent {
			t.Errorf("the next turn gave %v", next.Err())
		}
	})
}

func TestARunningTurnCountsAgainstOthers(t *testing.T) {
	t.Parallel()
	r, budget := newRig(t, ""), meter.New(new(5.0))
	r.codex.run = func(_ context.Context, _ backends.CLI, turn backends.Turn) (backends.Reply, error) {
		turn.Report("", millions(1))
		wantError(t, r.run(Want{Backend: "claude"}, Input{Meter: budget}).Err(), contract.PriceLimit, "max_cost_usd is 5")
		wantError(t, r.newRunner().CheckDailyLimit(new(5.0)), contract.PriceLimit, "about 5.00 USD")
		return backends.Reply{Answer: "ok"}, nil
	}
	must(t, r.run(Want{Backend: "codex"}, Input{Meter: budget}).Err())
}

// blockLedger puts a folder in the place of today's log, and tomorrow's.
func blockLedger(r *rig) (unblock func()) {
	for days := range 2 {
		must(r.t, os.MkdirAll(r.paths.State("usage", time.Now().AddDate(0, 0, days).Format(time.DateOnly)+".jsonl"), 0o700))
	}
	return func() { must(r.t, os.RemoveAll(r.paths.State("usage"))) }
}

func TestUsageThatCouldNotBeSavedIsSavedLater(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	unblock := blockLedger(r)
	if done := r.run(Want{Backend: "claude"}, Input{}); done.Err() != nil || len(done.Warnings) != 1 {
		t.Errorf("got %v, with the warnings %q", done.Err(), done.Warnings)
	}
	r.codex.run = func(_ context.Context, _ backends.CLI, turn backends.Turn) (backends.Reply, error) {
		turn.Report("", millions(1))
		turn.Report("", millions(2))
		unblock()
		return backends.Reply{Answer: "ok", Usage: millions(2)}, nil
	}
	if done := r.run(Want{Backend: "codex"}, Input{}); r.booked() != (booked{1, 0, 10}) || len(done.Warnings) != 0 {
		t.Errorf("the ledger has %+v, and the warnings are %q", r.booked(), done.Warnings)
	}
}

func TestCheckingTheDailyLimitLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	must(t, r.Runner.CheckDailyLimit(new(5.0)))
	if left, err := os.ReadDir(r.paths.State("usage")); err != nil || len(left) != 0 {
		t.Errorf("got %v, %v", left, err)
	}
	must(t, r.Runner.ledger.Add(models.Entry{CostUSD: new(5.0)}))
	must(t, r.Runner.CheckDailyLimit(nil))
	wantError(t, r.Runner.CheckDailyLimit(new(5.0)), contract.PriceLimit, "midnight")
}

func TestACLIInheritsNoDebugSetting(t *testing.T) {
	t.Parallel()
	if env := newRig(t, "").plan(Want{}).cli.Env; slices.Contains(env, "COAGENT8_DEBUG=1") || !env.Nested() {
		t.Errorf("got %q", env)
	}
}
