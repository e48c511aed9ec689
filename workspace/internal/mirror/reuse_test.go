package mirror_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"coagent8/fixtures/world"
	"coagent8/workspace/internal/mirror"
	"coagent8/workspace/internal/relocate"
	"coagent8/workspace/internal/stamp"
)

func TestAFolderIsListedAgainAfterAChangeOnEitherSide(t *testing.T) {
	succeeds := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	move, ledgerFile := relocate.Move{From: t.TempDir(), To: t.TempDir()}, filepath.Join(t.TempDir(), "ledger")
	theirs, ours := filepath.Join(move.From, "deps", "a"), filepath.Join(move.To, "deps", "a")
	succeeds(os.CopyFS(theirs, fstest.MapFS{"one": {Data: []byte("1")}, "two": {Data: []byte("2")}}))
	copies := func(want ...string) {
		t.Helper()
		ledger := stamp.Load(ledgerFile)
		_, err := mirror.Copy(t.Context(), []mirror.Entry{{Name: "deps"}}, mirror.Options{Move: move, Ledger: ledger})
		succeeds(err)
		succeeds(ledger.Save())
		got := world.Digest(t, ours)
		if delete(got, "."); !slices.Equal(slices.Sorted(maps.Keys(got)), want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	// Each change is hidden as well as a program can, and comes after the clock's next tick.
	changes := func(folder string, change error, before stamp.Stamp) {
		t.Helper()
		succeeds(change)
		world.Eventually(t, "a new change time", func() bool {
			succeeds(os.Chtimes(folder, time.Time{}, before.ModTime()))
			after, _ := stamp.Of(folder)
			return after != before
		})
	}
	copies("one", "two")
	before, _ := stamp.Of(ours)
	changes(ours, os.WriteFile(filepath.Join(ours, "planted"), nil, 0o600), before)
	copies("one", "two")
	before, _ = stamp.Of(theirs)
	changes(theirs, os.Remove(filepath.Join(theirs, "two")), before)
	copies("one")
}
