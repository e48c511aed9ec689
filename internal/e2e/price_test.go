package e2e

import (
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

// priceList is USD per million output tokens, by model.
type priceList = map[string]float64

func repriceDearModel(w *world.World, price float64) {
	w.SetPrices(priceList{"gpt-6.3-astra": 10, dearModel: price})
}

func TestPriceLimitChoosesAModel(t *testing.T) {
	t.Parallel()
	w := world.New(t, "claude")
	host := w.MCP(world.MCPOptions{})
	for limit, model := range map[float64]string{100: "claude-opus-5-6", 20: "claude-sonnet-5-6", 10.01: "claude-sonnet-5-6", 10: "claude-haiku-5-5"} {
		succeeds(t, host.Call("consult", args{"proposal": "q", "output_price_below": limit}.String()), "CoAgent8: claude - "+model)
	}
	fails(t, host.Call("consult", `{"proposal":"q","output_price_below":5}`), "PRICE_LIMIT")
	for _, limit := range []string{"0", "-1", "NaN", "cheap"} {
		exits(t, w.Run("consult", "--output-price-below", limit, "q"), 2)
	}
	modelCalls(t, w, 4)
}

func TestPriceLimitNeverSwapsANamedModel(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	host, forms := answering(w, world.MCPOptions{}, once())
	for _, backend := range []string{"auto", "codex"} {
		got := host.Call("consult", args{"proposal": "q", "backend": backend, "model": dearModel, "output_price_below": 30}.String())
		fails(t, got, "PRICE_LIMIT", "gpt-6.3-astra (10), gpt-6-luna (0.5)")
	}
	equal(t, "forms", len(forms), 0)
	handle := newSession(t, w, "q", "--model", "sonnet", "--output-price-below", "11")
	exits(t, w.Run("consult", "--session", handle, "--output-price-below", "10", "q"), 3, "PRICE_LIMIT", "claude-haiku-5-5")
	modelCalls(t, w, 1)
}

func TestPriceLimitIsNoApproval(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	exits(t, w.Run("consult", "--model", dearModel, "--output-price-below", "31", "q"), 3, "POLICY_DENIED")
	modelCalls(t, w, 0)
}

func TestUnknownOrApproximatePriceNeverQualifies(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	w.SetPrices(priceList{"gpt-6-luna": 0.5})
	exits(t, w.Run("consult", "--model", "gpt-6.3-astra", "--output-price-below", "1000", "q"), 3, "PRICE_LIMIT", "unknown", "gpt-6-luna")
	modelCalls(t, w, 0)
	exits(t, w.Run("consult", "--output-price-below", "1000", "q"), 0, "CoAgent8: codex - gpt-6-luna")

	w = world.New(t, "agy")
	w.Write(w.Prices, `{"groq":{"models":{"openai/gpt-oss-120b":{"cost":{"input":0.1,"output":0.6}}}}}`)
	exits(t, w.Run("consult", "--model", "gpt-oss-120b-medium", "--output-price-below", "1000", "q"), 3, "PRICE_LIMIT")
	exits(t, w.Run("consult", "--model", "gpt-oss-120b-medium", "q"), 3, "POLICY_DENIED", "approximate")
	modelCalls(t, w, 0)
}

func TestFooterGivesEachTurnsPriceAndUsage(t *testing.T) {
	type footer struct{ cli, model, price, first, second string }
	forCases(t, map[string]footer{
		"codex":  {"codex", "gpt-6.3-astra", "10", "0.30", "0.60"},
		"claude": {"claude", "haiku", "5", "0.15", "0.30"},
		"agy":    {"agy", "gemini-3.8-flash-low", "4", "0.12", "0.24"},
	}, func(t *testing.T, c footer) {
		w := world.New(t, c.cli)
		say(w, reply{Text: "a", Usage: &modelserver.Usage{Input: 100000, Cached: 40000, Output: 10000}},
			reply{Text: "b", Usage: &modelserver.Usage{Input: 200000, Cached: 80000, Output: 20000}})
		host := w.MCP(world.MCPOptions{})
		first := succeeds(t, host.Call("consult", args{"proposal": "q", "model": c.model}.String()))
		contains(t, first.Line("Price: "), "Price: "+c.price+" USD per million output tokens (")
		equal(t, "first usage", first.Line("Usage: "), "Usage: 100000 input (40000 cached) - 10000 output tokens - list price ~"+c.first+" USD")
		second := succeeds(t, host.Call("consult", followUp(first.Handle(), "q")))
		equal(t, "second usage", second.Line("Usage: "), "Usage: 200000 input (80000 cached) - 20000 output tokens - list price ~"+c.second+" USD")
	})
}

func TestUnknownPriceIsNotFree(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	w.SetPrices(priceList{"gpt-6-luna": 0.5})
	lacks(t, exits(t, w.Run("consult", "q"), 0, "10 output tokens - list price unknown"), "USD")
	output := exits(t, w.Run("consult", "--json", "q"), 0)
	decodeReport(t, output)
	equal(t, "cost", decode[struct{ Usage args }](t, output).Usage["list_price_usd"], nil)

	configure(w, `{"governance":{"dailyLimitUsd":100}}`)
	exits(t, w.Run("consult", "q"), 3, "PRICE_LIMIT", "unknown", "dailyLimitUsd")
	decodeReport(t, exits(t, w.Run("consult", "--json", "--model", "gpt-6-luna", "q"), 0))
	modelCalls(t, w, 3)
}

func TestDailyLimitHoldsAcrossProcesses(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	configure(w, `{"governance":{"dailyLimitUsd":2}}`)
	say(w, reply{Text: "One dollar.", Usage: &modelserver.Usage{Output: 100_000}})
	host, forms := answering(w, world.MCPOptions{}, once())
	handle := succeeds(t, host.Call("consult", `{"proposal":"q"}`), "~1").Handle()
	exits(t, w.Run("consult", "q"), 0)

	for _, call := range []string{`{"proposal":"q"}`, `{"proposal":"q","model":"haiku"}`, dearCall, followUp(handle, "q")} {
		fails(t, host.Call("consult", call), "PRICE_LIMIT", "dailyLimitUsd")
	}
	exits(t, w.Run("consult", "q"), 3, "PRICE_LIMIT")
	equal(t, "forms", len(forms), 0)
	modelCalls(t, w, 2)

	configure(w, `{"governance":{"dailyLimitUsd":2.01}}`)
	succeeds(t, host.Call("consult", followUp(handle, "It may overshoot.")))
	fails(t, host.Call("consult", followUp(handle, "q")), "PRICE_LIMIT")
}

func TestDailyLimitStopsAQueuedTurn(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	configure(w, `{"governance":{"dailyLimitUsd":0.5}}`)
	release := make(chan struct{})
	say(w, reply{Text: "One dollar.", Stall: release, Usage: &modelserver.Usage{Output: 100_000}})
	host := w.MCP(world.MCPOptions{})
	for range 4 {
		host.Start("consult", `{"proposal":"q"}`)
	}
	awaitModelCalls(t, w, 4)
	fifth := host.Start("consult", `{"proposal":"q"}`)
	awaitProgress(t, fifth, "queued")
	close(release)
	fails(t, fifth.Wait(), "PRICE_LIMIT")
	modelCalls(t, w, 4)
}
