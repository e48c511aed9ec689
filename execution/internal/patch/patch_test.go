package patch

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/checking"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

type event func(*State)

func worked(tree, gaps string) event {
	return func(s *State) { s.BeginTurn(); s.Answered(); s.Recorded(tree, gaps) }
}

func judged(outcome result.Outcome) event { return func(s *State) { s.Judged(outcome, "") } }

func rebased(onto, merged string, conflicts ...string) event {
	return func(s *State) { s.Rebased(Origin{Tree: onto}, merged, conflicts) }
}

func agreed(terms Terms) event { return func(s *State) { s.Agree(terms) } }

func passed(s *State) { worked("B", "")(s); s.Judged(delegate.Passed, "") }

func applied(s *State) { s.Applied("before") }

func lost(s *State) { s.Lost("gone") }

// after starts from the tree A, and goes through the stored form after each event.
func after(t *testing.T, events ...event) (State, sessions.Record) {
	t.Helper()
	state, record := New(""), sessions.Record{Handle: "H", Used: time.Now()}
	for _, happen := range append([]event{func(s *State) { s.Start(Origin{Tree: "A"}) }}, events...) {
		happen(&state)
		state.StoreIn(&record)
		var err error
		if state, err = Of(record); err != nil {
			t.Fatal(err)
		}
	}
	return state, record
}

