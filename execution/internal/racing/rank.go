package racing

import (
	"cmp"
	"fmt"
	"slices"

	"coagent8/execution/result"
	"coagent8/internal/text"
	"coagent8/workspace/checks"
)

// standing is what a passed patch is ranked by.
type standing struct {
	result.Entry
	passed, failed int
}

// compare counts failed runs, not passed ones. A patch has no run against its own tests, so
// counting passes would put one that brought no test ahead of one that did.
func compare(a, b standing) int {
	last := func(s standing) int {
		if s.OriginalsFail {
			return 1
		}
		return 0
	}
	return cmp.Or(last(a)-last(b), a.failed-b.failed, a.FixRounds-b.FixRounds)
}

// decide marks the runs that count, and names the winner if a patch has passed.
func decide(race *result.Race) {
	// Tests count for all or for none, and not if their own author fails them.
	for i, run := range race.Runs {
		race.Runs[i].Counted = !slices.ContainsFunc(race.Runs, func(other result.CrossRun) bool {
			return other.Tests == run.Tests && (other.Status == checks.NotRun || other.Patch == other.Tests && other.Status == checks.Fail)
		})
	}
	var field []standing
	for _, entry := range race.Members {
		if entry.Outcome == result.Passed {
			field = append(field, standingOf(entry, race.Runs))
		}
	}
	if len(field) == 0 {
		return
	}
	slices.SortStableFunc(field, compare)
	race.Winner, race.Why = field[0].Name, why(field, race.Runs)
}

func standingOf(entry result.Entry, runs []result.CrossRun) standing {
	s := standing{Entry: entry}
	for _, run := range runs {
		switch {
		case !run.Counted || run.Patch != entry.Name || run.Tests == entry.Name:
		case run.Status == checks.Pass:
			s.passed++
		default:
			s.failed++
		}
	}
	return s
}

// why names what put the first ahead of the second.
func why(field []standing, runs []result.CrossRun) string {
	if len(field) == 1 {
		return "the only patch that passed"
	}
	first, second := field[0], field[1]
	level := "level with " + second.Name + " on the others' tests"
	if !slices.ContainsFunc(runs, func(run result.CrossRun) bool { return run.Counted }) {
		level = "no test compared it with " + second.Name
	}
	switch {
	case first.OriginalsFail != second.OriginalsFail:
		return "the only passed patch that does not fail the original tests"
	case first.failed != second.failed && first.passed+first.failed == 0:
		return second.Name + " fails its tests"
	case first.failed != second.failed:
		return fmt.Sprintf("passed %d of %s with the others' tests, and %s %d of %d",
			first.passed, text.Count(first.passed+first.failed, "run"), second.Name, second.passed, second.passed+second.failed)
	case first.FixRounds != second.FixRounds:
		return level + "; needed fewer fix rounds"
	}
	return level + "; as many fix rounds; first in the list"
}
