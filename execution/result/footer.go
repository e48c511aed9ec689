package result

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/review"
	"coagent8/security"
)

const maxChangedShown = 20

// footer returns one line for each fact that applies.
func (r *Result) footer() []string {
	var lines []string
	add := func(label string, facts ...string) {
		for _, fact := range facts {
			if fact != "" {
				lines = append(lines, footerLine(label, fact))
			}
		}
	}
	add("CoAgent8", r.identity())
	add("Verdict", qualified(r.Verdict, slices.Concat(r.Reasons, r.Notes)...))
	add("Outcome", qualified(string(r.Outcome), slices.Concat(r.Reasons, r.Notes)...))
	add("Winner", r.Race.winnerLine())
	add("Call", r.Script.callLines()...)
	add("Snapshot", r.Snapshot)
	add("Check", r.checkLines()...)
	add("Tests", r.testsLines()...)
	add("Proof", r.proofLines()...)
	add("Changed", text.List(r.Changed, maxChangedShown))
	add("Effort", r.Effort)
	add("Price", r.price())
	add("Usage", r.usage())
	add("Notice", r.Notices...)
	add("Warning", r.Warnings...)
	add("Pending", r.Pending...)
	return lines
}

// footerLine keeps a fact to one line, whatever text it quotes.
func footerLine(label, fact string) string {
	return label + ": " + text.OneLine(security.Clean(fact))
}

func (r *Result) identity() string {
	if r.Backend == "" {
		return ""
	}
	line := fmt.Sprintf("%s - %s - %s", r.Backend, cmp.Or(r.Model, "provider default"),
		text.Seconds(time.Duration(r.DurationMS)*time.Millisecond))
	if r.Handle != "" {
		line += fmt.Sprintf(" - session_handle=%s (%s)", r.Handle, r.State)
	}
	return line
}

func (r *Result) usage() string {
	if r.Usage == nil {
		return ""
	}
	cost := "unknown"
	if r.Usage.CostUSD != nil {
		cost = "~" + models.Dollars(*r.Usage.CostUSD) + " USD"
	}
	return fmt.Sprintf("%d input (%d cached) - %d output tokens - list price %s", r.Usage.Input, r.Usage.Cached, r.Usage.Output, cost)
}

func (r *Result) price() string {
	if r.Price == nil {
		return ""
	}
	price := models.Price{Match: models.Exact, Output: r.Price.OutputUSD}
	if r.Price.Approximate {
		price.Match = models.Approximate
	}
	return fmt.Sprintf("%s (%s)", price.Describe(), r.Price.Source)
}

var (
	footerStarts = slices.Concat([]string{
		"CoAgent8:", "Verdict:", "Outcome:", "Snapshot:", "Check:", "Changed:", "Effort:", "Price:", "Usage:",
		"Notice:", "Warning:", "Pending:", "Member:", "Call:", "Winner:", "Error [",
	}, followedBy("Tests:", "ORIGINALS_", FailBefore, PassBefore), followedBy("Proof:", review.Reproduced, review.Withdrawn, review.Unproved))
	// Indented code may well say `Usage: "..."`, so behind indentation or
	// emphasis only the lines that would mislead a reader count.
	decisiveStarts = []string{"coagent8:", "verdict: ready", "verdict: blocked", "outcome: passed", "check: pass", "tests: originals_", "tests: fail_before", "proof: reproduced", "proof: withdrawn"}
)

// followedBy is for a label that is also common in prose.
func followedBy(label string, words ...string) (starts []string) {
	for _, word := range words {
		starts = append(starts, label+" "+word)
	}
	return starts
}

// quoteLookalikes puts "> " before each line that could pass for one of ours.
func quoteLookalikes(untrusted string) string {
	var quoted strings.Builder
	quoted.Grow(len(untrusted))
	for line := range strings.Lines(untrusted) {
		if looksLikeFooter(line) {
			quoted.WriteString("> ")
		}
		quoted.WriteString(line)
	}
	return quoted.String()
}

const blankBraille = '\u2800'

func invisible(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.In(r, unicode.Cf, unicode.Mn, unicode.Other_Default_Ignorable_Code_Point) || r == blankBraille)
}

// opening cuts a line where the rest can no longer matter: after more characters
// that show than any of the starts has.
func opening(line string) string {
	left := 20
	for i, r := range line {
		if r != '*' && !unicode.IsSpace(r) && !invisible(r) {
			if left--; left < 0 {
				return line[:i]
			}
		}
	}
	return line
}

func looksLikeFooter(line string) bool {
	visible := strings.Map(func(r rune) rune {
		if invisible(r) {
			return -1
		}
		return r
	}, opening(line))
	plain := strings.ToLower(text.OneLine(strings.ReplaceAll(visible, "*", "")))
	if first, size := utf8.DecodeRuneInString(visible); first != '\t' && unicode.IsSpace(first) {
		visible = visible[size:] // One space is no indentation.
	}
	return startsWithAny(visible, footerStarts) || startsWithAny(plain, decisiveStarts)
}

func startsWithAny(line string, starts []string) bool {
	for _, start := range starts {
		if strings.HasPrefix(line, start) {
			return true
		}
	}
	return false
}
