package claude

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

const (
	stoppedAtLimit   = "max_tokens"
	stoppedAtContext = "model_context_window_exceeded"
	unknownSession   = "No conversation found"
	// quoteLimit bounds what an error quotes of the CLI's own words, in bytes.
	quoteLimit = 1000
)

// failure is what earlier events said of the cause of a failed result.
type failure struct {
	// kind is the error code of the CLI's synthetic message.
	kind    string
	resetAt time.Time
}

// explain classifies a failed result by its error fields. The model's words
// never count.
func (f failure) explain(result *event) *contract.Error {
	said := sentence(cmp.Or(strings.Join(result.Errors, "; "), result.Result, result.TerminalReason, result.Subtype))
	status := result.APIErrorStatus
	switch {
	case strings.Contains(strings.Join(result.Errors, "\n"), unknownSession):
		return sessionGone()
	case f.kind == "cloud_credential_error":
		return contract.Errorf(contract.AuthRequired,
			"Claude Code has no valid credentials for its cloud provider: %s Sign in to that cloud again, as with `aws sso login` or `gcloud auth application-default login`.", said)
	case f.kind == "account_on_hold":
		return contract.Errorf(contract.AuthRequired,
			"Claude Code's account is on hold: %s Settle that with Anthropic, or sign in to another account.", said)
	case f.kind == "verification_required":
		return contract.Errorf(contract.AuthRequired,
			"Claude Code's account must be verified first: %s Run `claude` in a terminal, and do as it says.", said)
	case f.kind == "authentication_failed", f.kind == "oauth_org_not_allowed", status == http.StatusUnauthorized:
		return contract.Errorf(contract.AuthRequired, "Claude Code has no valid login: %s %s", said, loginHint)
	case f.kind == "billing_error":
		return contract.Errorf(contract.AuthRequired,
			"Claude Code's account cannot pay for the turn: %s Add credit, or sign in to another account.", said)
	case f.kind == "rate_limit", status == http.StatusTooManyRequests:
		limited := contract.Errorf(contract.RateLimited,
			"Claude Code has reached a usage limit: %s Wait for it to reset, or use another backend.", said)
		limited.ResetAt = f.resetAt
		return limited
	case f.kind == "model_not_found", status == http.StatusNotFound:
		return contract.Errorf(contract.ModelUnavailable, "Claude Code cannot use that model: %s Name another model.", said)
	case f.kind == "max_output_tokens":
		return cutShort()
	case result.TerminalReason == "prompt_too_long", result.TerminalReason == "blocking_limit",
		status == http.StatusRequestEntityTooLarge:
		return contract.Errorf(contract.InputLimit,
			"The conversation is too long for the model: %s Send less, or start a new session.", said)
	case f.kind == "server_error", f.kind == "overloaded", status >= http.StatusInternalServerError:
		passing := contract.Errorf(contract.ProcessError, "Claude Code's provider failed: %s Try again shortly.", said)
		passing.Retryable = true
		return passing
	}
	return contract.Errorf(contract.ProcessError,
		"Claude Code could not finish: %s If it happens again, check that it works in a terminal.", said)
}

// explainExit describes an output that ended early.
func explainExit(conn *wire.Conn, died error, version string) error {
	for line := range strings.Lines(conn.Stderr()) {
		switch {
		case strings.HasPrefix(line, unknownSession):
			return sessionGone()
		case strings.HasPrefix(line, "error: unknown option"):
			return contract.Errorf(contract.CLIUnsupported,
				"Claude Code %s lacks an option that the profile of this turn needs (%s). Run `claude update`.",
				cmp.Or(version, "of this version"), strings.TrimSpace(line))
		}
	}
	return died
}

func sessionGone() *contract.Error {
	return contract.Errorf(contract.SessionInvalid,
		"Claude Code no longer has this conversation; its transcript may have been deleted. Start a new session.")
}

func cutShort() *contract.Error {
	return contract.Errorf(contract.BufferLimit,
		"The answer was cut off at the model's output limit. Ask for a shorter answer, or for one part at a time.")
}

// sentence makes the CLI's words fit into a message.
func sentence(text string) string {
	text = excerpt(text, quoteLimit)
	if text == "" {
		return "it gave no reason."
	}
	if !strings.ContainsAny(text[len(text)-1:], ".!?") {
		text += "."
	}
	return text
}
