package jobs_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/sessions"
)

// BenchmarkBookkeeping times all that a turn does to the store, with 10 and with
// 10,000 stored sessions. The two take turns, so that they share the disk's mood.
// A turn should cost at most 10 ms, and the ratio should be about 1.
func BenchmarkBookkeeping(b *testing.B) {
	few, many := newBooks(b, 10), newBooks(b, 10_000)
	for b.Loop() {
		few.turn(b)
		many.turn(b)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(few.median(), "ms/turn-of-10")
	b.ReportMetric(many.median(), "ms/turn-of-10000")
	b.ReportMetric(many.median()/few.median(), "ratio")
	b.ReportMetric(many.fullSweep.Seconds()*1000, "ms/hourly-sweep-of-10000")
}

type books struct {
	folder    string
	store     *sessions.Store
	manager   *jobs.Manager
	fullSweep time.Duration
	turns     []time.Duration
}

const benchmarkWorkspace = "/projects/busy"

func newBooks(b *testing.B, stored int) *books {
	k := &books{folder: b.TempDir()}
	k.store = sessions.NewStore(sessions.Options{Folder: k.folder})
	k.manager = jobs.NewManager(k.store)
	for range stored {
		lease, err := k.store.Create(sessions.Record{Handle: sessions.NewHandle(), Workspace: benchmarkWorkspace})
		if err != nil {
			b.Fatal(err)
		}
		if err := errors.Join(lease.Note(sessions.Request, "q"), lease.Release()); err != nil {
			b.Fatal(err)
		}
	}
	began := time.Now()
	k.store.Sweep(b.Context())
	k.fullSweep = time.Since(began)
	return k
}

func (k *books) turn(b *testing.B) {
	prose := strings.Repeat("Use jitter, and cap the delay. ", 64)
	outcome := &result.Result{Answer: prose}
	began := time.Now()
	job, err := k.manager.Begin(b.Context(), jobs.Spec{Handle: sessions.NewHandle(), Workspace: benchmarkWorkspace, Kind: "consult", Request: prose, Backend: "codex", Cancel: func() {}})
	if err != nil {
		b.Fatal(err)
	}
	job.Record.Conversation = "thread"
	job.End(outcome)
	k.store.Sweep(b.Context())
	k.turns = append(k.turns, time.Since(began))

	// Removing the session keeps the store at its size.
	folders, _ := filepath.Glob(filepath.Join(k.folder, "*"))
	for _, shelf := range folders {
		_ = os.RemoveAll(filepath.Join(shelf, outcome.Handle))
	}
	if _, err := k.store.Open(benchmarkWorkspace, outcome.Handle); err == nil || outcome.State != result.Ready || len(outcome.Warnings) > 0 {
		b.Fatalf("the turn was not saved and then removed: %s, %q", outcome.State, outcome.Warnings)
	}
}

func (k *books) median() float64 {
	slices.Sort(k.turns)
	return k.turns[len(k.turns)/2].Seconds() * 1000
}
