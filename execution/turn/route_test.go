package turn

import (
	"strings"
	"testing"
	"time"

	"coagent8/backends"
	"coagent8/internal/contract"
)

func rateLimit(r *rig, backend *scripted) {
	backend.run = replies(backends.Reply{}, contract.Errorf(contract.RateLimited, "Slow down."))
	r.run(Want{Backend: backend.traits.ID}, Input{})
}

func TestRouting(t *testing.T) {
	const preferCodex = `"defaultBackend":"codex"`
	type route struct {
		config           string
		arrange          func(r *rig)
		want             Want
		backend, warning string
	}
	fromCodex := func(r *rig) { r.Client = "codex-host" }
	lowOnCodex := func(r *rig) { r.codex.probe.Quota = &contract.Quota{Remaining: 0.1, MeasuredAt: time.Now()} }
	forCases(t, map[string]route{
		"the first of equals":        {backend: "codex"},
		"the user's default":         {config: `"defaultBackend":"claude"`, backend: "claude"},
		"not the caller":             {arrange: fromCodex, backend: "claude"},
		"the caller, as the default": {config: preferCodex, arrange: fromCodex, backend: "codex"},
		"not the one to avoid":       {config: preferCodex, want: Want{Avoid: "codex"}, backend: "claude"},
		"that one, if it is alone":   {arrange: func(r *rig) { r.claude.probe.SignedIn = false }, want: Want{Avoid: "codex"}, backend: "codex"},
		"more quota":                 {arrange: lowOnCodex, backend: "claude"},
		"the default before quota":   {config: preferCodex, arrange: lowOnCodex, backend: "codex"},
		"quota before the default":   {config: preferCodex, arrange: lowOnCodex, want: Want{Backend: smartQuota}, backend: "claude"},
		"an old measurement": {backend: "codex", arrange: func(r *rig) {
			r.codex.probe.Quota = &contract.Quota{Remaining: 0.1, MeasuredAt: time.Now().Add(-time.Hour)}
		}},
		"only an allowed one":  {config: `"routing":{"allowedBackends":["claude"]}`, backend: "claude"},
		"only an enforced one": {arrange: func(r *rig) { r.codex.traits.Enforced = false }, want: Want{Enforced: true}, backend: "claude"},
		"only an invited one":  {arrange: func(r *rig) { r.codex.traits.OptIn = true }, backend: "claude"},
		"the one with the model": {want: Want{Model: "gpt-cheap"}, backend: "claude", arrange: func(r *rig) {
			r.codex.probe.Models = r.codex.probe.Models[:1]
		}},
		"past a default that is signed out": {config: preferCodex, arrange: func(r *rig) { r.codex.probe.SignedIn = false }, backend: "claude", warning: "not signed in"},
		"past one that is cooling down":     {arrange: func(r *rig) { rateLimit(r, r.codex) }, backend: "claude", warning: "cooling down"},
		"a named one that is cooling down":  {arrange: func(r *rig) { rateLimit(r, r.codex) }, want: Want{Backend: "codex"}, backend: "codex"},
	}, func(t *testing.T, c route) {
		r := newRig(t, c.config)
		if c.arrange != nil {
			c.arrange(r)
		}
		plan := r.plan(c.want)
		if warned := strings.Join(plan.Warnings, "\n"); plan.Traits.ID != c.backend || !strings.Contains(warned, c.warning) || c.warning == "" && warned != "" {
			t.Errorf("got %s, with the warnings %q", plan.Traits.ID, warned)
		}
	})
}

func TestWithNoBackendReadyTheNearestFaultGivesTheCode(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.codex.probe.SignedIn = false
	rateLimit(r, r.claude)
	_, err := r.Plan(t.Context(), Want{})
	wantError(t, err, contract.RateLimited, "codex is not signed in")
}
