package result

import (
	"fmt"
	"slices"

	"coagent8/internal/text"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// The labels of a Tests.
const (
	OriginalsPass = "ORIGINALS_PASS"
	OriginalsFail = "ORIGINALS_FAIL"
	FailBefore    = "FAIL_BEFORE"
	PassBefore    = "PASS_BEFORE"
)

// Tests is a run of a delegation's checks with other test files: its change with the
// base's tests, or the base with its tests.
type Tests struct {
	Label string `json:"label"`
	// Files are the test files that the run is about.
	Files  []string        `json:"files"`
	Checks []checks.Result `json:"checks"`
}

func (t Tests) String() string {
	return t.Label + " " + text.List(workspace.QuoteAll(t.Files), maxChangedShown)
}

// TestsLabelled finds the run with a label, if there is one.
func (e Evidence) TestsLabelled(label string) (Tests, bool) {
	at := slices.IndexFunc(e.Tests, func(tests Tests) bool { return tests.Label == label })
	if at < 0 {
		return Tests{}, false
	}
	return e.Tests[at], true
}

// OriginalsFailed reports whether a delegation's checks pass only with its own changes to the tests.
func (e Evidence) OriginalsFailed() bool {
	_, failed := e.TestsLabelled(OriginalsFail)
	return failed
}

// Marked is the outcome for a table or a reminder, where no Tests line follows to qualify it.
func (o Outcome) Marked(originalsFailed bool) string {
	if originalsFailed {
		return qualified(string(o), OriginalsFail)
	}
	return string(o)
}

func (e Evidence) testsLines() (lines []string) {
	for _, tests := range e.Tests {
		lines = append(lines, tests.String())
	}
	return lines
}

// Failures has a paragraph for each check that did not pass.
func (t Tests) Failures() (paragraphs []string) {
	for _, check := range t.Checks {
		if check.Status != checks.Pass {
			paragraphs = append(paragraphs, qualified(fmt.Sprintf("With the original tests, `%s` fails", text.OneLine(check.Command)), check.Note)+":\n"+indented(check.Output))
		}
	}
	return paragraphs
}
