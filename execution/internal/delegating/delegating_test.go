package delegating

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/patch"
)

func TestWhatARequestAsksFor(t *testing.T) {
	handle := call.Common{Session: "H"}
	for name, c := range map[string]struct {
		request DelegateRequest
		want    string
	}{
		"a task":           {DelegateRequest{Task: "t"}, "runs"},
		"a task and apply": {DelegateRequest{Task: "t", Apply: true, Scope: []string{"a"}}, "runs"},
		"a handle alone":   {DelegateRequest{Common: handle, Task: " ", Reviewer: "codex"}, "runs"},
		"apply":            {DelegateRequest{Common: handle, Task: " ", Apply: true}, "applies"},
		"usual reviewers":  {DelegateRequest{Common: handle, Apply: true, Reviewer: " None"}, "applies"},
		"apply, reviewer":  {DelegateRequest{Common: handle, Apply: true, Reviewer: "codex"}, "as it stands"},
		"apply, scope":     {DelegateRequest{Common: handle, Apply: true, Scope: []string{"a"}}, "as it stands"},
		"apply, checks":    {DelegateRequest{Common: handle, Apply: true, CheckRequest: call.CheckRequest{Checks: []string{"a"}}}, "as it stands"},
		"nothing":          {DelegateRequest{Task: "\n"}, "The task is empty"},
		"too long":         {DelegateRequest{Task: strings.Repeat("a", patch.MaxTasks+1)}, "over the limit"},
		"the most rounds":  {DelegateRequest{Task: "t", MaxRounds: new(MaxRounds)}, "runs"},
		"too many rounds":  {DelegateRequest{Task: "t", MaxRounds: new(MaxRounds + 1)}, "from 0 to 5"},
		"too few rounds":   {DelegateRequest{Task: "t", MaxRounds: new(-1)}, "from 0 to 5"},
		"no money":         {DelegateRequest{Task: "t", MaxCostUSD: new(0.0)}, "above 0"},
		"not a number":     {DelegateRequest{Task: "t", MaxCostUSD: new(math.NaN())}, "above 0"},
		"infinite":         {DelegateRequest{Task: "t", MaxCostUSD: new(math.Inf(1))}, "above 0"},
	} {
		got := "applies"
		applies, err := OnlyApplies(c.request)
		if !applies {
			got, err = "runs", Check(c.request)
		}
		if err != nil {
			got = fmt.Sprint(err)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCommitMessage(t *testing.T) {
	for want, tasks := range map[string][]string{
		"Apply a delegated patch\n":    nil,
		"Fix it\n":                     {"Fix it"},
		"Fix it\n\nWith care.\n":       {"Fix it\nWith care."},
		"Fix it\n\nAnd then test it\n": {"Fix it", "And then test it"},
	} {
		if got := commitMessage(tasks); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	long := strings.Repeat("word ", 30) + "end"
	if subject, body, _ := strings.Cut(commitMessage([]string{long}), "\n\n"); len([]rune(subject)) > 72 || body != long+"\n" {
		t.Errorf("got %q and %q", subject, body)
	}
}
