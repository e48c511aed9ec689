package execution

import (
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/consulting"
	"coagent8/execution/internal/delegating"
	"coagent8/execution/internal/reviewing"
)

// What the faces give to the engine. Each type is described beside the code that reads it.
type (
	// Caller is whoever made a call. Every field is optional.
	Caller = call.Caller
	// Common are the arguments that all calls to a model share. Every field is optional.
	Common = call.Common
	// CheckRequest names the checks of a call. With none, the repository's apply.
	CheckRequest = call.CheckRequest
	// ConsultRequest asks another agent a question.
	ConsultRequest = consulting.ConsultRequest
	// ReviewRequest asks for a verdict on a change.
	ReviewRequest = reviewing.ReviewRequest
	// DelegateRequest hands a task to another agent.
	DelegateRequest = delegating.DelegateRequest

	// Question asks the user for all the approvals of one call.
	Question = call.Question
	// Answer is the user's, and nobody else's.
	Answer = call.Answer
	// Refusal is a recent call that ended for want of approval.
	Refusal = call.Refusal
)

// The answers. Unanswered is also for a form that failed, or came late.
const (
	Unanswered = call.Unanswered
	No         = call.No
	Once       = call.Once
	Always     = call.Always
)

// Bounds on Common.Timeout, and on a delegation's fix rounds.
const (
	MinTimeout         = call.MinTimeout
	MaxTimeout         = 30 * time.Minute
	MaxDelegateTimeout = 4 * time.Hour
	MaxRounds          = delegating.MaxRounds
	DefaultRounds      = delegating.DefaultRounds
)

// TaskTypes lists the values of ConsultRequest.TaskType.
func TaskTypes() []string { return consulting.TaskTypes() }
