package e2e

import (
	"path/filepath"
	"testing"
	"time"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
	"coagent8/storage"
)

func lastModelCall(t *testing.T, w *world.World) []string {
	t.Helper()
	calls := w.Model.Requests()
	last := calls[len(calls)-1]
	return []string{last.CLI, last.Model, last.Effort}
}

func useQuota(w *world.World, cli string, percent float64) {
	w.Configure(cli, modelserver.StandIn{Subscription: true, QuotaUsedPercent: &percent})
}

// limitOnly has one CLI's model refuse every call.
func limitOnly(w *world.World, cli string, refusal reply) {
	w.Model.Script(func(r request) reply {
		if r.CLI == cli {
			return refusal
		}
		return reply{Text: "Served."}
	})
}

// standing is the record through which processes share quotas and cooldowns.
type standing struct {
	Quota     *contract.Quota `json:"quota"`
	Strikes   int             `json:"strikes"`
	Struck    time.Time       `json:"struck"`
	CoolUntil time.Time       `json:"cool_until"`
}

func standingFile(w *world.World, cli string) string {
	return filepath.Join(w.Data, "state", "standing", cli+".json")
}

func setStanding(t *testing.T, w *world.World, cli string, known standing) {
	t.Helper()
	must(t, storage.WriteRecord(standingFile(w, cli), known, storage.WriteOptions{}))
}

func TestModelAlonePicksItsBackend(t *testing.T) {
	t.Parallel()
	w := world.New(t, everyCLI...)
	configure(w, `{"defaultBackend":"codex","governance":{"models":{"allow":["claude-opus-4-1"]}}}`)
	host := w.MCP(world.MCPOptions{Client: "claude-code"})
	for model, want := range map[string]string{
		"gpt-6-luna": "codex - gpt-6-luna", "Haiku": "claude - claude-haiku-5-5", "gemini-3.8-flash": "agy - gemini-3.8-flash-medium",
		"claude-opus-4-1": "claude - claude-opus-4-1",
	} {
		got := succeeds(t, host.Call("consult", args{"proposal": "q", "model": model}.String()), "CoAgent8: "+want)
		lacks(t, got.Text, "Warning:")
	}
	fails(t, host.Call("consult", `{"proposal":"q","model":"gpt-6-lunar"}`), "MODEL_UNAVAILABLE", "gpt-6-luna")
	fails(t, host.Call("consult", `{"proposal":"q","model":"haiku","backend":"codex"}`), "MODEL_UNAVAILABLE")
	modelCalls(t, w, 4)
}

func TestModelIsTheCallsThenTheSessionsThenTheDefault(t *testing.T) {
	t.Parallel()
	w := world.New(t, "claude")
	w.Configure("claude", modelserver.StandIn{DefaultModel: "claude-fable-5-2"})
	exits(t, w.Run("consult", "q"), 0, "claude - claude-fable-5-2")
	configure(w, `{"backends":{"claude":{"defaultModel":"sonnet"}}}`)
	exits(t, w.Run("consult", "q"), 0, "claude - claude-sonnet-5-6")
	handle := newSession(t, w, "q", "--model", "haiku")
	exits(t, w.Run("consult", "--session", handle, "q"), 0, "claude - claude-haiku-5-5")
	exits(t, w.Run("consult", "--session", handle, "--model", "sonnet", "q"), 0, "claude - claude-sonnet-5-6")
}

func TestEffortsComeFromTheCatalog(t *testing.T) {
	t.Parallel()
	w := world.New(t, everyCLI...)
	configure(w, `{"backends":{"agy":{"defaultModel":"gemini-3.8-flash"}},"governance":{"askAbovePrice":1}}`)
	for _, want := range [][]string{{"codex", "gpt-6.3-astra", "xhigh"}, {"claude", "claude-opus-5-6", "low"}} {
		exits(t, w.Run("consult", "--backend", want[0], "--reasoning-effort", want[2], "q"), 0)
		equal(t, "call", lastModelCall(t, w), want)
	}
	exits(t, w.Run("consult", "--backend", "agy", "--reasoning-effort", "high", "q"), 0, "agy - gemini-3.8-flash-high")
	exits(t, w.Run("consult", "--model", dearModel, "--reasoning-effort", "max", "q"), 3, "MODEL_UNAVAILABLE", "low, medium, high, xhigh.")
	exits(t, w.Run("consult", "--backend", "agy", "--model", "claude-sonnet-4-6", "--reasoning-effort", "low", "q"), 3, "MODEL_UNAVAILABLE", "Leave the effort out")
	modelCalls(t, w, 3)
}

