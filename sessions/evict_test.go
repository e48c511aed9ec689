package sessions

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestSessionsLastSevenDays(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	young, old := idle(t, aged(t, store, 7*day-time.Minute, 1)), idle(t, aged(t, store, 7*day+time.Minute, 1))
	running := aged(t, store, 30*day, 1)
	interrupted := aged(t, store, 30*day, 1)
	must(t, interrupted.BeginRun("", "", func() {}).Close())
	idle(t, interrupted)
	corrupt, newer := idle(t, aged(t, store, 0, 1)), idle(t, aged(t, store, 0, 1))
	for session, content := range map[Session]string{corrupt: "{", newer: `{"format":2}`} {
		must(t, os.WriteFile(session.file(recordFile), []byte(content), 0o600))
		backdate(t, session.file(recordFile), 30*day)
	}

	store.Sweep(t.Context())
	for name, kept := range map[string]Session{"young": young, "running": running.Session, "just interrupted": interrupted.Session, "newer": newer} {
		if !exists(kept.file(recordFile)) || !exists(kept.file(historyFile)) {
			t.Errorf("the %s session was evicted", name)
		}
	}
	if exists(old.folder) || exists(corrupt.folder) {
		t.Error("an expired session is still there")
	}
}

func TestFolderWithoutARecordGoesOnlyWhenAbandoned(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	fresh, abandoned := store.at(store.shelf("a"), NewHandle()), store.at(store.shelf("b"), NewHandle())
	foreign := filepath.Join(store.shelf("a"), "notes")
	for _, folder := range []string{fresh.folder, abandoned.folder, foreign} {
		must(t, os.MkdirAll(folder, 0o700))
	}
	backdate(t, abandoned.folder, day)
	backdate(t, foreign, 30*day)
	store.Sweep(t.Context())
	if !exists(fresh.folder) || !exists(foreign) || exists(store.shelf("b")) {
		t.Errorf("fresh: %v, foreign: %v, abandoned: %v", exists(fresh.folder), exists(foreign), exists(store.shelf("b")))
	}
}

func TestOldestIdleHistoriesGoFirst(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	all := []Session{aged(t, store, 6*day, 10<<20).Session}
	for hours := 11; hours > 0; hours-- {
		all = append(all, idle(t, aged(t, store, time.Duration(hours)*time.Hour, 10<<20)))
	}
	store.Sweep(t.Context())
	for i, session := range all {
		// Of 120 MiB, 90 stay, which leaves room until the next sweep.
		if want := i == 0 || i > 3; exists(session.file(historyFile)) != want {
			t.Errorf("history %d: want kept=%v", i, want)
		}
		_, err := session.View()
		must(t, err)
	}
}

func TestHistoriesStayUnder100MiBBetweenHourlySweeps(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	for range 9 {
		idle(t, aged(t, store, day, 10<<20))
	}
	store.Sweep(t.Context())
	for turn := range 6 {
		lease := leased(t, store)
		must(t, lease.appendHistory(filler(2<<20)))
		idle(t, lease)
		store.Sweep(t.Context())
		var total int64
		for _, session := range store.all() {
			if info, err := os.Stat(session.file(historyFile)); err == nil {
				total += info.Size()
			}
		}
		if total > 100<<20 || total < 80<<20 {
			t.Fatalf("%d bytes of history after turn %d", total, turn)
		}
	}
}

// filler is history that needs no cleaning, which is slow under the race detector.
func filler(size int) []Event {
	var events []Event
	for _, piece := range pieces(strings.Repeat("x", size)) {
		events = append(events, Event{Kind: Answer, Text: piece})
	}
	return events
}

func TestSweepIsHourlyAndRepeatedIfCutShort(t *testing.T) {
	t.Parallel()
	store := newStore(t)
	store.Sweep(t.Context())
	old := idle(t, aged(t, store, 8*day, 1))
	if store.Sweep(t.Context()); !exists(old.folder) {
		t.Fatal("two sweeps ran in one hour")
	}
	backdate(t, filepath.Join(store.folder, sweptFile), 61*time.Minute)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if store.Sweep(ended); !exists(old.folder) {
		t.Fatal("a cancelled sweep went on")
	}
	if store.Sweep(t.Context()); !exists(old.folder) {
		t.Fatal("the very next turn paid for another sweep")
	}
	mark, err := os.Stat(filepath.Join(store.folder, sweptFile))
	if err != nil {
		t.Fatal(err)
	}
	backdate(t, filepath.Join(store.folder, sweptFile), time.Since(mark.ModTime())+sweepRetry+time.Second)
	if store.Sweep(t.Context()); exists(old.folder) {
		t.Fatal("the sweep was not repeated")
	}
}
