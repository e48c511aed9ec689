package e2e

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"coagent8/fixtures/world"
)

func TestModelsSaysWhatACallWouldMeet(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	w.SetPrices(map[string]float64{"gpt-6.3-astra": 30, "gpt-6-luna": 0.5})
	configure(w, `{"backends":{"codex":{"defaultModel":"gpt-6-luna"}},"governance":{"models":{"deny":["gpt-5.5"]}}}`)
	contains(t, unaligned(exits(t, w.Run("models"), 0)),
		"ALIASES\ngpt-6-luna (default) 0.5 runs low,medium,high,xhigh,max -\ngpt-6.3-astra 30 asks low,", "gpt-5.5 unknown denied", "agy: Antigravity CLI is not installed. Install it")
	host := w.MCP(world.MCPOptions{})
	found := decode[diagnosis](t, succeeds(t, host.Call("doctor", `{"detail":"full"}`), `"sonnet"`).Text)
	listed := found.Backends[0].Models
	equal(t, "prices", []*float64{listed[0].Price, listed[1].Price, listed[2].Price}, []*float64{new(0.5), new(30.0), nil})
	contains(t, listed[1].Reason, "askAbovePrice")
	modelCalls(t, w, 0)
	for _, model := range listed {
		refused := host.Call("consult", args{"proposal": "q", "model": model.ID}.String()).IsError
		equal(t, model.ID+" is refused", refused, model.Access != "allow")
	}

	configure(w, `{"governance":{"dailyLimitUsd":5},"backends":{"codex":{"defaultModel":"gpt-5.5"}}}`)
	contains(t, unaligned(exits(t, w.Run("models", "-b", "codex"), 0)), "gpt-5.5 (default) unknown denied")
	exits(t, w.Run("doctor"), 0, "codex: Its default model is denied")
}

func TestOnlyTheModelsCommandWaitsForPrices(t *testing.T) {
	forCases(t, map[string]int{"served": http.StatusOK, "refused": http.StatusInternalServerError}, func(t *testing.T, status int) {
		w := world.New(t, "codex")
		w.SetPrices(map[string]float64{"gpt-6-luna": 0.123})
		list := w.Read(w.Prices)
		var fetches atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
			fetches.Add(1)
			response.WriteHeader(status)
			_, _ = response.Write([]byte(list))
		}))
		defer server.Close()
		w.Setenv("COAGENT8_PRICES_URL", server.URL)

		succeeds(t, w.MCP(world.MCPOptions{}).Call("doctor", `{}`), "gpt-6-luna")
		exits(t, w.Run("doctor"), 0)
		equal(t, "fetches by doctor", fetches.Load(), 0)
		exits(t, w.Run("models"), 0, map[bool]string{true: "0.123", false: "Warning: Prices were not refreshed"}[status == http.StatusOK])
		exits(t, w.Run("models"), 0)
		equal(t, "fetches by models", fetches.Load(), 1)
	})
}

// BenchmarkWarmDoctorModels also gives its time in pings of the same server.
func BenchmarkWarmDoctorModels(b *testing.B) {
	host := world.New(b, everyCLI...).MCP(world.MCPOptions{})
	host.Call("doctor", `{}`)
	for b.Loop() {
		if got := host.Call("doctor", `{}`); got.IsError {
			b.Fatal(got.Text)
		}
	}
	start := time.Now()
	for range b.N {
		host.Request("ping", "")
	}
	b.ReportMetric(float64(b.Elapsed())/float64(time.Since(start)), "pings")
}