func TestRoutingOrder(t *testing.T) {
	t.Parallel()
	w := world.New(t, everyCLI...)
	for cli, used := range map[string]float64{"codex": 90, "claude": 10, "agy": 40} {
		useQuota(w, cli, used)
	}
	for _, c := range []struct{ config, caller, backend, want string }{
		{`{}`, "", "auto", "claude"},
		{`{}`, "claude-code", "auto", "agy"},
		{`{"defaultBackend":"codex"}`, "codex-mcp-client", "auto", "codex"},
		{`{"defaultBackend":"codex"}`, "", "smart_quota", "claude"},
		{`{"defaultBackend":"codex","routing":{"strategy":"smart_quota"}}`, "", "auto", "claude"},
		{`{"defaultBackend":"claude","routing":{"allowedBackends":["codex","agy"]}}`, "", "auto", "agy"},
		{`{"routing":{"allowedBackends":["codex","claude"]}}`, "claude-code", "auto", "codex"},
		{`{"routing":{"allowedBackends":["claude"]}}`, "claude-code", "auto", "claude"},
	} {
		t.Log(c)
		configure(w, c.config)
		host := w.MCP(world.MCPOptions{Client: c.caller})
		succeeds(t, host.Call("consult", args{"proposal": "q", "backend": c.backend}.String()), "CoAgent8: "+c.want)
	}
	configure(w, `{}`)
	w.Setenv("CLAUDECODE", "1")
	exits(t, w.Run("consult", "q"), 0, "CoAgent8: agy")
}

func TestRoutingForgetsAnOldQuota(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	useQuota(w, "claude", 70)
	for age, want := range map[time.Duration]string{13 * time.Minute: "claude", 16 * time.Minute: "codex"} {
		setStanding(t, w, "codex", standing{Quota: &contract.Quota{Remaining: 0.01, MeasuredAt: time.Now().Add(-age)}})
		exits(t, w.Run("consult", "q"), 0, "CoAgent8: "+want)
	}
}

func TestAllowedBackendsBindEveryRequest(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	handle := newSession(t, w, "q", "--backend", "codex")
	starts := w.Starts("codex")
	configure(w, `{"routing":{"allowedBackends":["claude"]}}`)
	exits(t, w.Run("consult", "--session", handle, "q"), 3, "POLICY_DENIED", "allowedBackends")
	exits(t, w.Run("consult", "--model", "gpt-6-luna", "q"), 3, "MODEL_UNAVAILABLE")
	configure(w, `{"routing":{"allowedBackends":[]}}`)
	exits(t, w.Run("consult", "q"), 3, "POLICY_DENIED", "allows no backend")
	equal(t, "starts", w.Starts("codex"), starts)
	modelCalls(t, w, 1)
}

func TestRoutingPassesOverADefaultThatCannotServe(t *testing.T) {
	forCases(t, map[string]string{
		"denied":   `{"defaultBackend":"codex","governance":{"models":{"deny":["gpt-6.3-astra"]}}}`,
		"unpriced": `{"defaultBackend":"codex","governance":{"dailyLimitUsd":5}}`,
	}, func(t *testing.T, config string) {
		w := world.New(t, "codex", "claude")
		w.SetPrices(priceList{"claude-opus-5-6": 25})
		configure(w, config)
		exits(t, w.Run("consult", "q"), 0, "CoAgent8: claude", "Warning: codex was passed over", "gpt-6.3-astra")
	})
}

// coolsForOtherProcesses holds real CLIs and stand-ins to the same story.
func coolsForOtherProcesses(t *testing.T, w *world.World, limited, other string, refusal reply) {
	t.Helper()
	configure(w, `{"defaultBackend":"`+limited+`"}`)
	limitOnly(w, limited, refusal)
	host := w.MCP(world.MCPOptions{})
	exits(t, w.Run("consult", "q"), 3, "Error [RATE_LIMITED")
	for _, call := range w.Model.Requests() {
		equal(t, "the backend that was tried", call.CLI, limited)
	}
	succeeds(t, host.Call("consult", `{"proposal":"q"}`), "CoAgent8: "+other, "Warning: "+limited+" was passed over", "cooling down")

	say(w, reply{Text: "Back again."})
	exits(t, w.Run("consult", "--backend", limited, "q"), 0)
	succeeds(t, host.Call("consult", `{"proposal":"q"}`), "CoAgent8: "+limited)
}

