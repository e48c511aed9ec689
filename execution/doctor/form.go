package doctor

import (
	"bytes"
	"encoding/json"
	"slices"
	"sort"
	"strings"

	"coagent8/execution/result"
)

// Form says who reads a report.
type Form int

const (
	// Whole is uncut, for the command line.
	Whole Form = iota
	// Summary is tables that cost a host's model little.
	Summary
	// Full is one JSON object that fits a tool's result.
	Full
)

// Both bounds leave room for the Pending lines that a connection may add.
const (
	maxSummaryBytes = 3_900 - 300
	maxFullBytes    = result.MaxCharacters - 2_000
	// maxEntries is more than fit either bound.
	maxEntries = 512
)

// report is a struct that is also its own JSON.
type report interface {
	head() overview
	text() string
	// within returns a copy whose lists have about most entries, the most useful
	// ones. At zero it fits every bound.
	within(most int) report
}

func present(r report, form Form) *result.Result {
	switch form {
	case Summary:
		return fit(r, maxSummaryBytes, tables)
	case Full:
		return fit(r, maxFullBytes, compactJSON)
	}
	return tables(r)
}

// fit drops whole entries, so that a table keeps its rows and JSON stays valid.
func fit(r report, limit int, render func(report) *result.Result) *result.Result {
	if whole := render(r); len(whole.Text()) <= limit {
		return whole
	}
	most := sort.Search(maxEntries, func(n int) bool { return len(render(r.within(n+1)).Text()) > limit })
	return render(r.within(most))
}

func tables(r report) *result.Result {
	outcome := &result.Result{Answer: r.text(), Data: r, Negative: !r.head().Ready, Warnings: r.head().Warnings}
	if r.head().Truncated {
		outcome.Notice("Shortened to fit. Name one backend or use detail=full; `coagent8 models` and `coagent8 doctor` print everything.")
	}
	return outcome
}

func compactJSON(r report) *result.Result {
	var compact bytes.Buffer
	_ = json.Compact(&compact, []byte(result.Encode(r))) // Encode gives valid JSON.
	return &result.Result{Answer: compact.String(), Data: r, Negative: !r.head().Ready}
}

func paragraphs(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(paragraph string) bool { return paragraph == "" }), "\n\n")
}

func bullets(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return title + "\n- " + strings.Join(lines, "\n- ")
}

func orDash(value *string) string {
	if value == nil {
		return "-"
	}
	return *value
}
