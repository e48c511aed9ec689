package result

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"coagent8/internal/text"
	"coagent8/workspace/checks"
)

// Race is how the members of a delegation's panel fared against each other.
type Race struct {
	// Winner is a member's name, or empty if no patch passed. Why gives the grounds.
	Winner string `json:"winner,omitempty"`
	Why    string `json:"why,omitempty"`
	// Members are in the panel's order.
	Members []Entry    `json:"members"`
	Runs    []CrossRun `json:"runs"`
}

// Entry is how one member's delegation ended.
type Entry struct {
	Name          string   `json:"name"`
	Outcome       Outcome  `json:"outcome"`
	Reasons       []string `json:"reasons,omitempty"`
	FixRounds     int      `json:"fix_rounds"`
	OriginalsFail bool     `json:"originals_fail"`
	Changed       []string `json:"changed"`
}

// CrossRun is a run of the checks on one member's patch with another's tests.
type CrossRun struct {
	// Patch and Tests name members. Files are the tests that the second wrote.
	Patch  string        `json:"patch"`
	Tests  string        `json:"tests"`
	Files  []string      `json:"files"`
	Status checks.Status `json:"status"`
	// Counted says that the ranking used those tests.
	Counted bool `json:"counted"`
	// Note says why the run could not be made.
	Note   string          `json:"note,omitempty"`
	Checks []checks.Result `json:"checks"`
}

// WinnerHandle is the session that has a race's winning patch, or "".
func (r *Result) WinnerHandle() string {
	for _, member := range r.Members {
		if r.Race != nil && member.Name == r.Race.Winner {
			return valueOf(member.Handle)
		}
	}
	return ""
}

// winnerLine is for the footer.
func (r *Race) winnerLine() string {
	if r == nil {
		return ""
	}
	return qualified(r.Winner, r.Why)
}

// details has the table of members and runs, and then what explains each no in it.
func (r *Race) details() string {
	if r == nil {
		return ""
	}
	paragraphs := []string{r.table()}
	for _, entry := range r.Members {
		if entry.Outcome != Passed && len(entry.Reasons) > 0 {
			paragraphs = append(paragraphs, text.OneLine(entry.Name+" did not pass: "+strings.Join(entry.Reasons, "; ")))
		}
	}
	for _, run := range r.Runs {
		if at := slices.IndexFunc(run.Checks, func(check checks.Result) bool { return check.Status == checks.Fail }); at >= 0 {
			check := run.Checks[at]
			lead := fmt.Sprintf("On the patch of %s with the tests of %s, `%s` fails", run.Patch, run.Tests, check.Command)
			paragraphs = append(paragraphs, text.OneLine(qualified(lead, check.Note))+":\n"+indented(text.LastLines(check.Output)))
		}
	}
	if r.Winner == "" {
		paragraphs = append(paragraphs, "No patch passed, so there is no winner.")
	}
	return join(paragraphs...)
}

func (r *Race) table() string {
	rows := [][]string{{"PATCH OF", "OUTCOME", "FIX ROUNDS"}}
	for _, entry := range r.Members {
		rows = append(rows, []string{entry.Name, entry.Outcome.Marked(entry.OriginalsFail), strconv.Itoa(entry.FixRounds)})
	}
	for _, author := range r.Members {
		if !slices.ContainsFunc(r.Runs, func(run CrossRun) bool { return run.Tests == author.Name }) {
			continue
		}
		rows[0] = append(rows[0], "TESTS OF "+author.Name)
		for i, entry := range r.Members {
			rows[i+1] = append(rows[i+1], r.cell(entry.Name, author.Name))
		}
	}
	return text.Table(rows)
}

func (r *Race) cell(patch, tests string) string {
	at := slices.IndexFunc(r.Runs, func(run CrossRun) bool { return run.Patch == patch && run.Tests == tests })
	switch {
	case at < 0 && patch == tests:
		return "its own"
	case at < 0:
		return "-"
	case !r.Runs[at].Counted && r.Runs[at].Status != checks.NotRun:
		return qualified(string(r.Runs[at].Status), "not counted")
	}
	return string(r.Runs[at].Status)
}
