package models

import (
	"errors"
	"os"
	"testing"
	"time"

	"coagent8/internal/contract"
)

func TestFurtherUsageIsNoFurtherTurn(t *testing.T) {
	t.Parallel()
	ledger, at := NewLedger(t.TempDir()), time.Now()
	ledger.now = func() time.Time { return at }
	const released = `{"format":1,"at":"2026-01-01T00:00:00Z","backend":"codex","model":"m","usage":{"output_tokens":1},"cost_usd":1}` + "\n"
	entry := Entry{Backend: "codex", Model: "m", Usage: contract.Usage{Output: 2}, CostUSD: new(2.0)}
	if err := errors.Join(os.WriteFile(ledger.path(ledgerDay(at)), []byte(released), 0o600), ledger.Add(entry), ledger.AddMore(entry)); err != nil {
		t.Fatal(err)
	}
	want := Row{Day: ledgerDay(at), Backend: "codex", Model: "m", Turns: 2, Usage: contract.Usage{Output: 5}, CostUSD: 5}
	if got, err := ledger.Sum(1); err != nil || len(got.Rows) != 1 || got.Rows[0] != want {
		t.Errorf("got %+v, %v", got, err)
	}
	if spent, err := ledger.SpentToday(); spent != 5 || err != nil {
		t.Errorf("got %v, %v", spent, err)
	}
}

func TestALogThatCannotBeOpenedIsNotWritable(t *testing.T) {
	t.Parallel()
	ledger, at := NewLedger(t.TempDir()), time.Now()
	ledger.now = func() time.Time { return at }
	if err := os.Mkdir(ledger.path(ledgerDay(at)), 0o700); err != nil || ledger.CheckWritable() == nil {
		t.Errorf("the check passed (%v)", err)
	}
}
