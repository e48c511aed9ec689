// Package box runs one script in a process of its own, which can only ask its parent for things.
//
// They speak in JSON lines, and take turns. The parent sends a Start, which the box answers with
// Ready, and then a Settle for each call. After each of those the script runs as far as it can, and its last message is
// Idle, Done or Fault. So the parent knows when JavaScript runs, and can kill what no interrupt stops.
package box

import (
	"encoding/json"
	"time"
)

// Argument makes this program a box.
const Argument = "coagent8-script"

// Limits are for one run of a script. Scripts see them as context.limits.
type Limits struct {
	SourceBytes int `json:"sourceBytes"`
	MemoryBytes int `json:"memoryBytes"`
	// TimeMS is JavaScript's own time, without that of its calls.
	TimeMS      int `json:"timeMs"`
	Calls       int `json:"calls"`
	AtOnce      int `json:"atOnce"`
	ResultBytes int `json:"resultBytes"`
	// TimeoutMS and MaxCostUSD cover the whole run.
	TimeoutMS  int64    `json:"timeoutMs"`
	MaxCostUSD *float64 `json:"maxCostUsd"`
}

// Time is TimeMS.
func (l Limits) Time() time.Duration { return time.Duration(l.TimeMS) * time.Millisecond }

// Start is the parent's first message.
type Start struct {
	Source    string          `json:"source"`
	Args      json.RawMessage `json:"args"`
	Workspace string          `json:"workspace"`
	Limits    Limits          `json:"limits"`
	Tools     []string        `json:"tools"`
	// DryRun only compiles.
	DryRun bool `json:"dryRun"`
}

// Settle ends a call with its --json object. One that has an error rejects.
type Settle struct {
	ID     int             `json:"id"`
	Result json.RawMessage `json:"result"`
}

// The types of Message.
const (
	Ready    = "ready"
	Call     = "call"
	Log      = "log"
	Progress = "progress"
	Idle     = "idle"
	Done     = "done"
	Fault    = "fault"
)

// The kinds of fault. They are public.
const (
	Syntax    = "syntax"
	Exception = "exception"
	Time      = "time"
	Memory    = "memory"
	Recursion = "recursion"
	Stuck     = "stuck"
	Result    = "result"
	Calls     = "calls"
	Tool      = "tool"
)

// Message is the box's. Text is a call's arguments, a line to show, the answer, or what went wrong.
type Message struct {
	Type string `json:"type"`
	ID   int    `json:"id,omitempty"`
	Tool string `json:"tool,omitempty"`
	Kind string `json:"kind,omitempty"`
	Text string `json:"text,omitempty"`
	// Line is the script's own, or 0 if it is not known.
	Line int `json:"line,omitempty"`
}