func describe(s State) string {
	words := []string{s.Base() + ".." + s.Tree()}
	for word, holds := range map[string]bool{
		"unapplied": s.Unapplied(), "unrecorded": s.Unrecorded(), "passed": s.Passed(), "applied": s.IsApplied(), "ever": s.EverApplied(), "renewed": s.Renewed(),
		"conflicts=" + strings.Join(s.Conflicts(), ","): len(s.Conflicts()) > 0, "pending=" + strings.Join(s.Pending(), ","): len(s.Pending()) > 0,
	} {
		if holds {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func TestTransitions(t *testing.T) {
	begun, undone := (*State).BeginTurn, (*State).Undone
	commands := func(c checking.Commands) event { return agreed(Terms{Commands: c}) }
	for name, c := range map[string]struct {
		events []event
		want   string
	}{
		"new":                      {nil, "A..A renewed"},
		"a turn may hold work":     {[]event{begun}, "A..A renewed unapplied unrecorded"},
		"an idle turn":             {[]event{worked("A", ""), judged(delegate.NoChanges)}, "A..A"},
		"not judged":               {[]event{worked("B", "")}, "A..B unapplied"},
		"passed":                   {[]event{passed}, "A..B passed unapplied"},
		"a turn suspends a pass":   {[]event{passed, begun}, "A..B unapplied unrecorded"},
		"an idle one leaves it":    {[]event{passed, worked("B", ""), judged(delegate.NoChanges)}, "A..B passed unapplied"},
		"an edit ends it":          {[]event{passed, worked("C", "")}, "A..C unapplied"},
		"a gap ends it":            {[]event{passed, worked("B", "link")}, "A..B unapplied unrecorded"},
		"a failure ends it":        {[]event{passed, judged(delegate.Failed)}, "A..B unapplied"},
		"doubt ends it":            {[]event{passed, (*State).Doubted}, "A..B unapplied"},
		"emptied and made again":   {[]event{passed, worked("A", ""), judged(delegate.NoChanges), worked("B", "")}, "A..B unapplied"},
		"lost":                     {[]event{passed, begun, lost}, "A..B unapplied unrecorded"},
		"lost and read again":      {[]event{passed, begun, lost, worked("B", "")}, "A..B unapplied"},
		"the same terms":           {[]event{passed, commands(checking.Commands{Typed: []string{"x"}})}, "A..B passed unapplied"},
		"other checks":             {[]event{passed, commands(checking.Commands{Checks: []string{"x"}})}, "A..B unapplied"},
		"another prepare":          {[]event{passed, commands(checking.Commands{Prepare: "x"})}, "A..B unapplied"},
		"another folder":           {[]event{passed, commands(checking.Commands{Folder: "x"})}, "A..B unapplied"},
		"another scope":            {[]event{passed, agreed(Terms{Scope: delegate.Scope{"x"}})}, "A..B unapplied"},
		"another reviewer":         {[]event{passed, agreed(Terms{Reviewer: "x"})}, "A..B unapplied"},
		"applied":                  {[]event{passed, applied}, "B..B applied ever"},
		"undone":                   {[]event{passed, applied, undone}, "A..B passed unapplied"},
		"forced and undone":        {[]event{worked("B", ""), applied, undone}, "A..B unapplied"},
		"a further round":          {[]event{passed, applied, worked("C", "")}, "B..C ever unapplied"},
		"which cannot be undone":   {[]event{passed, applied, worked("C", ""), undone}, "B..C ever unapplied"},
		"rebased":                  {[]event{passed, rebased("X", "B")}, "X..B renewed unapplied"},
		"rebased after an apply":   {[]event{passed, applied, rebased("X", "X")}, "X..X renewed"},
		"conflicts add up":         {[]event{passed, rebased("X", "Y", "b"), rebased("V", "W", "a", "b")}, "V..W conflicts=a,b pending=a,b renewed unapplied"},
		"the worker has seen them": {[]event{passed, rebased("X", "Y", "a"), worked("Z", "")}, "X..Z conflicts=a unapplied"},
		"and left markers": {
			[]event{passed, rebased("X", "Y", "a"), worked("Z", ""), func(s *State) { s.StillMarked([]string{"b"}) }}, "X..Z conflicts=a pending=b unapplied",
		},
		"a pass ends them":       {[]event{rebased("X", "Y", "a"), passed}, "X..B passed unapplied"},
		"so does an empty patch": {[]event{rebased("X", "Y", "a"), rebased("V", "V")}, "V..V renewed"},
	} {
		t.Run(name, func(t *testing.T) {
			state, record := after(t, c.events...)
			if got := describe(state); got != c.want || record.Unapplied != state.Unapplied() {
				t.Errorf("got %q, want %q; the record says unapplied=%v", got, c.want, record.Unapplied)
			}
		})
	}
}

func TestARecordWithNoPatchIsRefused(t *testing.T) {
	for _, content := range []string{"", "{}", "[]", `{"tree":"B"}`} {
		if _, err := Of(sessions.Record{Patch: []byte(content)}); !contract.HasCode(err, contract.SessionInvalid) {
			t.Errorf("%q gave %v", content, err)
		}
	}
}

func TestTasksAreRedactedAndBounded(t *testing.T) {
	const key = "sk-ant-api03-made-up-for-tests-0000000000"
	var state State
	if state.AddTask("Use " + key); strings.Contains(state.Tasks()[0], key) {
		t.Errorf("the key is kept: %q", state.Tasks())
	}
	long := strings.Repeat("a b ", MaxTasks/4-1)
	state.AddTask(long)
	state.AddTask("Last")
	if !slices.Equal(state.Tasks(), []string{long, "Last"}) {
		t.Errorf("got %.20q", state.Tasks())
	}
}

func TestAdvice(t *testing.T) {
	for name, c := range map[string]struct {
		events []event
		ended  string
		want   string
	}{
		"passed":      {[]event{passed}, "", "or with `coagent8 apply H`."},
		"not passed":  {[]event{worked("B", "")}, "", "reviewed again). Only the user can apply it, with `coagent8 apply --force H`."},
		"closed":      {[]event{worked("B", "")}, "closed", "`coagent8 diff H`. Only the user can apply it, with `coagent8 apply --force H`."},
		"conflict":    {[]event{passed, rebased("X", "Y", "a")}, "", "delegate with this handle and no task."},
		"applied":     {[]event{passed, applied}, "", AppliedNotice},
		"a new round": {[]event{passed, applied, worked("C", ""), judged(delegate.Passed)}, "", "or with `coagent8 apply H`."},
	} {
		t.Run(name, func(t *testing.T) {
			_, record := after(t, c.events...)
			record.Ended = c.ended
			outcome := &result.Result{Notices: []string{"Your files are untouched. See the patch of the first release."}}
			outcome.Changed = []string{"M a"}
			Advise(outcome, record)
			if len(outcome.Notices) != 1 || !strings.HasSuffix(outcome.Notices[0], c.want) || *outcome.Applied != (c.want == AppliedNotice) {
				t.Errorf("got %q and applied=%v, want %q", outcome.Notices, *outcome.Applied, c.want)
			}
		})
	}
}

func TestAnInterruptedRunHasFailed(t *testing.T) {
	_, record := after(t, (*State).BeginTurn)
	outcome := result.Failure(contract.Errorf(contract.Aborted, "Interrupted."))
	Advise(outcome, record)
	if diff := cmp.Diff([]string{"failed", "ABORTED"}, append([]string{string(outcome.Outcome)}, outcome.Reasons...)); diff != "" {
		t.Error(diff)
	}
}
