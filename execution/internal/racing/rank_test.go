package racing

import (
	"slices"
	"strings"
	"testing"

	"coagent8/execution/delegate"
	"coagent8/execution/result"
	"coagent8/workspace/checks"
)

func passed(name string, fixRounds int) result.Entry {
	return result.Entry{Name: name, Outcome: result.Passed, FixRounds: fixRounds}
}

// raceOf reads runs such as "a b FAIL", which is the patch of a with the tests of b.
func raceOf(members []result.Entry, runs []string) *result.Race {
	race := &result.Race{Members: members}
	for _, run := range runs {
		words := strings.SplitN(run, " ", 3)
		status := map[string]checks.Status{"PASS": checks.Pass, "FAIL": checks.Fail, "NOT_RUN": checks.NotRun}[words[2]]
		race.Runs = append(race.Runs, result.CrossRun{Patch: words[0], Tests: words[1], Status: status})
	}
	return race
}

func TestTheWinnerDependsOnTheOrderOnlyAtTheLast(t *testing.T) {
	a, b, c := passed("a", 0), passed("b", 0), passed("c", 0)
	bent := result.Entry{Name: "a", Outcome: result.Passed, OriginalsFail: true}
	failed := result.Entry{Name: "a", Outcome: delegate.ChecksFailed}
	const first = "whoever is first"
	for name, story := range map[string]struct {
		members     []result.Entry
		runs        []string
		winner, why string
	}{
		"no pass":                    {[]result.Entry{failed, {Name: "b", Outcome: delegate.GaveUp}}, nil, "", ""},
		"one pass":                   {[]result.Entry{failed, passed("b", 2)}, nil, "b", "the only patch that passed"},
		"runs before fix rounds":     {[]result.Entry{a, passed("b", 2)}, []string{"a b FAIL", "b a PASS"}, "b", "passed 1 of 1 run with the others' tests, and a 0 of 1"},
		"fix rounds before the list": {[]result.Entry{passed("a", 1), b}, []string{"a b FAIL", "b a FAIL"}, "b", "fewer fix rounds"},
		"level":                      {[]result.Entry{a, b}, []string{"a b PASS", "b a PASS"}, first, "first in the list"},
		"no tests at all":            {[]result.Entry{a, b}, nil, first, "no test compared it"},
		"bent tests rank last":       {[]result.Entry{bent, passed("b", 2)}, []string{"a b PASS", "b a FAIL"}, "b", "original tests"},
		"a bent patch alone":         {[]result.Entry{bent, {Name: "b", Outcome: delegate.Failed}}, nil, "a", "the only patch that passed"},
		"no gain for lacking tests":  {[]result.Entry{passed("a", 1), b}, []string{"a b PASS"}, "b", "fewer fix rounds"},
		"no loss for lacking tests":  {[]result.Entry{a, passed("b", 1)}, []string{"a b PASS"}, "a", "fewer fix rounds"},
		"only the winner has tests":  {[]result.Entry{a, passed("b", 1)}, []string{"a b FAIL"}, "b", "a fails its tests"},
		"tests that their author fails": {
			[]result.Entry{a, passed("b", 1)}, []string{"a b FAIL", "b b FAIL"}, "a", "no test compared it",
		},
		"tests that their author passes": {
			[]result.Entry{a, passed("b", 1)}, []string{"a b FAIL", "b b PASS"}, "b", "a fails its tests",
		},
		"tests that were not run on all": {
			[]result.Entry{a, passed("b", 1), passed("c", 1)}, []string{"a c FAIL", "b c NOT_RUN"}, "a", "fewer fix rounds",
		},
		"three": {
			[]result.Entry{a, b, c}, []string{"a b FAIL", "a c FAIL", "b a PASS", "b c FAIL", "c a PASS", "c b PASS"}, "c", "passed 2 of 2 runs with the others' tests, and b 1 of 2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				race, want := raceOf(story.members, story.runs), strings.Replace(story.winner, first, story.members[0].Name, 1)
				if decide(race); race.Winner != want || !strings.Contains(race.Why, story.why) {
					t.Errorf("with %s first, %q won (%s); want %q (%s)", story.members[0].Name, race.Winner, race.Why, want, story.why)
				}
				slices.Reverse(story.members)
			}
		})
	}
}

func TestARaceWithNoWinnerHasTheNearestOutcome(t *testing.T) {
	for _, c := range [][3]result.Outcome{
		{delegate.Failed, delegate.Failed, delegate.Failed},
		{delegate.Failed, delegate.GaveUp, delegate.GaveUp},
		{delegate.ChecksFailed, delegate.ReviewBlocked, delegate.ReviewBlocked},
		{delegate.ReviewBlocked, delegate.BudgetSpent, delegate.BudgetSpent},
	} {
		if got := nearest([]result.Entry{{Outcome: c[0]}, {Outcome: c[1]}}); got != c[2] {
			t.Errorf("%s and %s gave %s, want %s", c[0], c[1], got, c[2])
		}
	}
}
