package jobs

import (
	"slices"
	"testing"

	"coagent8/execution/result"
	"coagent8/sessions"
)

func TestAWatchShowsTheProversOfItsOwnRound(t *testing.T) {
	m := NewManager(sessions.NewStore(sessions.Options{Folder: t.TempDir()}))
	start := func() *Job {
		job, err := m.Begin(t.Context(), Spec{Workspace: "w", Handle: sessions.NewHandle(), Request: "asked", Cancel: func() {}})
		if err != nil {
			t.Fatal(err)
		}
		return job
	}
	earlier := start()
	earlier.End(&result.Result{Answer: "Old."})
	review, prover := start(), start()
	prover.End(&result.Result{Answer: "Proved.", Evidence: result.Evidence{Outcome: result.Passed}})
	review.Record.Provers = []sessions.Member{{Name: "old", Handle: earlier.Record.Handle, Run: 1}, {Name: "new", Handle: prover.Record.Handle, Run: 1}}
	if err := review.Save(); err != nil {
		t.Fatal(err)
	}
	var got []string
	err := m.Watch(t.Context(), "w", review.Record.Handle, func(events []Event) {
		if got == nil {
			review.End(new(result.Result))
		}
		for _, event := range events {
			got = append(got, event.Member+"|"+event.Type+"|"+event.Text)
		}
	})
	want := []string{"|begin|asked", "prover new|begin|asked", "prover new|text|Proved.", "prover new|end|passed"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
