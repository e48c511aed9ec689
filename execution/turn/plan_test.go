package turn

import (
	"math"
	"strings"
	"testing"

	"coagent8/internal/contract"
)

func TestPlanChoosesModelAndEffort(t *testing.T) {
	type choice struct {
		config        string
		want          Want
		model, effort string
		needs         int
	}
	forCases(t, map[string]choice{
		"the CLI's default":          {model: "gpt-usual"},
		"the user's default":         {config: `"backends":{"codex":{"defaultModel":"gpt-dear"}}`, model: "gpt-dear"},
		"an alias":                   {want: Want{Model: "mini"}, model: "gpt-cheap"},
		"an effort":                  {want: Want{Effort: "high"}, model: "gpt-usual", effort: "high"},
		"a kept effort":              {want: Want{KeptEffort: "low"}, model: "gpt-usual", effort: "low"},
		"a kept effort that is gone": {want: Want{Model: "gpt-cheap", KeptEffort: "low"}, model: "gpt-cheap"},
		"a conversation's own model": {want: Want{Resumed: true}},
		"below a price":              {want: Want{PriceBelow: new(5.0)}, model: "gpt-cheap"},
		"a dear model":               {want: Want{Model: "gpt-dear"}, model: "gpt-dear", needs: 1},
		"an unpriced model":          {want: Want{Model: "gpt-unpriced"}, model: "gpt-unpriced", needs: 1},
	}, func(t *testing.T, c choice) {
		c.want.Backend = "codex"
		if plan := newRig(t, c.config).plan(c.want); plan.Model != c.model || plan.Effort != c.effort || len(plan.Needs) != c.needs {
			t.Errorf("got %q at %q, with the needs %v", plan.Model, plan.Effort, plan.Needs)
		}
	})
}

func TestPlanRefuses(t *testing.T) {
	type refusal struct {
		config string
		want   Want
		code   contract.Code
		part   string
	}
	forCases(t, map[string]refusal{
		"an unknown backend":     {"", Want{Backend: "codx"}, contract.InputLimit, "codex"},
		"a backend not allowed":  {`"routing":{"allowedBackends":["claude"]}`, Want{Backend: "codex"}, contract.PolicyDenied, "allowedBackends"},
		"no backend allowed":     {`"routing":{"allowedBackends":[]}`, Want{}, contract.PolicyDenied, "allows no backend"},
		"an unlisted model":      {"", Want{Backend: "codex", Model: "gpt-usul"}, contract.ModelUnavailable, "gpt-usual"},
		"a model nobody lists":   {"", Want{Model: "other"}, contract.ModelUnavailable, "No backend that is ready"},
		"a model of two lines":   {"", Want{Model: "a\nb"}, contract.InputLimit, "one short name"},
		"a long effort":          {"", Want{Effort: strings.Repeat("x", 201)}, contract.InputLimit, "one short name"},
		"an unknown effort":      {"", Want{Effort: "huge"}, contract.ModelUnavailable, "low, high"},
		"an effort with no use":  {"", Want{Model: "gpt-cheap", Effort: "low"}, contract.ModelUnavailable, "Leave the effort out"},
		"a price that is none":   {"", Want{PriceBelow: new(math.NaN())}, contract.InputLimit, "above 0"},
		"a price nothing meets":  {"", Want{PriceBelow: new(1.0)}, contract.PriceLimit, "below 1 USD"},
		"a denied model":         {`"governance":{"models":{"deny":["gpt-cheap"]}}`, Want{Model: "mini"}, contract.PolicyDenied, "deny"},
		"no price under a limit": {`"governance":{"dailyLimitUsd":5}`, Want{Model: "gpt-unpriced"}, contract.PriceLimit, "cannot be counted"},
	}, func(t *testing.T, c refusal) {
		_, err := newRig(t, c.config).Plan(t.Context(), c.want)
		wantError(t, err, c.code, c.part)
	})
}
