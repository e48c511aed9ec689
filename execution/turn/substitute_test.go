package turn

import (
	"context"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/internal/contract"
)

func TestAModelInPlaceOfTheNamedOne(t *testing.T) {
	type swap struct {
		config, ran string
		want        Want
		code        contract.Code
		warned      bool
	}
	cheap := Want{Model: "gpt-cheap"}
	forCases(t, map[string]swap{
		"allowed":                         {want: cheap, ran: "gpt-usual", warned: true},
		"another spelling":                {want: cheap, ran: "openai/gpt-cheap-2026-01-02"},
		"an alias":                        {want: cheap, ran: "mini"},
		"denied":                          {config: `"governance":{"models":{"deny":["gpt-usual"]}}`, want: cheap, ran: "gpt-usual", code: contract.PolicyDenied},
		"one that would ask":              {want: cheap, ran: "gpt-dear", code: contract.PolicyDenied},
		"over the price limit":            {want: Want{Model: "gpt-cheap", PriceBelow: new(2.0)}, ran: "gpt-usual", code: contract.PriceLimit},
		"not countable":                   {config: `"governance":{"dailyLimitUsd":5,"models":{"allow":["gpt-unpriced"]}}`, ran: "gpt-unpriced", code: contract.PriceLimit},
		"a gateway's name":                {ran: "house-7", warned: true},
		"a gateway's name in a follow-up": {want: Want{Model: "gpt-usual", Resumed: true}, ran: "house-7", warned: true},
		"a gateway's denied name":         {config: `"governance":{"models":{"deny":["house-7"]}}`, ran: "house-7", code: contract.PolicyDenied},
		"unpriced for the call's":         {want: Want{Model: "gpt-usual"}, ran: "house-7", code: contract.PolicyDenied},
		"unpriced for defaultModel":       {config: `"backends":{"codex":{"defaultModel":"gpt-usual"}}`, ran: "house-7", code: contract.PolicyDenied},
		"unpriced but allowed":            {config: `"governance":{"models":{"allow":["house-7"]}}`, want: cheap, ran: "house-7", warned: true},
		"a router's choice":               {config: `"backends":{"codex":{"defaultModel":"auto"}}`, ran: "gpt-dear"},
		"a numbered router's":             {config: `"backends":{"codex":{"defaultModel":"auto-gpt-3"}}`, ran: "gpt-dear"},
		"a router's denied choice": {
			config: `"backends":{"codex":{"defaultModel":"auto"}},"governance":{"models":{"deny":["gpt-dear"]}}`, ran: "gpt-dear", code: contract.PolicyDenied,
		},
	}, func(t *testing.T, c swap) {
		r := newRig(t, c.config)
		r.codex.run = replies(backends.Reply{Answer: "ok", Model: c.ran}, nil)
		done := r.run(c.want, Input{})
		if c.code != "" {
			wantError(t, done.Err(), c.code, c.ran)
		} else if warned := strings.Contains(strings.Join(done.Warnings, "\n"), c.ran+" in place of"); done.Error != nil || warned != c.warned {
			t.Errorf("got %v, with the warnings %q", done.Err(), done.Warnings)
		}
	})
}

func TestARefusedModelIsStoppedAtItsFirstUsage(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.codex.run = func(ctx context.Context, _ backends.CLI, turn backends.Turn) (backends.Reply, error) {
		turn.Report("gpt-dear", millions(1))
		<-ctx.Done()
		return backends.Reply{}, context.Cause(ctx)
	}
	done := r.run(Want{}, Input{})
	if wantError(t, done.Err(), contract.PolicyDenied, "gpt-dear in place of gpt-usual"); *done.Usage.CostUSD != 50 {
		t.Errorf("it cost %v", *done.Usage.CostUSD)
	}
	wantError(t, done.Err(), contract.PolicyDenied, "list gpt-dear in governance.models.allow")
}

func TestDefaultEffort(t *testing.T) {
	type choice struct {
		set, effort string
		want        Want
		warned      bool
	}
	forCases(t, map[string]choice{
		"the setting":        {set: "high", effort: "high"},
		"the call's first":   {set: "high", want: Want{Effort: "low"}, effort: "low"},
		"the session's next": {set: "high", want: Want{KeptEffort: "low"}, effort: "low"},
		"a model with none":  {set: "high", want: Want{Model: "gpt-cheap"}},
		"misspelt":           {set: "hgih", warned: true},
	}, func(t *testing.T, c choice) {
		r := newRig(t, `"backends":{"codex":{"defaultEffort":"`+c.set+`"}}`)
		if done := r.run(c.want, Input{}); done.Error != nil || done.Effort != c.effort || (len(done.Warnings) > 0) != c.warned {
			t.Errorf("got %q and %v, with the warnings %q", done.Effort, done.Err(), done.Warnings)
		}
	})
}
