package turn

import (
	"cmp"
	"crypto/sha256"
	"regexp"
	"sync"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/storage/config"
)

// maxOpenCalls bounds the memory for a CLI that never ends its calls.
const maxOpenCalls = 1000

// pauses matches a command line that waits before it looks.
var pauses = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[;&|(\n]|\bdo\s|\s-l?c\s+['"]?|-command\s+['"]?)\s*(sleep\s+[\d$.]|start-sleep\s|timeout\s+/t\s)`)
})

type digest = [sha256.Size]byte

// openCall is one that has not ended.
type openCall struct {
	activity      string
	input         digest
	runs, pausing bool
}

// limiter holds one turn to the user's limits.
type limiter struct {
	limits config.Limits
	title  string
	stop   func(cause error)
	// breach is the first limit that was passed.
	breach error

	open           map[string]openCall
	calls, repeats int
	// last is the input and the result of the call that ended last.
	last [2]digest
}

func (l *limiter) end(format string, args ...any) {
	if l.breach == nil {
		l.breach = contract.Errorf(contract.ResourceLimit, "%s was stopped: "+format, append([]any{l.title}, args...)...)
		l.stop(l.breach)
	}
}

func (l *limiter) overMemory(peakMiB int) {
	l.end("with its commands it %s", contract.OverMemory(l.limits.MemoryMiB, peakMiB))
}

func (l *limiter) see(told backends.ToolCall) {
	if l.open == nil || len(l.open) >= maxOpenCalls {
		l.open = map[string]openCall{}
	}
	call, known := l.open[told.ID]
	call.activity = cmp.Or(told.Activity, call.activity)
	call.runs = call.runs || told.Command != ""
	call.pausing = call.pausing || told.Command != "" && pauses().MatchString(told.Command)
	if told.Input != "" {
		call.input = sha256.Sum256([]byte(told.Input))
	}
	if l.open[told.ID] = call; told.Ended {
		delete(l.open, told.ID)
	}
	if !known {
		if l.calls++; l.limits.ToolCalls > 0 && l.calls > l.limits.ToolCalls {
			l.end("it began tool call %d (%s), and the cap is %d. Ask for less, or raise limits.toolCalls in the configuration.",
				l.calls, call.shown(), l.limits.ToolCalls)
		}
	}
	if told.Ended {
		l.compare(call, sha256.Sum256([]byte(told.Result)))
	}
}

// compare counts a call that has ended. To look again after a pause, or while a
// command is running, is to poll.
func (l *limiter) compare(call openCall, result digest) {
	// Calls whose input is unknown cannot be called the same.
	if now := [2]digest{call.input, result}; now != l.last || call.input == (digest{}) {
		l.last, l.repeats = now, 0
	}
	if call.pausing || l.commandRuns() {
		return
	}
	if l.repeats++; l.limits.Repeats > 0 && l.repeats >= l.limits.Repeats {
		l.end("it made the same call with the same result %d times running (%s). "+
			"Reword the task or try another model. If that was meant, raise limits.repeats in the configuration; 0 turns it off.",
			l.repeats, call.shown())
	}
}

func (l *limiter) commandRuns() bool {
	for _, call := range l.open {
		if call.runs {
			return true
		}
	}
	return false
}

func (c openCall) shown() string { return security.Clean(cmp.Or(c.activity, "using a tool")) }
