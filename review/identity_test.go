package review

import (
	"slices"
	"testing"
)

var sourceLines = []string{"", "return err", "x := 1", "  return   err", "y := 2"}

func identified(known []Finding, findings ...Finding) []Opinion {
	return Identify([]Opinion{{Assessment: &Assessment{Coverage: "COMPLETE", Verdict: Blocked, Findings: findings}}}, known,
		func(f Finding) string { return sourceLines[f.Line] })
}

func claimOf(severity, file string, line int, problem string) Finding {
	return Finding{Severity: severity, File: file, Line: line, Problem: problem}
}

func TestWhichLaterFindingsKeepADismissal(t *testing.T) {
	accepted := identified(nil, claimOf("P2", "a.go", 1, "It fails if n < 0."))[0].Assessment.Findings[0]
	accepted.Dismissed = "known"
	cite := "[" + accepted.ID + "] "
	for name, c := range map[string]struct {
		later Finding
		keeps bool
	}{
		"its words":                  {claimOf("P2", "a.go", 1, "it fails  if `n` < 0"), true},
		"moved and indented":         {claimOf("P2", "a.go", 3, accepted.Problem), true},
		"cited":                      {claimOf("P2", "a.go", 3, cite+"Negative input."), true},
		"milder":                     {claimOf("P3", "a.go", 1, accepted.Problem), true},
		"graver":                     {claimOf("P1", "a.go", 1, accepted.Problem), false},
		"cited and graver":           {claimOf("P1", "a.go", 1, cite+"Worse."), false},
		"cited on another line":      {claimOf("P2", "a.go", 2, cite+accepted.Problem), false},
		"cited in another file":      {claimOf("P2", "b.go", 1, cite+accepted.Problem), false},
		"another problem":            {claimOf("P2", "a.go", 1, "It leaks."), false},
		"another operator":           {claimOf("P2", "a.go", 1, "It fails if n > 0."), false},
		"only mentioned in contrast": {claimOf("P2", "a.go", 1, "Unlike "+cite+"it leaks."), false},
	} {
		got := identified([]Finding{accepted}, c.later)[0].Assessment.Findings[0]
		equal(t, name, []bool{got.ID == accepted.ID, got.Dismissed != "", len(got.ID) == 8}, []bool{c.keeps, c.keeps, true})
	}

	twice := identified([]Finding{accepted}, claimOf("P2", "a.go", 3, accepted.Problem), claimOf("P2", "a.go", 1, accepted.Problem))
	both := twice[0].Assessment.Findings
	equal(t, "the same fault on a second line", []bool{both[0].Blocks(), both[1].Blocks(), both[0].ID == both[1].ID}, []bool{true, false, false})

	again := Identify(twice, nil, func(f Finding) string { return sourceLines[f.Line] })[0].Assessment.Findings
	equal(t, "ids of a stored answer", []string{again[0].ID, again[1].ID}, []string{both[0].ID, both[1].ID})
	equal(t, "once the dismissal is undone", []bool{again[1].Blocks(), both[1].Blocks()}, []bool{true, false})
}

func TestADismissalLiftsOnlyWhatItsFindingCaused(t *testing.T) {
	grave, polish, other := claimOf("P1", "a.go", 1, "It fails."), claimOf("P3", "a.go", 1, "It is ugly."), claimOf("P2", "a.go", 1, "It leaks.")
	grave.Dismissed, polish.Dismissed = "known", "known"
	blocked := func(member string, findings ...Finding) Opinion {
		return Opinion{Member: member, Assessment: &Assessment{Coverage: "COMPLETE", Verdict: Blocked, Findings: findings}}
	}
	for name, c := range map[string]struct {
		opinions []Opinion
		causes   []string
	}{
		"all are dismissed":        {[]Opinion{blocked("", grave)}, nil},
		"one is not":               {[]Opinion{blocked("", grave, other)}, []string{"1 P2 finding"}},
		"it gave no blocking one":  {[]Opinion{blocked("", polish)}, []string{"the reviewer said BLOCKED"}},
		"another member's, nearby": {[]Opinion{blocked("a", grave), blocked("b", other)}, []string{"1 P2 finding"}},
	} {
		equal(t, name, opinionCauses(c.opinions), c.causes)
		equal(t, name, DismissalNotes(c.opinions), []string{"1 finding dismissed"})
	}
}

func TestAFollowUpSortsItsFindings(t *testing.T) {
	earlier := Merge(identified(nil, claimOf("P2", "a.go", 1, "It fails."), claimOf("P2", "a.go", 2, "It leaks.")))
	later := identified(earlier, claimOf("P2", "a.go", 3, "It fails."), claimOf("P2", "a.go", 4, "It races."))
	equal(t, "progress", Compare(earlier, later), &Progress{
		New: []string{Merge(later)[1].ID}, Remaining: []string{earlier[0].ID}, Resolved: earlier[1:],
	})
	equal(t, "resolved by a round with a gap", Compare(earlier, append(slices.Clone(later), Opinion{Fault: "TIMEOUT"})).Resolved, nil)
}

func TestAReproducedSuspicionGoesOnBlocking(t *testing.T) {
	suspected := claimOf("P2", "a.go", 1, "It may fail.")
	suspected.Suspicion = true
	earlier := Merge(identified(nil, suspected))
	equal(t, "only suspected", Merge(identified(earlier, suspected))[0].Blocks(), false)
	earlier[0].Proof.Label = Reproduced
	equal(t, "reproduced before", Merge(identified(earlier, suspected))[0].Blocks(), true)
}
