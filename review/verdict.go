package review

import (
	"cmp"
	"maps"
	"slices"

	"coagent8/internal/text"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// The verdicts.
const (
	Ready   = "READY"
	Blocked = "BLOCKED"
)

// NoChecks is the note that qualifies a READY which no check supports.
const NoChecks = "no checks configured"

// Opinion is what one reviewer made of one part.
type Opinion struct {
	// Name tells it from the others, as in "part 2". It is empty if there are none.
	Name string `json:"name,omitempty"`
	// Member names the reviewer, in a panel.
	Member string `json:"member,omitempty"`
	// Assessment is nil if there is no valid answer. Fault then says why.
	Assessment *Assessment `json:"assessment"`
	Fault      string      `json:"fault,omitempty"`
}

// Whole reports whether every part has a valid answer that covers it.
func Whole(opinions []Opinion) bool {
	return len(opinions) > 0 && !slices.ContainsFunc(opinions, func(o Opinion) bool { return o.Assessment == nil || !o.Assessment.Complete() })
}

// Evidence is all that a verdict rests on.
type Evidence struct {
	Change   workspace.Change
	Opinions []Opinion
	Checks   []checks.Result
	// Drift lists the paths that no longer match the snapshot. Unverified says why
	// that could not be told.
	Drift      []string
	Unverified string
}

// Decision is a verdict and its grounds.
type Decision struct {
	Verdict string
	// Reasons are the causes of BLOCKED. Notes qualify either verdict.
	Reasons, Notes []string
}

const maxNamed = 5

// Decide gives READY only if nothing speaks against it, and else every cause.
func Decide(evidence Evidence) Decision {
	reasons, notes := changeCauses(evidence.Change)
	if len(evidence.Opinions) == 0 && Reviewable(evidence.Change) {
		reasons = append(reasons, "no reviewer answered")
	}
	reasons = append(reasons, opinionCauses(evidence.Opinions)...)
	notes = slices.Concat(DismissalNotes(evidence.Opinions), idleNotes(evidence.Opinions), notes)
	reasons = append(reasons, CheckCauses(evidence.Checks)...)
	if len(evidence.Drift) > 0 {
		reasons = append(reasons, "changed during the review: "+text.List(evidence.Drift, maxNamed))
	}
	if evidence.Unverified != "" {
		reasons = append(reasons, "the snapshot could not be compared again: "+evidence.Unverified)
	}
	if len(reasons) > 0 {
		return Decision{Verdict: Blocked, Reasons: reasons, Notes: notes}
	}
	if len(evidence.Checks) == 0 {
		notes = append([]string{NoChecks}, notes...)
	}
	return Decision{Verdict: Ready, Reasons: []string{}, Notes: notes}
}

// DismissalNotes count the findings that the user has accepted, if there are any.
func DismissalNotes(opinions []Opinion) []string {
	dismissed := slices.DeleteFunc(Groups(opinions), func(group Group) bool { return group.Dismissed == "" })
	if len(dismissed) == 0 {
		return nil
	}
	return []string{text.Count(len(dismissed), "finding") + " dismissed"}
}

func idleNotes(opinions []Opinion) (notes []string) {
	var withdrawn, suspected int
	for _, group := range Groups(opinions) {
		switch {
		case !group.Idle() || group.Dismissed != "":
		case group.Suspicion:
			suspected++
		default:
			withdrawn++
		}
	}
	if withdrawn > 0 {
		notes = append(notes, text.Count(withdrawn, "finding")+" withdrawn")
	}
	if suspected > 0 {
		notes = append(notes, text.Count(suspected, "suspicion")+" unproved")
	}
	return notes
}

// CheckCauses names each check that did not pass.
func CheckCauses(results []checks.Result) []string {
	var reasons []string
	for _, check := range results {
		switch command := text.Clip(check.Command, 100); check.Status {
		case checks.Pass:
		case checks.Fail:
			reasons = append(reasons, "check failed: "+command)
		default:
			reasons = append(reasons, "check not run: "+command)
		}
	}
	return reasons
}

// Reviewable reports whether a change has anything for a reviewer to read.
func Reviewable(change workspace.Change) bool {
	return slices.ContainsFunc(change.Files, func(file workspace.File) bool { return file.Omitted == "" })
}

func changeCauses(change workspace.Change) (reasons, notes []string) {
	omitted, unread := Omissions(change)
	switch {
	case Reviewable(change):
	case len(omitted)+len(unread) == 0:
		reasons = append(reasons, "nothing to review")
	default:
		reasons = append(reasons, "no file that a reviewer can read")
	}
	if len(unread) > 0 {
		reasons = append(reasons, "partial coverage, not read: "+text.List(unread, maxNamed))
	}
	if len(omitted) > 0 {
		notes = append(notes, "not reviewed: "+text.List(omitted, maxNamed))
	}
	return reasons, notes
}

// Omissions names, each with its reason, what is left out on purpose, and what
// should have been read and was not.
func Omissions(change workspace.Change) (omitted, unread []string) {
	for _, file := range change.Files {
		if what := cmp.Or(file.Omitted, file.Trimmed); what != "" {
			omitted = append(omitted, workspace.Quote(file.Path)+" ["+what+"]")
		}
	}
	for _, gap := range change.Unread {
		unread = append(unread, workspace.Quote(gap.Path)+" ["+gap.Reason+"]")
	}
	return omitted, unread
}

func opinionCauses(opinions []Opinion) []string {
	var reasons []string
	counts := map[string]int{}
	for _, finding := range Groups(opinions) {
		if finding.Blocks() {
			counts[finding.Severity]++
		}
	}
	for _, severity := range slices.Sorted(maps.Keys(counts)) {
		reasons = append(reasons, text.Count(counts[severity], severity+" finding"))
	}
	for _, opinion := range opinions {
		name, answer := cmp.Or(opinion.Name, "the reviewer"), opinion.Assessment
		if answer == nil {
			reasons = append(reasons, name+" gave no valid answer: "+opinion.Fault)
			continue
		}
		if !answer.Complete() {
			reasons = append(reasons, name+" reported partial coverage")
		}
		// A finding that blocks stands for the reviewer's word, and so does its dismissal or withdrawal.
		if answer.Verdict != Ready && !slices.ContainsFunc(answer.Findings, func(f Finding) bool { return f.grave() && !f.Suspicion }) {
			reasons = append(reasons, name+" said BLOCKED")
		}
	}
	return reasons
}
