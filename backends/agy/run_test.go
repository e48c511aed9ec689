package agy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"coagent8/backends"
	"coagent8/internal/contract"
)

const recordedConversation = "6f1c0b52-3a7e-4d19-9b40-52c8e7d1a0f3"

func recentTurn() backends.Turn {
	return backends.Turn{Prompt: "Does it retry?", Probe: backends.Probe{Features: []string{flagSettings}}}
}

func TestRecordedOutcomes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, resume, answer string
		code                 contract.Code
		restarts, warnings   int
	}{
		{name: "deny-rule", answer: "I could not list the folder."},
		{name: "subagent", answer: "It retries."},
		{name: "response-only", answer: "Whole."},
		{name: "always-proceed", answer: "Yes.", warnings: 1},
		{name: "needs-approval", answer: "From reading alone: yes.", restarts: 1, warnings: 1},
		{name: "needs-approval-on-stderr", answer: "Yes.", restarts: 1, warnings: 1},
		{name: "needs-approval-twice", answer: "Let me run it.", code: contract.PolicyDenied, restarts: 1, warnings: 1},
		{name: "recovery-loses-conversation", answer: "Let me run it.", code: contract.SessionInvalid, restarts: 1, warnings: 1},
		{name: "unknown-conversation", resume: recordedConversation, code: contract.SessionInvalid},
		{name: "ends-at-tool", answer: "Let me look.", code: contract.ProtocolError},
		{name: "empty", code: contract.ProtocolError},
		{name: "print-timeout-1.3", answer: "Half", code: contract.Timeout},
		{name: "print-timeout-1.5", answer: "Half", code: contract.Timeout},
		{name: "interrupted", answer: "Half", code: contract.ProcessError},
		{name: "output-limit", answer: "Half", code: contract.BufferLimit},
		{name: "earlier-error", resume: recordedConversation, answer: "Whole.", warnings: 1},
		{name: "earlier-error", answer: "Whole.", code: contract.RateLimited},
		{name: "error-after-text", resume: recordedConversation, answer: "Whole.", code: contract.RateLimited},
		{name: "quota", resume: recordedConversation, code: contract.RateLimited},
		{name: "output-limit", resume: recordedConversation, answer: "Half", code: contract.BufferLimit},
		{name: "credits", code: contract.RateLimited},
		{name: "signed-out", resume: recordedConversation, code: contract.AuthRequired},
		{name: "bad-key", code: contract.AuthRequired},
		{name: "bad-model", code: contract.ModelUnavailable},
		{name: "bad-flag", code: contract.CLIUnsupported},
		{name: "foreign-stderr", code: contract.ProcessError},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			turn := recentTurn()
			turn.Resume = c.resume
			out := replay(t, c.name, turn)
			if out.Answer != c.answer || codeIn(out.err) != c.code {
				t.Errorf("got %q and %v, want %q and %q", out.Answer, out.err, c.answer, c.code)
			}
			if len(out.launches) != c.restarts+1 || len(out.Warnings) != c.warnings {
				t.Errorf("got %d processes and warnings %q, want %d and %d", len(out.launches), out.Warnings, c.restarts+1, c.warnings)
			}
		})
	}
}

func TestUsageAndActivityComeFromSteps(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name     string
		usage    *contract.Usage
		activity []string
	}{
		{"deny-rule", &contract.Usage{Input: 6000 + 1200 + 5000, Cached: 5000, Output: 28}, []string{"running ls", "refused: running ls"}},
		{"subagent", &contract.Usage{Input: 300, Output: 30}, []string{"reading retry.go"}},
		{"needs-approval", &contract.Usage{Input: 200, Output: 20}, []string{"running ls", "asking for an answer without the refused action"}},
		{"response-only", nil, nil},
	} {
		out := replay(t, c.name, recentTurn())
		if diff := cmp.Diff(c.usage, out.Usage) + cmp.Diff(c.activity, out.activity); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestRecoveryRestatesTheProfile(t *testing.T) {
	t.Parallel()
	turn := recentTurn()
	turn.Model = "gemini-3.8-flash-low"
	out := replay(t, "needs-approval", turn)
	must(t, out.err)
	first, second := out.launches[0], out.launches[1]
	if !slices.Contains(first.Args, readOnlySettings) || !slices.Contains(first.Args, turn.Model) {
		t.Errorf("arguments = %q, want the settings and the model", first.Args)
	}
	if diff := cmp.Diff(append(first.Args, "--conversation", recordedConversation), second.Args); diff != "" {
		t.Errorf("the second process's arguments (-want +got):\n%s", diff)
	}
	if want := `{"event":"user","message":{"role":"user","content":"Does it retry?"}}` + "\n"; first.Stdin != want {
		t.Errorf("stdin = %q, want %q", first.Stdin, want)
	}
	if !strings.Contains(second.Stdin, recoveryPrompt) {
		t.Errorf("the second process got %q", second.Stdin)
	}
	if first.Updater != "true" || second.Updater != "true" {
		t.Error("the updater was left on")
	}
}

func TestQuotaErrorGivesTheReset(t *testing.T) {
	t.Parallel()
	const wait = 26*time.Hour + 15*time.Minute + 40*time.Second
	for _, name := range []string{"quota", "quota-on-stderr"} {
		before := time.Now()
		failure := contract.AsError(replay(t, name, recentTurn()).err)
		if failure == nil || failure.Code != contract.RateLimited {
			t.Fatalf("%s: got %v, want RATE_LIMITED", name, failure)
		}
		if reported := failure.ResetAt.Add(-wait); reported.Before(before) || reported.After(time.Now()) {
			t.Errorf("%s: ResetAt = %v, want %v after the turn", name, failure.ResetAt, wait)
		}
	}
}

func TestHookThatNeverRanIsReported(t *testing.T) {
	t.Parallel()
	out := replay(t, "subagent", backends.Turn{Prompt: "Does it retry?"})
	must(t, out.err)
	if len(out.Warnings) != 1 || !strings.Contains(out.Warnings[0], "did not load") {
		t.Errorf("warnings = %q, want one about the hook", out.Warnings)
	}
}
