package execution

import (
	"cmp"
	"context"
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

func (c Caller) mayWrite() error {
	if c.ReadOnly {
		return contract.Errorf(contract.PolicyDenied,
			"This host says that its session is read-only, so it may neither delegate nor apply. Ask the user to allow edits, or use consult.")
	}
	return nil
}

// report passes on a line of progress, and returns it as it was shown.
func (c Caller) report(line string) string {
	line = text.Clip(text.OneLine(security.Clean(line)), 200)
	if c.Progress != nil {
		c.Progress(line)
	}
	return line
}

// patience ends when the caller of a call that began then must have a result.
func (c Caller) patience(parent context.Context, began time.Time) (context.Context, context.CancelFunc) {
	if c.MaxWait <= 0 {
		return context.WithCancel(parent)
	}
	return context.WithDeadline(parent, began.Add(c.MaxWait))
}

// Common are the arguments that all calls to a model share. Every field is
// optional.
type Common struct {
	Backend, Model, Effort string
	// PriceBelow is an exclusive limit, in USD per million output tokens.
	PriceBelow *float64
	// Session is the handle of the session to continue.
	Session string
	// Async returns a `running` result as soon as the work has started.
	Async bool
	// Timeout bounds the whole call.
	Timeout   time.Duration
	Workspace string
}

func (c Common) want() turn.Want {
	return turn.Want{Backend: keyword(c.Backend), Model: modelName(c.Model), Effort: keyword(c.Effort), PriceBelow: c.PriceBelow}
}

// modelName takes "default" for no name. A CLI would resolve that word itself,
// where the user's rules could not see which model it is.
func modelName(name string) string {
	if keyword(name) == "default" {
		return ""
	}
	return strings.TrimSpace(name)
}

func keyword(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// Bounds on Common.Timeout.
const (
	MinTimeout     = 100 * time.Millisecond
	MaxTimeout     = 30 * time.Minute
	defaultTimeout = 15 * time.Minute
	maxTeardown    = 3 * time.Second
)

// timeLimits are one kind of call's default and largest timeout.
type timeLimits struct{ usual, most time.Duration }

var turnLimits = timeLimits{usual: defaultTimeout, most: MaxTimeout}

// budget starts a call's one clock. The context ends grace before the timeout,
// which leaves that long for teardown.
func (l timeLimits) budget(parent context.Context, timeout time.Duration) (ctx context.Context, grace time.Duration, stop func(), err error) {
	timeout = cmp.Or(timeout, l.usual)
	if timeout < MinTimeout || timeout > l.most {
		return nil, 0, nil, contract.BadArgument("The timeout must be from %s to %s, not %s.", MinTimeout, l.most, timeout)
	}
	grace = min(maxTeardown, timeout/5)
	ctx, stop = context.WithTimeoutCause(parent, timeout-grace, contract.Errorf(contract.Timeout,
		"The call used up its %s. Raise timeout_ms (--timeout), or ask for less.", timeout))
	return ctx, grace, stop, nil
}
