package hooks

import (
	"os"
	"strings"
	"testing"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/review"
	"coagent8/workspace/checks"
)

func TestMergePath(t *testing.T) {
	list := func(folders string) string { return strings.ReplaceAll(folders, " ", string(os.PathListSeparator)) }
	for _, c := range []struct{ present, saved, want string }{
		{"system", "mine system", "mine system"},
		{"venv mine system", "mine system", "venv mine system"},
		{"", "mine", "mine"},
	} {
		if got := MergePath(list(c.present), list(c.saved)); got != list(c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestRule(t *testing.T) {
	blocked := func(evidence result.Evidence) *result.Result {
		evidence.Verdict, evidence.Reasons = review.Blocked, []string{"a cause"}
		return &result.Result{Backend: "codex", Evidence: evidence}
	}
	findings := blocked(result.Evidence{Findings: []review.Group{
		{Finding: review.Finding{Severity: "P2", Problem: "grave"}},
		{Finding: review.Finding{Severity: "P3", Problem: "not for the agent"}},
		{Finding: review.Finding{Severity: "P1", Problem: "not for the agent", Dismissed: "accepted"}},
	}})
	for name, c := range map[string]struct {
		outcome         *result.Result
		blocks          int
		reason, warning string
	}{
		"ready":           {outcome: &result.Result{Evidence: result.Evidence{Verdict: review.Ready}}},
		"nothing to read": {outcome: &result.Result{Evidence: result.Evidence{Verdict: review.Blocked, Reasons: []string{"nothing"}}}},
		"findings":        {outcome: findings, blocks: 2, reason: "grave"},
		"at the bound":    {outcome: findings, blocks: 3, warning: "3 times"},
		"failed check":    {outcome: blocked(result.Evidence{Checks: []checks.Result{{Status: checks.Fail, Output: "want 10"}}}), reason: "want 10"},
		"nothing to mend": {outcome: blocked(result.Evidence{}), warning: "a cause"},
		"no approval":     {outcome: result.Failure(contract.Errorf(contract.PolicyDenied, "No.")), warning: "coagent8 approve"},
		"timeout":         {outcome: result.Failure(contract.Errorf(contract.Timeout, "Late.")), warning: "TIMEOUT"},
	} {
		fits := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
		got := rule(c.outcome, c.blocks)
		if !fits(got.Reason, c.reason) || !fits(got.Warning, c.warning) || (got.Decision == "block") != (c.reason != "") || strings.Contains(got.Reason, "not for the agent") {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
