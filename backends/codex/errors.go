package codex

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"coagent8/internal/contract"
)

// quoteLength bounds Codex's own words in an error, in bytes.
const quoteLength = 600

// turnError is why a model request failed.
type turnError struct {
	Message string    `json:"message"`
	Details string    `json:"additionalDetails"`
	Info    errorInfo `json:"codexErrorInfo"`
}

// errorInfo is a word, or an object whose one key is that word.
type errorInfo struct {
	kind   string
	status int
}

// UnmarshalJSON leaves a shape that it does not know unclassified.
func (i *errorInfo) UnmarshalJSON(data []byte) error {
	var object map[string]struct {
		Status int `json:"httpStatusCode"`
	}
	if json.Unmarshal(data, &i.kind) != nil && json.Unmarshal(data, &object) == nil {
		for kind, detail := range object {
			i.kind, i.status = kind, detail.Status
		}
	}
	return nil
}

func (e turnError) isUnauthorized() bool {
	return e.Info.kind == "unauthorized" || e.Info.status == http.StatusUnauthorized || expiredLogin(e.Message+e.Details)
}

func expiredLogin(message string) bool {
	return strings.Contains(message, "access token could not be refreshed") || strings.Contains(message, "routing discovery unauthorized")
}

func (e turnError) isOutputLimit() bool {
	return strings.Contains(e.Message+e.Details, "reason: max_output_tokens")
}

func (e turnError) retryActivity() string {
	if e.Info.status != 0 {
		return "retrying after HTTP " + strconv.Itoa(e.Info.status)
	}
	return "retrying after a failed request"
}

func (e turnError) classify(quota *contract.Quota) *contract.Error {
	said := e.Message
	if e.Details != "" {
		// Beside details, the message is only "Reconnecting... 1/5".
		said = e.Details
	}
	said = quote(said)
	switch kind := e.Info.kind; {
	case e.isUnauthorized():
		return contract.Errorf(contract.AuthRequired,
			"Codex's login or API key was rejected. %s With a custom provider, check its key.%s", loginHint, said)
	case strings.HasPrefix(e.Message, "Missing environment variable"):
		return contract.Errorf(contract.AuthRequired,
			"Codex's provider has no key. Set its variable in the environment that starts coagent8.%s", said)
	case kind == "usageLimitExceeded", kind == "rateLimitExceeded", strings.HasSuffix(kind, "SpendLimitExceeded"),
		e.Info.status == http.StatusTooManyRequests:
		failure := contract.Errorf(contract.RateLimited,
			"Codex has reached a usage or rate limit. Wait for it to reset, or use another backend.%s", said)
		if quota != nil && quota.Remaining == 0 && !quota.ResetAt.IsZero() {
			failure.ResetAt = quota.ResetAt
		} else {
			failure.ResetAt = resetTime(e.Message, time.Now())
		}
		return failure
	// Older releases give only the status.
	case kind == "modelNotFound", rejectsModel(e.Message), e.Info.status == http.StatusNotFound && strings.Contains(strings.ToLower(e.Message), "model `"):
		return contract.Errorf(contract.ModelUnavailable,
			"Codex cannot use that model. Choose another; `coagent8 doctor` lists them.%s", said)
	case kind == "contextWindowExceeded":
		return contract.Errorf(contract.InputLimit,
			"The conversation no longer fits the model's context window. Send less, or start a new session.%s", said)
	case e.isOutputLimit():
		return contract.Errorf(contract.BufferLimit,
			"The answer was cut off at the model's output limit. Ask for a shorter answer.%s", said)
	case kind == "sandboxError":
		return contract.AsError(sandboxBroken(e.Message))
	case kind == "internalServerError", kind == "serverOverloaded", kind == "httpConnectionFailed",
		strings.HasPrefix(kind, "response"), strings.HasPrefix(e.Message, "stream disconnected"):
		failure := contract.Errorf(contract.ProcessError,
			"Codex could not get an answer from its provider. Check the connection and try again.%s", said)
		failure.Retryable = e.Info.status < http.StatusBadRequest || e.Info.status >= http.StatusInternalServerError
		return failure
	}
	return contract.Errorf(contract.ProcessError, "Codex could not finish the turn. Deal with the cause and try again.%s", said)
}

// rejectsModel recognises an HTTP 400 about the model, whose body Codex passes
// on unclassified.
func rejectsModel(message string) bool {
	return strings.Contains(message, `"model_not_found"`) || strings.Contains(message, "model is not supported")
}

// resetTime reads "try again at 3:04 PM" or "... at Jan 2nd, 2030 3:04 PM",
// which Codex writes in local time. It is zero if the message has neither.
func resetTime(message string, now time.Time) time.Time {
	_, when, _ := strings.Cut(message, "ry again at ")
	when, _, _ = strings.Cut(when, ".")
	when = strings.NewReplacer("st,", ",", "nd,", ",", "rd,", ",", "th,", ",").Replace(when)
	if !strings.Contains(when, ",") {
		when = now.Format("Jan 2, 2006 ") + when
	}
	at, _ := time.ParseInLocation("Jan 2, 2006 3:04 PM", when, now.Location())
	return at
}

// refusal classifies a failed request. Nearly all share one JSON-RPC code, which
// leaves only the text.
func refusal(method, message string) error {
	has := func(text string) bool { return strings.Contains(message, text) }
	switch {
	case has("active writer"):
		return contract.Errorf(contract.SessionBusy, "Another Codex process has this conversation open. Close it there, then try again.")
	case expiredLogin(message):
		return contract.Errorf(contract.AuthRequired, "Codex's login has expired. %s%s", loginHint, quote(message))
	case has("routing discovery"):
		failure := contract.Errorf(contract.ProcessError, "Codex could not reach ChatGPT to check its login. Check the connection and try again.%s", quote(message))
		failure.Retryable = true
		return failure
	case has("default_permissions"), has("permission profile"), has("requirements"), has("sandbox"):
		return unconfirmed("it refused the profile (" + shorten(message, quoteLength) + ")")
	case has("failed to load config"), method == "config/read":
		return contract.Errorf(contract.ConfigInvalid, "Codex cannot load its own configuration. Correct its config.toml.%s", quote(message))
	case method == "thread/resume":
		return sessionInvalid(message)
	case method == "turn/start" && has("exceeds the maximum length"):
		return contract.Errorf(contract.InputLimit, "The prompt is too long for Codex. Send less, or name files for it to read.%s", quote(message))
	}
	return contract.Errorf(contract.ProcessError, "Codex refused the %s request. Check that it works in a terminal.%s", method, quote(message))
}

func sessionInvalid(message string) error {
	return contract.Errorf(contract.SessionInvalid,
		"Codex cannot continue this conversation; it may have been deleted or archived. Start a new session.%s", quote(message))
}

// quote is the last sentence of an error, or "" if Codex said nothing.
func quote(message string) string {
	if message = shorten(message, quoteLength); message == "" {
		return ""
	}
	return " Codex said: " + message
}
