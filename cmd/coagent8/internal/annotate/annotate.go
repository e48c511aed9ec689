// Package annotate gives a review's result in the forms that CI reads. In each, what a
// model, a check or a file's name says stays text.
package annotate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coagent8/execution/result"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/workspace/checks"
)

// Format renders a result, with a final line break. version is coagent8's.
type Format func(outcome *result.Result, version string) string

// Names lists the formats.
func Names() []string { return []string{"sarif", "github", "markdown"} }

// Named returns one of Names, or nil.
func Named(name string) Format {
	return map[string]Format{"sarif": sarif, "github": github, "markdown": markdown}[name]
}

// level has SARIF's values.
type level string

const (
	levelError   level = "error"
	levelWarning level = "warning"
	levelNote    level = "note"
)

// The rules, beside a finding's severity.
const (
	ruleVerdict = "verdict"
	ruleError   = "error"
	ruleCheck   = "check"
	ruleRemark  = "remark"
)

// item is one thing to tell.
type item struct {
	level level
	rule  string
	// title is made of our own words, and body of anyone's.
	title, body string
	// finding is zero for any other item.
	finding review.Finding
}

// placed reports whether the item is about a file that exists.
func (i item) placed() bool { return i.finding.File != "" && !i.finding.Unplaced }

// items lists all that a result says, with what decides it first.
func items(r *result.Result) (all []item) {
	if r.Error != nil {
		all = append(all, item{level: levelError, rule: ruleError, title: "Error " + string(r.Error.Code), body: r.Error.Message})
	}
	if r.Verdict != "" {
		verdict := item{level: levelError, rule: ruleVerdict, title: "Verdict " + r.Verdict, body: lines(slices.Concat(r.Reasons, r.Notes)...)}
		if r.Verdict == review.Ready {
			verdict.level = levelNote
		}
		all = append(all, verdict)
	}
	if r.Answer != "" {
		all = append(all, item{level: levelNote, rule: ruleRemark, title: "Summary", body: r.Answer})
	}
	var passed []string
	for _, check := range r.Checks {
		if check.Status == checks.Pass {
			passed = append(passed, check.Command)
			continue
		}
		all = append(all, item{level: levelError, rule: ruleCheck, title: "Check " + string(check.Status), body: lines(check.Command, check.Note, check.Output)})
	}
	for _, group := range r.Findings {
		for n, finding := range append([]review.Finding{group.Finding}, group.Also...) {
			if n == 0 || finding != group.Finding {
				all = append(all, findingItem(finding, group.RaisedBy))
			}
		}
	}
	remark := func(level level, title string, facts ...string) {
		if body := lines(facts...); body != "" {
			all = append(all, item{level: level, rule: ruleRemark, title: title, body: body})
		}
	}
	remark(levelWarning, "Warnings", r.Warnings...)
	remark(levelNote, "Notices", r.Notices...)
	remark(levelNote, "Checks passed", passed...)
	remark(levelNote, "Review", labelled("Reviewer", strings.TrimSpace(r.Backend+" "+r.Model)), labelled("Snapshot", r.Snapshot), labelled("Session", r.Handle))
	return all
}

func findingItem(f review.Finding, raisedBy []string) item {
	one := item{level: levelNote, rule: f.Severity, title: strings.TrimSpace(f.Severity + " finding " + f.ID), finding: f}
	if f.Blocks() {
		one.level = levelError
	} else if f.Dismissed != "" {
		one.title += " (dismissed)"
	}
	if f.Suspicion {
		one.title += " (suspicion)"
	}
	if f.Proof.Label != "" {
		one.title += " (" + f.Proof.Label + ")"
	}
	place := text.OneLine(f.File)
	if f.Line > 0 {
		place += fmt.Sprint(":", f.Line)
	}
	if f.Unplaced {
		place += " (no such place in the snapshot)"
	}
	one.body = lines(f.Problem, labelled("At", place), labelled("Evidence", f.Evidence), labelled("Fix", f.Fix),
		labelled("Tried", f.Proof.String()), labelled("Dismissed", f.Dismissed), labelled("Raised by", strings.Join(raisedBy, ", ")))
	return one
}

// message is the item where there is no room for a title.
func (i item) message() string { return cmp.Or(labelled(i.title, i.body), i.title) }

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + ": " + value
}

// lines joins those that are not empty.
func lines(parts ...string) string {
	present := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	return strings.TrimRight(strings.Join(present, "\n"), "\n")
}
