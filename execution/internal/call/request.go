package call

import (
	"context"
	"errors"
	"strings"
	"time"

	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/security"
)

// Caller is whoever made a call. Every field is optional.
type Caller struct {
	// Client is the MCP client's name.
	Client string
	// CommandLine says that the call was typed, and so may give `last` for a handle.
	CommandLine bool
	// Root asks the host for its folder. It returns "" if there is none.
	Root func(context.Context) string
	// Progress receives one clean line on what is happening now. It may be
	// called concurrently, and must not block.
	Progress func(string)
	// Ask puts a question to the user, never to a model.
	Ask func(context.Context, Question) Answer
	// ReadOnly says that the host has declared its own session read-only.
	ReadOnly bool
	// MaxWait is how long the caller can wait. Work that takes longer gives a
	// `running` result, and goes on. Zero is no limit.
	MaxWait time.Duration
}

// MayWrite refuses a host that has declared itself read-only.
func MayWrite(c Caller) error {
	if c.ReadOnly {
		return contract.Errorf(contract.PolicyDenied,
			"This host says that its session is read-only, so it may neither delegate nor apply. Ask the user to allow edits, or use consult.")
	}
	return nil
}

// Report passes on a line of progress, and returns it as it was shown.
func Report(c Caller, line string) string {
	line = text.Clip(text.OneLine(security.Clean(line)), 200)
	if c.Progress != nil {
		c.Progress(line)
	}
	return line
}

// Patience ends when the caller of a call that began then must have a result.
func Patience(parent context.Context, c Caller, began time.Time) (context.Context, context.CancelFunc) {
	if c.MaxWait <= 0 {
		return context.WithCancel(parent)
	}
	return context.WithDeadline(parent, began.Add(c.MaxWait))
}

// Common are the arguments that all calls to a model share. Every field is
// optional.
type Common struct {
	Backend, Model, Effort string
	// Role names instructions for the agent, whose backend, model and effort yield to those above.
	Role string `json:",omitempty"`
	// PriceBelow is an exclusive limit, in USD per million output tokens.
	PriceBelow *float64
	// Session is the handle of the session to continue, the start of its digits, or its name.
	Session string
	// Name is given to the session, and then serves as its handle.
	Name string
	// Async returns a `running` result as soon as the work has started.
	Async bool
	// Detached is Async in a process of its own, which outlives this one.
	Detached bool
	// Timeout bounds the whole call.
	Timeout   time.Duration
	Workspace string
}

// WantOf is the agent that a request asks for.
func WantOf(c Common) turn.Want {
	return turn.Want{Backend: Keyword(c.Backend), Model: modelName(c.Model), Effort: Keyword(c.Effort), PriceBelow: c.PriceBelow}
}

// modelName takes "default" for no name. A CLI would resolve that word itself,
// where the user's rules could not see which model it is.
func modelName(name string) string {
	if Keyword(name) == "default" {
		return ""
	}
	return strings.TrimSpace(name)
}

// Keyword forgives the case of a fixed word, and space around it.
func Keyword(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// ParseMember reads backend[:model]. A model's own name may have a colon too.
func ParseMember(member string) turn.Want {
	backend, model, _ := strings.Cut(member, ":")
	return turn.Want{Backend: Keyword(backend), Model: modelName(model)}
}

// Concerning says which of a call's agents an error is about.
func Concerning(who string, err error) error {
	explained := *contract.AsError(err)
	explained.Message = who + ": " + explained.Message
	return &explained
}

// Interruption is the cause with which work ends when its request has. A deadline
// stays one, so that it reads as TIMEOUT and not as a cancellation.
func Interruption(request context.Context) error {
	if cause := context.Cause(request); contract.HasCode(cause, contract.Timeout) {
		return cause
	} else if errors.Is(request.Err(), context.DeadlineExceeded) {
		return contract.AsError(request.Err())
	}
	return context.Canceled
}
