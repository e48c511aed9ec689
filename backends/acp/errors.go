package acp

import (
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

// These codes are the protocol's own. Gemini CLI also uses HTTP statuses.
const (
	codeAuthRequired = -32000
	codeNotFound     = -32002
)

var goneWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)invalid session id|(unknown|no such|no previous) (session|conversation)|no (session|conversation)s? found|` +
		`(session|conversation)( with)?( id)?( \S*\d\S*)? (was )?(not found|does not exist)`)
})

// statusWords finds the HTTP status in a provider's error that an agent passes on.
var statusWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|"|HTTP |error: |status(?: code)?:? )(401|404|429)[ )".:]`)
})

// authWords are for an agent that passes on only the provider's text.
var authWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(invalid|incorrect|missing|no) (x-)?api[ _-]?key|api[ _-]?key (is )?(not valid|invalid|missing|expired)|` +
		`authentication[ _](required|failed|fails|error)|unauthorized|no auth credentials|invalid (bearer|access) token|token (has |is )?expired`)
})

// conversationIsGone needs the agent to say so, because SESSION_INVALID ends a
// session for good.
func conversationIsGone(err error) bool {
	refusal, ok := errors.AsType[*sdk.RequestError](err)
	return ok && (refusal.Code == codeNotFound || goneWords().MatchString(refusal.Message+" "+string(refusal.Data)))
}

// explain turns an error of call into advice. step completes "could not".
func (c *client) explain(err error, step string) error {
	return c.explainAs(err, contract.ProcessError, step+". Try again; if it happens again, check that it works in a terminal")
}

// explainAs gives a refusal the code, unless it is of a kind that any step can meet.
func (c *client) explainAs(err error, code contract.Code, step string) error {
	if errors.Is(err, io.EOF) {
		return c.conn.Died()
	}
	refusal, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return err
	}
	said := refusal.Message + " " + string(refusal.Data)
	// The texts are the agent's own errors, never what the model said.
	has := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(strings.ToLower(said), sign) })
	}
	status := refusal.Code
	if found := statusWords().FindStringSubmatch(said); found != nil && (status < http.StatusBadRequest || status >= http.StatusInternalServerError) {
		status, _ = strconv.Atoi(found[1]) // They are digits.
	}
	advice := "could not " + step + "."
	switch {
	case status == http.StatusTooManyRequests || has("too many requests", "exceeded your current quota", "rate limit", "usage limit", "resource_exhausted", "quota exceeded", "quota exhausted"):
		code, advice = contract.RateLimited, "has reached a usage limit. Wait for the reset, or choose another model or backend."
	case refusal.Code == codeAuthRequired || status == http.StatusUnauthorized || authWords().MatchString(said):
		code, advice = contract.AuthRequired, "is signed out, or its login was rejected. "+c.loginHint()
	case code != contract.SessionInvalid && (status == http.StatusNotFound || has("model") && has("not found", "unknown model", "does not exist")):
		code, advice = contract.ModelUnavailable, "cannot run that model. Choose one that `coagent8 models` lists."
	}
	return contract.Errorf(code, "%s %s It said: %s", c.title(), advice, wire.Excerpt(said))
}

// stopFailure is nil for a turn that the agent took to its end.
func (b backend) stopFailure(reason sdk.StopReason) error {
	switch reason {
	case sdk.StopReasonEndTurn:
		return nil
	case sdk.StopReasonMaxTokens:
		return contract.Errorf(contract.BufferLimit, "%s reached the model's token limit, so the answer is incomplete. Ask for less.", b.title())
	case sdk.StopReasonRefusal:
		return contract.Errorf(contract.PolicyDenied, "The model of %s declined the request. Rephrase it, or ask another backend.", b.title())
	default:
		return contract.Errorf(contract.ProcessError, "%s ended the turn early (%s). Continue the session, or ask for less.",
			b.title(), wire.Excerpt(string(reason)))
	}
}
