package racing

import (
	"cmp"
	"slices"
	"strings"

	"coagent8/execution/delegate"
	"coagent8/execution/result"
	"coagent8/workspace/checks"
)

func (f *flow) entries() (entries []result.Entry) {
	for i, member := range f.panel.Members {
		own := member.Result
		entry := result.Entry{
			Name: member.Name, Outcome: cmp.Or(own.Outcome, delegate.Failed), Reasons: own.Reasons,
			FixRounds: f.delegations[i].Last().FixRounds, Changed: append([]string{}, own.Changed...),
			OriginalsFail: own.OriginalsFailed(),
		}
		switch {
		case own.Outcome == "" && own.Error != nil:
			entry.Reasons = []string{string(own.Error.Code)}
		case own.Outcome == result.Passed && own.State != result.Ready:
			entry.Outcome, entry.Reasons = delegate.Failed, []string{"its session could not be saved"}
		}
		entries = append(entries, entry)
	}
	return entries
}

// report gives the race the winner's evidence.
func (f *flow) report(outcome *result.Result, race *result.Race) {
	for i, warning := range outcome.Warnings {
		outcome.Warnings[i] = f.attribute(warning)
	}
	if winner := f.member(race.Winner); winner != nil {
		outcome.Evidence, outcome.Notices = winner.Result.Evidence, slices.Clone(winner.Result.Notices)
	} else {
		outcome.Conclude(nearest(race.Members), []string{"no member's patch passed"}, nil)
		outcome.Checks, outcome.Changed = []checks.Result{}, []string{}
	}
	outcome.Race, outcome.Applied = race, new(false)
	for _, run := range race.Runs {
		switch {
		case run.Status == checks.NotRun:
			outcome.Warn("The tests of " + run.Tests + " could not be run on every patch, so the winner was picked without them. " + run.Note)
		case run.Status == checks.Fail && run.Patch == run.Tests:
			outcome.Notice("The tests of %s do not count: its own patch fails them without its changes to the files that define the checks.", run.Tests)
		case run.Status == checks.Fail && run.Counted && run.Patch == race.Winner:
			outcome.Warn("The winner fails the tests of " + run.Tests + ". Read that failure before you rely on the patch.")
		}
	}
}

// attribute says whose a warning is, unless it is the race's own, or that of all who ran.
func (f *flow) attribute(warning string) string {
	var names []string
	all := true
	for _, member := range f.panel.Members {
		if slices.Contains(member.Result.Warnings, warning) {
			names = append(names, member.Name)
		} else if member.Fault == nil {
			all = false
		}
	}
	if all || len(names) == 0 {
		return warning
	}
	return strings.Join(names, ", ") + ": " + warning
}

// nearest is the outcome of a race with no winner: a spent budget, else the outcome that came closest to a pass.
func nearest(entries []result.Entry) result.Outcome {
	for _, outcome := range []result.Outcome{
		delegate.BudgetSpent, delegate.ReviewBlocked, delegate.ChecksFailed, delegate.Stalled, delegate.OutOfScope, delegate.GaveUp, delegate.NoChanges,
	} {
		if slices.ContainsFunc(entries, func(entry result.Entry) bool { return entry.Outcome == outcome }) {
			return outcome
		}
	}
	return delegate.Failed
}
