package contract

import "time"

// Bounds of one turn, in bytes.
const (
	MaxPrompt = 4 << 20
	MaxAnswer = 1 << 20
)

// EventKind says what an Event reports.
type EventKind string

const (
	// EventStarted comes once, as soon as the CLI has named its conversation
	// and confirmed the profile. Text is the conversation's id.
	EventStarted EventKind = "started"
	// EventText is the next fragment of what the model says. Separate messages
	// are joined by a blank line. Reasoning is never reported.
	EventText EventKind = "text"
	// EventActivity is one short line on what the agent is doing, such as
	// "reading retry.go" or "retrying after HTTP 500". It holds no tool output.
	EventActivity EventKind = "activity"
)

// Event is something that happened during a turn.
type Event struct {
	Kind EventKind
	Text string
}

// Usage counts tokens in one way for every CLI: Input includes Cached and
// CacheWrite, and Output includes reasoning.
type Usage struct {
	Input      int64 `json:"input_tokens"`
	Cached     int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_tokens"`
	Output     int64 `json:"output_tokens"`
}

// Plus returns the sum of two counts.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		Input:      u.Input + other.Input,
		Cached:     u.Cached + other.Cached,
		CacheWrite: u.CacheWrite + other.CacheWrite,
		Output:     u.Output + other.Output,
	}
}

// Beyond returns how far each count exceeds the other's.
func (u Usage) Beyond(other Usage) Usage {
	return Usage{
		Input:      max(u.Input-other.Input, 0),
		Cached:     max(u.Cached-other.Cached, 0),
		CacheWrite: max(u.CacheWrite-other.CacheWrite, 0),
		Output:     max(u.Output-other.Output, 0),
	}
}

// Model is one entry of a CLI's catalog.
type Model struct {
	// ID is the full id: what the CLI is given, and what policy lists match.
	ID      string   `json:"id"`
	Aliases []string `json:"aliases,omitempty"`
	// Efforts are the reasoning efforts that the model accepts.
	Efforts []string `json:"efforts,omitempty"`
}

// Quota is the tightest window of a subscription's allowance.
type Quota struct {
	// Remaining runs from 0 to 1.
	Remaining  float64   `json:"remaining"`
	ResetAt    time.Time `json:"reset_at,omitzero"`
	MeasuredAt time.Time `json:"measured_at"`
}
