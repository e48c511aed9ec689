// Package contract holds the data that every layer shares: error codes, turn
// events, usage, models and quota. It imports nothing of the project.
package contract

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"
)

// Code classifies a failure. The values are public: programs match on them.
type Code string

// The error codes. docs/troubleshooting.md explains each.
const (
	CLINotFound        Code = "CLI_NOT_FOUND"
	CLIUnsupported     Code = "CLI_UNSUPPORTED"
	AuthRequired       Code = "AUTH_REQUIRED"
	ModelUnavailable   Code = "MODEL_UNAVAILABLE"
	RateLimited        Code = "RATE_LIMITED"
	SessionInvalid     Code = "SESSION_INVALID"
	SessionBusy        Code = "SESSION_BUSY"
	Aborted            Code = "ABORTED"
	Timeout            Code = "TIMEOUT"
	SandboxUnavailable Code = "SANDBOX_UNAVAILABLE"
	ProtocolError      Code = "PROTOCOL_ERROR"
	BufferLimit        Code = "BUFFER_LIMIT"
	InputLimit         Code = "INPUT_LIMIT"
	ProcessError       Code = "PROCESS_ERROR"
	HistoryError       Code = "HISTORY_ERROR"
	PolicyDenied       Code = "POLICY_DENIED"
	PriceLimit         Code = "PRICE_LIMIT"
	NestedTurn         Code = "NESTED_TURN"
	ConfigInvalid      Code = "CONFIG_INVALID"
	WorkspaceInvalid   Code = "WORKSPACE_INVALID"
	ScriptError        Code = "SCRIPT_ERROR"
	ApplyConflict      Code = "APPLY_CONFLICT"
	ResourceLimit      Code = "RESOURCE_LIMIT"
)

// OverMemory ends a sentence about processes that were killed for their memory.
func OverMemory(capMiB, peakMiB int) string {
	return fmt.Sprintf("reached the memory cap of %d MiB, with a peak of %d MiB. If that much is needed, raise limits.memoryMiB in the configuration.", capMiB, peakMiB)
}

// Error is a failure that its reader can act on: Message says what happened
// and what to do.
type Error struct {
	Code      Code   `json:"code"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable"`
	// ResetAt is when a rate limit ends, if the CLI said.
	ResetAt time.Time `json:"-"`
	// Misuse marks a fault in the arguments themselves.
	Misuse bool `json:"-"`
	// Advice is the message for each face, if they differ.
	Advice Advice `json:"-"`
}

// BadArgument makes the INPUT_LIMIT error for an argument that cannot be right.
func BadArgument(format string, args ...any) *Error {
	err := Errorf(InputLimit, format, args...)
	err.Misuse = true
	return err
}

// Errorf makes an Error that is retryable if its code always is.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{
		Code:      code,
		Message:   fmt.Sprintf(format, args...),
		Advice:    Worded(format, args...),
		Retryable: code == Timeout || code == RateLimited || code == SessionBusy,
	}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// AsError gives any error a code. It returns nil for nil.
func AsError(err error) *Error {
	if err == nil {
		return nil
	}
	if typed, ok := errors.AsType[*Error](err); ok {
		return typed
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Errorf(Timeout, "The call ran out of time. Raise its timeout or ask for less.")
	case errors.Is(err, context.Canceled):
		return Errorf(Aborted, "The call was cancelled.")
	}
	return Errorf(ProcessError, "%v", err)
}

// HasCode reports whether err is an Error with that code.
func HasCode(err error, code Code) bool {
	return err != nil && AsError(err).Code == code
}

// Recover turns a panic into *err, when it is deferred. Every goroutine that works
// for a call uses it, so that one call's bug does not end the others.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		fmt.Fprintf(os.Stderr, "coagent8: panic: %v\n%s", cause, debug.Stack())
		*err = Errorf(ProcessError, "coagent8 hit a bug of its own (%v). Please report it: `coagent8 issue` drafts the report.", cause)
	}
}

// IsCoded reports whether err already is an Error.
func IsCoded(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}
