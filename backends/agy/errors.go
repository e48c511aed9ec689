package agy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

// failure returns the error that a result reports, or nil. The exit status
// says little: a failed run can exit 0.
func (r result) failure(stderr string, now time.Time) error {
	switch {
	// Before 1.4.11, only stderr tells a timed-out run from a success.
	case r.FinishedReason == "print_timeout" || stderrLine(stderr, "[agy] print timeout") != "":
		return contract.Errorf(contract.Timeout,
			"%s reached its own time limit, so the answer is incomplete. Continue the session, or ask for less.", title)
	case r.Status == "SUCCESS" && r.Error == "" && r.FinishedReason == "":
		return nil
	}
	said := strings.TrimSpace(r.Error + " " + stderrError(stderr, r.Error))
	if known := classify(said, now); known != nil {
		return known
	}
	return contract.Errorf(contract.ProcessError,
		"%s ended the turn early (%s). Try again; if it happens again, check that it works in a terminal. It said: %s",
		title, cmp.Or(r.FinishedReason, r.Status, "no status"), wire.Excerpt(said))
}

// stderrLine returns the rest of the last line with that prefix.
func stderrLine(stderr, prefix string) string {
	for _, line := range slices.Backward(strings.Split(stderr, "\n")) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			return strings.TrimSpace(rest)
		}
	}
	return ""
}

// stderrError returns agy's own error line, unless it only repeats what is
// known. Other lines may be an MCP server's, and say nothing of the turn.
func stderrError(stderr, known string) string {
	// Its "retryable" is no guide: it is true when the reset is a week away.
	var report struct {
		Short string `json:"short_error"`
	}
	_ = json.Unmarshal([]byte(stderrLine(stderr, "AGY_ERROR:")), &report) // Without one, Short stays empty.
	said := cmp.Or(report.Short, stderrLine(stderr, "Error:"))
	if strings.Contains(known, said) {
		return ""
	}
	return said
}

// codeOf recognises agy's error texts. It returns "" for any other.
func codeOf(said string) contract.Code {
	said = strings.ToLower(said)
	has := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(said, sign) })
	}
	switch {
	case has("exceeded the output token limit"):
		return contract.BufferLimit
	case has("invalid model selection", "not recognized as a known model", "conflicts with --effort", "--effort is not supported", "(code 404)"):
		return contract.ModelUnavailable
	case has("authentication failed", "authentication required", "please sign in", "unauthenticated", "(code 401)", "api key not valid"):
		return contract.AuthRequired
	case has("resource_exhausted", "(code 429)", "quota reached", "exhausted your capacity", "credits balance is too low"):
		return contract.RateLimited
	}
	return ""
}

// classify turns an error text into advice, or returns nil. It must never be
// given what the model said.
func classify(said string, now time.Time) *contract.Error {
	code := codeOf(said)
	var advice string
	switch code {
	case contract.BufferLimit:
		advice = "cut the answer at the model's output limit. Ask for a shorter answer, or continue the session."
	case contract.ModelUnavailable:
		advice = "cannot run that model or effort. Choose one that `agy models` lists."
	case contract.AuthRequired:
		advice = "is signed out, or its login was rejected. " + loginHint
	case contract.RateLimited:
		advice = "has reached a usage limit. Wait for the reset, or choose another model or backend."
	default:
		return nil
	}
	failure := contract.Errorf(code, "%s %s It said: %s", title, advice, wire.Excerpt(said))
	if code == contract.RateLimited {
		failure.ResetAt = resetTime(said, now)
	}
	return failure
}

// resetTime reads "Resets in 26h15m40s.", or returns the zero time.
func resetTime(said string, now time.Time) time.Time {
	_, rest, _ := strings.Cut(strings.ToLower(said), "resets in ")
	word, _, _ := strings.Cut(rest, " ")
	wait, err := time.ParseDuration(strings.TrimRight(word, ".,;)\n"))
	if err != nil {
		return time.Time{}
	}
	return now.Add(wait)
}
