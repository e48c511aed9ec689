package turn

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/execution/internal/meter"
	"coagent8/internal/contract"
)

func TestFailover(t *testing.T) {
	const on = `"routing":{"failover":true}`
	type limit struct {
		config, said string
		want         Want
		input        Input
		edits, moves bool
	}
	forCases(t, map[string]limit{
		"a routed turn":          {config: on, moves: true},
		"a worker":               {config: on, input: Input{Write: true}, moves: true},
		"not by default":         {},
		"not a named backend":    {config: on, want: Want{Backend: "codex"}},
		"not a later turn":       {config: on, input: Input{Resume: "c"}},
		"not after text":         {config: on, said: "Well,"},
		"not after an edit":      {config: on, input: Input{Write: true}, edits: true},
		"not to one that asks":   {config: on + `,"backends":{"claude":{"defaultModel":"gpt-dear"}},"governance":{"models":{"ask":["gpt-dear"]}}`},
		"not to one not allowed": {config: `"routing":{"failover":true,"allowedBackends":["codex"]}`},
	}, func(t *testing.T, c limit) {
		r := newRig(t, c.config)
		r.codex.run = func(_ context.Context, _ backends.CLI, turn backends.Turn) (backends.Reply, error) {
			if c.edits {
				must(t, os.WriteFile(filepath.Join(turn.Dir, "made"), nil, 0o600))
			}
			return backends.Reply{Answer: c.said, Usage: millions(2)}, contract.Errorf(contract.RateLimited, "Slow down.")
		}
		var moved string
		done := r.Run(t.Context(), r.plan(c.want), r.input(c.input), func(next Plan) { moved = next.Traits.ID })
		if !c.moves {
			if wantError(t, done.Err(), contract.RateLimited, "Slow down."); moved != "" || r.claude.runs.Load() != 0 {
				t.Error("the turn moved")
			}
		} else if done.Error != nil || done.Backend != "claude" || moved != "claude" || len(done.Warnings) != 1 || done.Usage.Output != 3e6 {
			t.Errorf("got %+v", done.Result)
		}
	})
}

func TestFailoverTriesEachBackendOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, `"routing":{"failover":true}`)
	r.codex.run = replies(backends.Reply{}, contract.Errorf(contract.RateLimited, "Slow down."))
	r.claude.run = r.codex.run
	done := r.Run(t.Context(), r.plan(Want{}), r.input(Input{}), func(Plan) {})
	if wantError(t, done.Err(), contract.RateLimited, "Slow down."); r.codex.runs.Load() != 1 || r.claude.runs.Load() != 1 {
		t.Errorf("they ran %d and %d times", r.codex.runs.Load(), r.claude.runs.Load())
	}
}

func TestAMeteredFailoverPassesOverWhatHasNoPrice(t *testing.T) {
	forCases(t, map[string]bool{"to a third": true, "with no third": false}, func(t *testing.T, hasThird bool) {
		r := newRig(t, `"routing":{"failover":true},"backends":{"claude":{"defaultModel":"gpt-unpriced"}}`)
		third := newScripted(t, "third")
		third.probe.SignedIn = hasThird
		r.Runner = NewRunner(Options{Paths: r.paths, Ledger: r.Runner.ledger, Backends: []backends.Backend{r.codex, r.claude, third}})
		r.codex.run = replies(backends.Reply{Usage: millions(0)}, contract.Errorf(contract.RateLimited, "Slow down."))
		done := r.Run(t.Context(), r.plan(Want{}), r.input(Input{Meter: meter.New(new(100.0))}), func(Plan) {})
		blamesCost := strings.Contains(strings.Join(done.Warnings, "\n"), "max_cost_usd")
		if r.claude.runs.Load() != 0 || (done.Error == nil) != hasThird || blamesCost == hasThird {
			t.Errorf("got %+v", done.Result)
		}
	})
}

func TestReplanSaysThatApprovalIsLacking(t *testing.T) {
	t.Parallel()
	_, err := newRig(t, "").Replan(t.Context(), Want{Model: "gpt-dear"}, false)
	wantError(t, err, contract.PolicyDenied, "gpt-dear would need the user's approval")
}
