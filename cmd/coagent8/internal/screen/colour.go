package screen

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"coagent8/execution/delegate"
	"coagent8/execution/result"
	"coagent8/review"
	"coagent8/workspace/checks"
)

// colour is the argument of a terminal's code for it. The empty one changes nothing.
type colour string

const (
	bold   colour = "1"
	dim    colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

func (c colour) on(text string) string {
	if c == "" || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func (c colour) when(wanted bool) colour {
	if wanted {
		return c
	}
	return ""
}

// colourOf is that of a verdict, an outcome, a check's status, a proof's label or a severity.
func colourOf(word string) colour {
	switch word {
	case review.Ready, string(delegate.Passed), string(checks.Pass), result.OriginalsPass, result.FailBefore, review.Withdrawn:
		return green
	case review.Blocked, string(checks.Fail), result.OriginalsFail, review.Reproduced, "[P1]",
		string(delegate.OutOfScope), string(delegate.ChecksFailed), string(delegate.ReviewBlocked), string(delegate.Stalled),
		string(delegate.BudgetSpent), string(delegate.Failed), string(delegate.GaveUp):
		return red
	case string(checks.NotRun), result.PassBefore, review.Unproved, string(delegate.NoChanges), "[P2]":
		return yellow
	}
	return ""
}

// Coloured is a result's Text with colour on the lines that are ours. It relies on Text to
// quote each line of a model's that starts as a line of the footer does.
func Coloured(outcome *result.Result) string {
	lines := strings.Split(outcome.Text(), "\n")
	colourDetails(lines, outcome.Evidence)
	for i, line := range lines {
		lines[i] = colourLabelled(line)
	}
	return strings.Join(lines, "\n")
}

// colourLabelled colours a line whole, so that a search for "Verdict: READY" still finds it.
func colourLabelled(line string) string {
	label, fact, found := strings.Cut(line, ": ")
	if !found {
		return line
	}
	word, _, _ := strings.Cut(fact, " ")
	switch {
	case strings.HasPrefix(label, "Error ["):
		return red.on(line)
	case label == "Proof" && !slices.Contains([]string{review.Reproduced, review.Withdrawn, review.Unproved}, word),
		label == "Tests" && !slices.Contains([]string{result.OriginalsPass, result.OriginalsFail, result.FailBefore, result.PassBefore}, word):
		return line // These two labels are ours only before those words.
	}
	switch label {
	case "Verdict", "Outcome", "Check", "Tests", "Proof":
		return colourOf(word).on(line)
	case "Winner":
		return green.on(line)
	case "Member":
		return bold.on(line)
	case "Warning", "Pending":
		return yellow.on(line)
	}
	return line
}

var words = regexp.MustCompile(`\S+`)

// colourDetails knows the findings and a race's table by their place, just above the footer,
// since a model's answer may have the very same lines.
func colourDetails(lines []string, evidence result.Evidence) {
	evidence.Verdict = "" // Else a tally would lead.
	details := strings.Split((&result.Result{Evidence: evidence}).Body(), "\n")
	end := len(lines) - 1
	for end > 0 && lines[end] != "" {
		end--
	}
	if end < len(details) {
		return
	}
	headings := map[string]bool{}
	for _, group := range evidence.Findings {
		heading, _, _ := strings.Cut(group.String(), "\n")
		headings[heading] = group.Dismissed == "" && group.Proof.Label != review.Withdrawn
	}
	inTable, ours := false, lines[end-len(details):end]
	for i, line := range details {
		inTable = inTable && line != "" || evidence.Race != nil && strings.HasPrefix(line, "PATCH OF")
		switch stands, isHeading := headings[line]; {
		case ours[i] != line:
		case stands:
			severity, _, _ := strings.Cut(line, " ")
			ours[i] = cmp.Or(colourOf(severity), bold).on(line)
		case isHeading:
			ours[i] = dim.on(line)
		case inTable:
			ours[i] = words.ReplaceAllStringFunc(line, func(word string) string { return colourOf(word).on(word) })
		}
	}
}
