package e2e

import (
	"testing"

	"coagent8/backends"
	"coagent8/backends/agy"
	"coagent8/backends/claude"
	"coagent8/backends/codex"
	"coagent8/execution/turn"
	"coagent8/fixtures/world"
	"coagent8/models"
	"coagent8/storage/config"
)

// BenchmarkWarmPlanning reads the configuration and the prices, routes among
// three backends and checks the daily limit. It should take under 2 ms.
func BenchmarkWarmPlanning(b *testing.B) {
	w := world.New(b, everyCLI...)
	configure(w, `{"governance":{"dailyLimitUsd":100}}`)
	if warming := w.Run("consult", "q"); warming.Code != 0 {
		b.Fatal(warming)
	}
	paths, err := config.Locate(w.Env)
	if err != nil {
		b.Fatal(err)
	}
	prices := models.NewPrices(models.PricesOptions{Folder: paths.State("prices"), Env: w.Env})
	runner := turn.NewRunner(turn.Options{
		Env: w.Env, Paths: paths, Ledger: models.NewLedger(paths.State("usage")),
		Backends: []backends.Backend{codex.New(), claude.New(), agy.New()},
	})
	starts := func() int { return w.Starts("codex") + w.Starts("claude") + w.Starts("agy") }
	before := starts()
	for b.Loop() {
		settings, err := config.Load(paths.File, everyCLI)
		if err != nil {
			b.Fatal(err)
		}
		planner := turn.Planner{Runner: runner, Config: settings, Prices: prices.Table(), Workspace: w.Repo}
		if _, err := planner.Plan(b.Context(), turn.Want{}); err != nil {
			b.Fatal(err)
		}
	}
	if starts() != before {
		b.Fatal("warm planning started a CLI")
	}
}
