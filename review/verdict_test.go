package review

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"coagent8/workspace"
	"coagent8/workspace/checks"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%.4000s", what, diff)
	}
}

func approval(findings ...Finding) *Assessment {
	return &Assessment{Coverage: "COMPLETE", Verdict: Ready, Summary: "Sound.", Findings: findings}
}

func changeOf(files ...workspace.File) workspace.Change { return workspace.Change{Files: files} }

func edited(path, patch string) workspace.File {
	return workspace.File{Path: path, Status: workspace.Modified, Patch: patch}
}

func leftOut(path, why string) workspace.File {
	return workspace.File{Path: path, Status: workspace.Added, Omitted: why}
}

// causes maps each reason to a way of bringing it about.
func causes() map[string]func(*Evidence) {
	opinion := func(o Opinion) func(*Evidence) {
		return func(e *Evidence) { e.Opinions = append(e.Opinions, o) }
	}
	check := func(command string, status checks.Status) func(*Evidence) {
		return func(e *Evidence) { e.Checks = append(e.Checks, checks.Result{Command: command, Status: status}) }
	}
	return map[string]func(*Evidence){
		"1 P1 finding":                                     opinion(Opinion{Name: "a", Assessment: approval(Finding{Severity: "P1", Unplaced: true})}),
		"1 P2 finding":                                     opinion(Opinion{Name: "b", Assessment: approval(Finding{Severity: "P3"}, Finding{Severity: "P2"})}),
		"c gave no valid answer: TIMEOUT":                  opinion(Opinion{Name: "c", Fault: "TIMEOUT"}),
		"d reported partial coverage":                      opinion(Opinion{Name: "d", Assessment: &Assessment{Coverage: "PARTIAL", Verdict: Ready}}),
		"e said BLOCKED":                                   opinion(Opinion{Name: "e", Assessment: &Assessment{Coverage: "COMPLETE", Verdict: Blocked}}),
		"check failed: test":                               check("test", checks.Fail),
		"check not run: lint":                              check("lint", checks.NotRun),
		"check not run: odd":                               check("odd", ""),
		"changed during the review: M a":                   func(e *Evidence) { e.Drift = []string{"M a"} },
		"the snapshot could not be compared again: no Git": func(e *Evidence) { e.Unverified = "no Git" },
		"partial coverage, not read: dump [large]": func(e *Evidence) {
			e.Change.Unread = []workspace.Gap{{Path: "dump", Reason: "large"}}
		},
		"no file that a reviewer can read": func(e *Evidence) { e.Change.Files = []workspace.File{leftOut("a.png", "binary")} },
	}
}

// harmless is evidence of any shape in which nothing blocks.
func harmless(random *rand.Rand) Evidence {
	evidence := Evidence{Change: changeOf(edited("a.go", "+a\n"))}
	for i := range 1 + random.IntN(3) {
		polish := slices.Repeat([]Finding{{Severity: "P3", Line: i}}, random.IntN(3))
		evidence.Opinions = append(evidence.Opinions, Opinion{Name: fmt.Sprint("part ", i), Assessment: approval(polish...)})
	}
	evidence.Checks = slices.Repeat([]checks.Result{{Command: "build", Status: checks.Pass}}, random.IntN(3))
	evidence.Change.Files = append(evidence.Change.Files, slices.Repeat([]workspace.File{leftOut(".env", "secret")}, random.IntN(2))...)
	return evidence
}

func shuffle[T any](random *rand.Rand, list []T) {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

func TestEveryCombinationOfCausesBlocksAndIsListed(t *testing.T) {
	random, bringAbout := rand.New(rand.NewPCG(5, 8)), causes()
	var reasons []string
	for reason := range bringAbout {
		reasons = append(reasons, reason)
	}
	slices.Sort(reasons)
	for round := range 4 << len(reasons) {
		evidence, verdict := harmless(random), Ready
		var want []string
		for bit, reason := range reasons {
			if round>>bit&1 == 1 {
				bringAbout[reason](&evidence)
				want, verdict = append(want, reason), Blocked
			}
		}
		shuffle(random, evidence.Opinions)
		shuffle(random, evidence.Checks)
		got := Decide(evidence)
		if slices.Sort(got.Reasons); got.Verdict != verdict || !slices.Equal(got.Reasons, want) {
			t.Fatalf("round %d: %s %q, want %s %q", round, got.Verdict, got.Reasons, verdict, want)
		}
	}
}

func TestDecisions(t *testing.T) {
	code, approved := changeOf(edited("a.go", "+a\n")), []Opinion{{Assessment: approval()}}
	passed := []checks.Result{{Command: "test", Status: checks.Pass}}
	for name, c := range map[string]struct {
		evidence Evidence
		want     Decision
	}{
		"no evidence": {Evidence{}, Decision{Verdict: Blocked, Reasons: []string{"nothing to review"}}},
		"no reviewer": {Evidence{Change: code, Checks: passed}, Decision{Verdict: Blocked, Reasons: []string{"no reviewer answered"}}},
		"approval of nothing": {
			Evidence{Opinions: approved, Checks: passed}, Decision{Verdict: Blocked, Reasons: []string{"nothing to review"}},
		},
		"all is well": {Evidence{Change: code, Opinions: approved, Checks: passed}, Decision{Verdict: Ready}},
		"no checks, and an omission": {
			Evidence{Change: changeOf(code.Files[0], leftOut("a.png", "binary")), Opinions: approved},
			Decision{Verdict: Ready, Notes: []string{"no checks configured", "not reviewed: a.png [binary]"}},
		},
		"one answer with several causes": {
			Evidence{Change: code, Opinions: []Opinion{{Assessment: &Assessment{
				Coverage: "PARTIAL", Verdict: Blocked, Findings: []Finding{{Severity: "P2", Line: 1}, {Severity: "P1"}, {Severity: "P2", Line: 2}},
			}}}},
			Decision{Verdict: Blocked, Reasons: []string{"1 P1 finding", "2 P2 findings", "the reviewer reported partial coverage"}},
		},
		"BLOCKED over polish": {
			Evidence{Change: code, Opinions: []Opinion{{Assessment: &Assessment{Coverage: "COMPLETE", Verdict: Blocked, Findings: []Finding{{Severity: "P3"}}}}}},
			Decision{Verdict: Blocked, Reasons: []string{"the reviewer said BLOCKED"}},
		},
		// A stored answer is read back without validation.
		"an unknown severity": {
			Evidence{Change: code, Opinions: []Opinion{{Assessment: &Assessment{Coverage: "COMPLETE", Verdict: Blocked, Findings: []Finding{{Severity: "P0"}}}}}},
			Decision{Verdict: Blocked, Reasons: []string{"1 P0 finding"}},
		},
	} {
		t.Run(name, func(t *testing.T) { equal(t, "decision", Decide(c.evidence), c.want) })
	}
}

func TestWholeNeedsEveryPart(t *testing.T) {
	good, partial := Opinion{Assessment: approval(Finding{Severity: "P1"})}, Opinion{Assessment: &Assessment{Coverage: "PARTIAL"}}
	got := []bool{Whole(nil), Whole([]Opinion{good, good}), Whole([]Opinion{good, partial}), Whole([]Opinion{good, {Fault: "TIMEOUT"}})}
	equal(t, "whole", got, []bool{false, true, false, false})
}
