package agy

import (
	"encoding/json"

	"coagent8/internal/contract"
)

// userEvent is the one line that we send.
type userEvent struct {
	Event   string      `json:"event"`
	Message userMessage `json:"message"`
}

type userMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// event is a line of agy's output. Event names the field that is filled.
type event struct {
	Event        string `json:"event"`
	Conversation string `json:"conversation_id"`
	Init         struct {
		// Model is present only if one was asked for.
		Model          string `json:"model"`
		PermissionMode string `json:"permission_mode"`
	} `json:"init"`
	Step   step   `json:"step_update"`
	Result result `json:"result"`
}

type step struct {
	Conversation string  `json:"conversation_id"`
	Index        int     `json:"step_index"`
	State        string  `json:"state"`
	Type         string  `json:"step_type"`
	Text         string  `json:"text_delta"`
	Usage        *tokens `json:"usage"`
	Tool         string  `json:"tool_name"`
	ToolInfo     struct {
		Parameters parameters `json:"parameters"`
		Error      struct {
			Message string `json:"message"`
		} `json:"error"`
	} `json:"tool_info"`
}

// parameters are those that say what a tool works on. Their names vary with
// the tool and the version.
type parameters struct {
	AbsolutePath  string `json:"AbsolutePath"`
	Path          string `json:"Path"`
	TargetFile    string `json:"TargetFile"`
	DirectoryPath string `json:"DirectoryPath"`
	CommandLine   string `json:"CommandLine"`
	Query         string `json:"Query"`
	Pattern       string `json:"Pattern"`
}

// tokens counts one model request. Input excludes CacheRead, and Output
// includes thinking.
type tokens struct {
	Input     int64 `json:"input_tokens"`
	Output    int64 `json:"output_tokens"`
	CacheRead int64 `json:"cache_read_tokens"`
}

func (t tokens) usage() contract.Usage {
	return contract.Usage{Input: t.Input + t.CacheRead, Cached: t.CacheRead, Output: t.Output}
}

// result ends a run. Its usage is left out, being the whole conversation's.
type result struct {
	Conversation string `json:"conversation_id"`
	Status       string `json:"status"`
	// Response joins all of the turn's text, narration too.
	Response string `json:"response"`
	Error    string `json:"error"`
	// Structured can be null on a success, even though a schema was given.
	Structured json.RawMessage `json:"structured_output"`
	// FinishedReason is set, since 1.4.11, when the run ended early.
	FinishedReason string `json:"finished_reason"`
	DeniedActions  []struct {
		Action string `json:"action"`
	} `json:"denied_actions"`
}
