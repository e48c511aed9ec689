package models

import (
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"coagent8/internal/contract"
	"coagent8/storage"
)

func ledgerAt(folder string, now *time.Time) *Ledger {
	ledger := NewLedger(folder)
	ledger.now = func() time.Time { return *now }
	return ledger
}

func mustAddEntries(t *testing.T, ledger *Ledger, entries ...Entry) {
	t.Helper()
	for _, entry := range entries {
		if err := ledger.Add(entry); err != nil {
			t.Error(err)
		}
	}
}

func TestSpentTodayFollowsEveryWriterAndTheDay(t *testing.T) {
	folder, now := t.TempDir(), time.Date(2026, 3, 1, 23, 59, 0, 0, time.Local)
	reader, path := ledgerAt(folder, &now), NewLedger(folder).path("2026-03-01")
	wantSpent := func(want float64) {
		t.Helper()
		if got, err := reader.SpentToday(); got != want || err != nil {
			t.Fatalf("spent %v, %v; want %v", got, err, want)
		}
	}
	wantSpent(0)
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() {
			mustAddEntries(t, ledgerAt(folder, &now), Entry{CostUSD: new(0.25)}, Entry{})
			if _, err := reader.SpentToday(); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	wantSpent(5)

	// A change to lines that were already read shows whether they are read again.
	log, _ := os.ReadFile(path)
	writePriceFile(t, path, strings.ReplaceAll(string(log), "0.25", "0.75")+`{"format":1,"torn`)
	mustAddEntries(t, reader, Entry{CostUSD: new(1.0)})
	wantSpent(6)

	writePriceFile(t, path, `{"format":1,"cost_usd":2}`+"\n")
	wantSpent(2)
	writePriceFile(t, path, `{"format":1,"cost_usd":2}`+"\n"+`{"format":2}`+"\n")
	if _, err := reader.SpentToday(); !errors.Is(err, storage.ErrNewerFormat) {
		t.Errorf("with a newer entry: %v", err)
	}
	now = now.Add(2 * time.Minute)
	wantSpent(0)
	for _, cost := range []float64{-1, math.NaN(), math.Inf(1)} {
		if reader.Add(Entry{CostUSD: &cost}) == nil {
			t.Errorf("a cost of %v was recorded", cost)
		}
	}
	mustAddEntries(t, reader, Entry{CostUSD: new(3.0)})
	wantSpent(3)
}

func TestLedgerSumsByDayBackendAndModel(t *testing.T) {
	now := time.Date(2026, 3, 1, 0, 30, 0, 0, time.Local)
	ledger, usage := ledgerAt(t.TempDir(), &now), contract.Usage{Input: 10, Cached: 4, Output: 1}
	writePriceFile(t, ledger.path("2026-03-01"), "damaged\n")
	writePriceFile(t, ledger.path("notes"), "not a log\n")
	mustAddEntries(t, ledger,
		Entry{now, "b", "y", usage, new(0.5)}, Entry{now, "b", "y", usage, nil}, Entry{now, "b", "x", usage, new(0.0)},
		Entry{now.UTC(), "a", "z", usage, new(1.0)}, Entry{now.Add(-time.Hour), "b", "y", usage, new(2.0)},
		Entry{now.AddDate(0, 0, -2), "b", "y", usage, new(4.0)})
	rows := []Row{
		{"2026-02-27", "b", "y", 1, 0, usage, 4},
		{"2026-02-28", "b", "y", 1, 0, usage, 2},
		{"2026-03-01", "a", "z", 1, 0, usage, 1},
		{"2026-03-01", "b", "x", 1, 0, usage, 0},
		{"2026-03-01", "b", "y", 2, 1, usage.Plus(usage), 0.5},
	}
	for days, want := range map[int][]Row{0: rows, 1: rows[2:], 2: rows[1:], math.MaxInt: rows} {
		if got, err := ledger.Sum(days); err != nil || !slices.Equal(got.Rows, want) || got.Skipped != 1 {
			t.Errorf("%d days: %+v, %v", days, got, err)
		}
	}
}
