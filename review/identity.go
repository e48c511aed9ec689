package review

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"coagent8/internal/text"
)

// citation is how a reviewer says that a finding is an earlier one. An id anywhere
// else in its words may just as well be a contrast.
var citation = regexp.MustCompile(`^\[([0-9a-f]{8})\][:\s]*`)

// Identify returns the opinions with an id on each finding. One keeps the id of a known
// finding only if it cites that or repeats its words, with the same file and line text
// and no higher severity. So a different problem never inherits a dismissal.
//
// lineText gives the text of a finding's line. Of the known findings, those with
// Dismissed pass that on, and come first.
func Identify(opinions []Opinion, known []Finding, lineText func(Finding) string) []Opinion {
	opinions = slices.Clone(opinions)
	var found []*claim
	for i, opinion := range opinions {
		if opinion.Assessment == nil {
			continue
		}
		own := *opinion.Assessment
		own.Findings, opinions[i].Assessment = slices.Clone(own.Findings), &own
		for j := range own.Findings {
			found = append(found, newClaim(&own.Findings[j], lineText))
		}
	}
	taken := map[string]bool{}
	for _, earlier := range known {
		if earlier.ID != "" && !taken[earlier.ID] {
			taken[earlier.ID] = true
			passOn(earlier, found)
		}
	}
	for _, c := range found {
		if c.ID == "" {
			passOn(c.named(taken), found)
		}
	}
	return opinions
}

// claim is a finding that has yet to get its id.
type claim struct {
	*Finding
	// cited is the id that the reviewer gave it, and had the one from an earlier Identify.
	cited, had string
}

func newClaim(f *Finding, lineText func(Finding) string) *claim {
	c := &claim{Finding: f, had: f.ID}
	if match := citation.FindStringSubmatch(f.Problem); match != nil && len(match[0]) < len(f.Problem) {
		c.cited, f.Problem = match[1], f.Problem[len(match[0]):]
	}
	f.ID, f.Dismissed, f.LineHash = "", "", shortHash(text.OneLine(lineText(*f)))
	return c
}

// named is the finding with an id that no other has.
func (c *claim) named(taken map[string]bool) Finding {
	own := *c.Finding
	own.ID = c.had
	for salt := 0; own.ID == "" || taken[own.ID]; salt++ {
		own.ID = shortHash(fmt.Sprintf("%q %q %q %d", own.File, own.LineHash, words(own.Problem), salt))
	}
	taken[own.ID] = true
	return own
}

// passOn gives an id to the nearest claim that may have it, and to that claim's exact
// repeats. The same fault on a second line with the same text is a second finding.
func passOn(earlier Finding, found []*claim) {
	heirs := slices.DeleteFunc(slices.Clone(found), func(c *claim) bool {
		same := c.cited == earlier.ID || c.had == earlier.ID || words(c.Problem) == words(earlier.Problem)
		return c.ID != "" || !same || c.File != earlier.File || c.LineHash != earlier.LineHash || c.Severity < earlier.Severity
	})
	if len(heirs) == 0 {
		return
	}
	distance := func(c *claim) int { return max(c.Line-earlier.Line, earlier.Line-c.Line) }
	heir := slices.MinFunc(heirs, func(a, b *claim) int { return distance(a) - distance(b) })
	for _, c := range heirs {
		if c.Line == heir.Line && words(c.Problem) == words(heir.Problem) {
			c.ID, c.Dismissed = earlier.ID, earlier.Dismissed
			// What has been reproduced once blocks, whatever becomes of its next prover.
			c.Suspicion = c.Suspicion && (c.had != "" || earlier.Proof.Label != Reproduced)
		}
	}
}

// words forgives case, spacing and the marks of prose, but not an operator.
func words(problem string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(problem), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(".,;:`'\"", r)
	}), " ")
}

func shortHash(of string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(of))) }

// Progress is how a follow-up's findings stand to those of the round before.
type Progress struct {
	// New and Remaining are ids.
	New       []string  `json:"new"`
	Remaining []string  `json:"remaining"`
	Resolved  []Finding `json:"resolved"`
}

// Compare leaves dismissed findings out. It calls none resolved unless the opinions are whole.
func Compare(earlier []Finding, opinions []Opinion) *Progress {
	progress := &Progress{New: []string{}, Remaining: []string{}, Resolved: []Finding{}}
	has := func(findings []Finding, id string) bool {
		return slices.ContainsFunc(findings, func(f Finding) bool { return f.ID == id })
	}
	now := Merge(opinions)
	for i, f := range now {
		switch {
		case f.Dismissed != "" || f.Idle() || has(now[:i], f.ID):
		case has(earlier, f.ID):
			progress.Remaining = append(progress.Remaining, f.ID)
		default:
			progress.New = append(progress.New, f.ID)
		}
	}
	for i, f := range earlier {
		if Whole(opinions) && f.ID != "" && f.Dismissed == "" && !has(now, f.ID) && !has(earlier[:i], f.ID) {
			progress.Resolved = append(progress.Resolved, f)
		}
	}
	return progress
}

// String is empty if neither round had a finding.
func (p *Progress) String() string {
	if p == nil || len(p.New)+len(p.Remaining)+len(p.Resolved) == 0 {
		return ""
	}
	lines := []string{fmt.Sprintf("Since the round before: %d new, %d remaining, %d resolved.", len(p.New), len(p.Remaining), len(p.Resolved))}
	if len(p.New) > 0 {
		lines = append(lines, "  New: "+strings.Join(p.New, ", "))
	}
	if len(p.Remaining) > 0 {
		lines = append(lines, "  Remaining: "+strings.Join(p.Remaining, ", "))
	}
	for _, f := range p.Resolved {
		lines = append(lines, "  Resolved: "+f.ID+" "+text.Clip(text.OneLine(f.File+": "+f.Problem), 120))
	}
	return strings.Join(lines, "\n")
}

// Unfold lists every finding of the groups.
func Unfold(groups []Group) (findings []Finding) {
	for _, group := range groups {
		findings = append(append(findings, group.Finding), group.Also...)
	}
	return findings
}