func TestRateLimitCoolsABackendForEveryProcess(t *testing.T) {
	forCases(t, map[string][2]string{"codex": {"codex", "claude"}, "claude": {"claude", "agy"}, "agy": {"agy", "codex"}}, func(t *testing.T, pair [2]string) {
		coolsForOtherProcesses(t, world.New(t, pair[:]...), pair[0], pair[1], reply{Status: 429})
	})
}

func TestCooldownGrowsAndEnds(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	strike := func(refusal reply) time.Duration {
		say(w, refusal)
		exits(t, w.Run("consult", "--backend", "codex", "q"), 3, "RATE_LIMITED")
		var known standing
		must(t, storage.ReadRecord(standingFile(w, "codex"), &known))
		return known.CoolUntil.Sub(known.Struck)
	}
	for _, seconds := range []float64{15, 45, 180, 180} {
		equal(t, "cooldown", strike(reply{Status: 429}).Seconds(), seconds)
	}
	w.Configure("codex", modelserver.StandIn{Subscription: true})
	equal(t, "cooldown until the reset", strike(reply{UsageLimit: true}).Round(10*time.Minute), modelserver.LimitResetsIn)
	exits(t, w.Run("consult", "q"), 3, "RATE_LIMITED", "cooling down")
	modelCalls(t, w, 5)

	setStanding(t, w, "codex", standing{Strikes: 5, Struck: time.Now().Add(-time.Hour), CoolUntil: time.Now()})
	say(w, reply{Text: "Back again."})
	exits(t, w.Run("consult", "q"), 0)
	equal(t, "cooldown after a success", strike(reply{Status: 429}).Seconds(), 15)
}

func TestFailedTurnIsNotRunElsewhere(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	limitOnly(w, "codex", reply{Fault: modelserver.Crash})
	for range 2 {
		exits(t, w.Run("consult", "q"), 3, "CoAgent8: codex")
	}
	modelCalls(t, w, 2)
}

func TestTwentyColdCallsShareOneProbe(t *testing.T) {
	t.Parallel()
	alone, w := world.New(t, everyCLI...), world.New(t, everyCLI...)
	exits(t, alone.Run("consult", "q"), 0, "CoAgent8: codex")
	host := w.MCP(world.MCPOptions{})
	var calls []*world.Call
	for range 20 {
		calls = append(calls, host.Start("consult", `{"proposal":"q"}`))
	}
	for _, call := range calls {
		succeeds(t, call.Wait(), "CoAgent8: codex")
	}
	exits(t, w.Run("consult", "Another process finds them warm."), 0, "CoAgent8: codex")
	equal(t, "starts", []int{w.Starts("codex"), w.Starts("claude"), w.Starts("agy")},
		[]int{alone.Starts("codex") + 20, alone.Starts("claude"), alone.Starts("agy")})
}

func TestAnUnknownEffortGoesNowhere(t *testing.T) {
	t.Parallel()
	w := world.New(t, everyCLI...)
	for _, backend := range []string{"auto", "agy"} {
		exits(t, w.Run("consult", "--backend", backend, "--reasoning-effort", "hgh", "q"), 3, "MODEL_UNAVAILABLE", "Use one of: ")
	}
	modelCalls(t, w, 0)
}

func TestPriceLimitPicksAModelThatHasTheEffort(t *testing.T) {
	t.Parallel()
	w := world.New(t, "agy")
	w.SetPrices(priceList{"claude-sonnet-4-6": 10, "gemini-3.8-flash": 2})
	exits(t, w.Run("consult", "--output-price-below", "11", "--reasoning-effort", "low", "q"), 0, "gemini-3.8-flash-low")
}

func TestAnUnlistedModelNamesTheBackendThatIsSignedOut(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	w.Configure("codex", modelserver.StandIn{SignedOut: true})
	exits(t, w.Run("consult", "--model", "gpt-6-luna", "q"), 3, "MODEL_UNAVAILABLE", "codex login")
}
