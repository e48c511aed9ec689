package result

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/security"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// Outcome is how a delegation ended. The package delegate lists the values.
type Outcome string

// Passed is the one outcome that is no "no".
const Passed Outcome = "passed"

// Evidence is what coagent8 observed of a change. Members that do not apply are
// absent from JSON.
type Evidence struct {
	Verdict string `json:"verdict,omitempty"`
	// Outcome is a delegation's, which has no Verdict.
	Outcome Outcome `json:"outcome,omitempty"`
	// Applied says whether a delegation's patch is in the work tree.
	Applied *bool `json:"applied,omitempty"`
	// Reasons are the causes of a no. Notes qualify any verdict or outcome.
	Reasons  []string `json:"reasons,omitzero"`
	Notes    []string `json:"notes,omitempty"`
	Snapshot string   `json:"snapshot,omitempty"`
	// LeftOut counts the changed files that a review's paths left out.
	LeftOut  int            `json:"left_out,omitempty"`
	Findings []review.Group `json:"findings,omitzero"`
	// FollowUp is set in a review's later rounds.
	FollowUp *review.Progress `json:"follow_up,omitempty"`
	Checks   []checks.Result  `json:"checks,omitzero"`
	// Tests are a delegation's runs with other test files.
	Tests []Tests `json:"tests,omitempty"`
	Race  *Race   `json:"race,omitempty"`
	// Changed has a status letter and a path for each file.
	Changed []string `json:"changed,omitzero"`
}

// Decide sets the verdict, and shows what it rests on.
func (r *Result) Decide(evidence review.Evidence) {
	decision := review.Decide(evidence)
	r.Verdict, r.Reasons, r.Notes = decision.Verdict, cleanAll(decision.Reasons), cleanAll(decision.Notes)
	r.Findings, r.Checks = review.Groups(evidence.Opinions), append([]checks.Result{}, evidence.Checks...)
}

// Conclude sets a delegation's outcome.
func (r *Result) Conclude(outcome Outcome, reasons, notes []string) {
	r.Outcome, r.Reasons, r.Notes = outcome, cleanAll(reasons), cleanAll(notes)
}

// Block adds a cause that arose after the verdict, if there is a verdict.
func (r *Result) Block(reason string) {
	if r.Verdict != "" {
		r.Verdict, r.Reasons = review.Blocked, append(slices.Clip(r.Reasons), reason)
		// Beside BLOCKED it would read as a cause.
		r.Notes = slices.DeleteFunc(slices.Clone(r.Notes), func(note string) bool { return note == review.NoChecks })
	}
}

// IsNo reports whether the call ran, and its answer is no.
func (r *Result) IsNo() bool {
	return r.Negative || r.Verdict == review.Blocked || r.Outcome != "" && r.Outcome != Passed
}

func cleanAll(lines []string) []string {
	cleaned := make([]string, len(lines))
	for i, line := range lines {
		cleaned[i] = security.Clean(line)
	}
	return cleaned
}

// details are the paragraphs that follow the answer.
func (e Evidence) details() []string {
	paragraphs := []string{review.List(e.Findings), e.FollowUp.String(), e.Race.details()}
	for _, check := range e.Checks {
		if check.Status != checks.Pass && check.Output != "" {
			paragraphs = append(paragraphs, fmt.Sprintf("The output of `%s` ends:\n%s", text.OneLine(check.Command), indented(check.Output)))
		}
	}
	originals, _ := e.TestsLabelled(OriginalsFail)
	return append(paragraphs, originals.Failures()...)
}

func indented(output string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(output, "\n"), "\n", "\n    ")
}

func qualified(word string, remarks ...string) string {
	remarks = slices.DeleteFunc(slices.Clone(remarks), func(remark string) bool { return remark == "" })
	if word == "" || len(remarks) == 0 {
		return word
	}
	return word + " (" + strings.Join(remarks, "; ") + ")"
}

// proofTally puts the verdict before the findings, if provers have tried any.
func (e Evidence) proofTally() string {
	lines := e.proofLines()
	var counts []string
	for _, label := range []string{review.Reproduced, review.Withdrawn, review.Unproved} {
		if n := len(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.HasPrefix(line, label) })); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, label))
		}
	}
	if len(counts) == 0 || e.Verdict == "" {
		return ""
	}
	return "The change is " + e.Verdict + ". Of the findings: " + strings.Join(counts, ", ") + "."
}

func (e Evidence) proofLines() (lines []string) {
	for _, finding := range review.Unfold(e.Findings) {
		line := fmt.Sprintf("%s %s %s:%d", finding.Proof.Label, finding.ID, workspace.Quote(finding.File), finding.Line)
		if finding.Proof.Patch != "" {
			line += " patch=" + finding.Proof.Patch
		}
		if finding.Proof.Label != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func (e Evidence) checkLines() []string {
	var lines []string
	for _, check := range e.Checks {
		var facts []string
		if check.ExitCode != nil {
			facts = append(facts, fmt.Sprintf("exit %d", *check.ExitCode))
		}
		if check.DurationMS > 0 || check.ExitCode != nil {
			facts = append(facts, text.Seconds(time.Duration(check.DurationMS)*time.Millisecond))
		}
		if check.Folder != "" {
			facts = append(facts, "in "+workspace.Quote(check.Folder))
		}
		lines = append(lines, qualified(fmt.Sprintf("%s %s", check.Status, text.Clip(check.Command, 300)), strings.Join(facts, ", "), check.Note))
	}
	return lines
}
