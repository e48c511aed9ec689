package e2e

import (
	"path/filepath"
	"testing"
	"time"

	"coagent8/fixtures/world"
	"coagent8/internal/contract"
	"coagent8/models"
)

func TestUsageSumsTurnsByDayBackendAndModel(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	exits(t, w.Run("usage"), 0, "No turns in the last 7 days.")
	exits(t, w.Run("usage", "--json"), 0, `"rows": []`)

	w.SetPrices(map[string]float64{"gpt-6.3-astra": 10})
	var paid float64
	for range 2 {
		paid += decode[struct {
			Usage struct {
				USD float64 `json:"list_price_usd"`
			}
		}](t, exits(t, w.Run("consult", "--json", "q"), 0)).Usage.USD
	}
	ledger := models.NewLedger(filepath.Join(w.Data, "state", "usage"))
	for _, age := range []int{3, 20} {
		must(t, ledger.Add(models.Entry{At: time.Now().AddDate(0, 0, -age), Backend: "agy", Usage: contract.Usage{Input: 7, Output: 1}}))
	}
	configure(w, `{"governance":{"dailyLimitUsd":5}}`)
	contains(t, unaligned(exits(t, w.Run("usage"), 0)), "agy provider default 1 7 0 1 unknown", "codex gpt-6.3-astra 2 200 80 20 "+models.Dollars(paid),
		"Total 3 207 80 21 "+models.Dollars(paid)+" + 1 unpriced turn", " of 5 USD")

	type sum struct {
		Turns int
		USD   *float64 `json:"list_price_usd"`
	}
	month := decode[struct{ Rows []sum }](t, exits(t, w.Run("usage", "--days", "30", "--json"), 0))
	equal(t, "rows", month.Rows, []sum{{1, nil}, {1, nil}, {2, &paid}})
}

func TestUsageSaysWhatItCouldNotRead(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	equal(t, "exit for no days", w.Run("usage", "--days", "0").Code, 2)
	w.Write(filepath.Join(w.Data, "state", "usage", time.Now().Format(time.DateOnly)+".jsonl"), "garbage\n")
	configure(w, `{"governance":`)
	exits(t, w.Run("usage"), 0, "Warning: The sums leave out 1 record", "Warning: The daily limit is unknown")
}
