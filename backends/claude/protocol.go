package claude

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"coagent8/backends/internal/wire"
)

// Control requests. Each is sent once to a process, so its name is its id too.
const (
	requestInitialize = "initialize"
	requestInterrupt  = "interrupt"
	requestSettings   = "get_settings"
	requestUsage      = "get_usage"
)

func streamArgs() []string {
	return []string{"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"}
}

type controlRequest struct {
	Type      string `json:"type"`
	RequestID string `json:"request_id"`
	Request   struct {
		Subtype string `json:"subtype"`
		// SkipBehaviors spares get_usage a scan of every transcript.
		SkipBehaviors bool `json:"skip_behaviors,omitempty"`
	} `json:"request"`
}

func control(subtype string) controlRequest {
	request := controlRequest{Type: "control_request", RequestID: subtype}
	request.Request.Subtype = subtype
	request.Request.SkipBehaviors = subtype == requestUsage
	return request
}

type controlResponse struct {
	Subtype   string          `json:"subtype"`
	RequestID string          `json:"request_id"`
	Error     string          `json:"error,omitempty"`
	Response  json.RawMessage `json:"response,omitempty"`
}

type controlReply struct {
	Type     string          `json:"type"`
	Response controlResponse `json:"response"`
}

// refusal answers a request of the CLI's, which would otherwise wait for ever.
func refusal(requestID string) controlReply {
	return controlReply{"control_response", controlResponse{
		Subtype: "error", RequestID: requestID, Error: "Nobody is there to answer this request.",
	}}
}

type userMessage struct {
	Type string `json:"type"`
	UUID string `json:"uuid"`
	// ClientComposed keeps the prompt plain text: without it /clear is a command
	// and @path inlines a file.
	ClientComposed bool `json:"client_composed"`
	Message        struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"message"`
}

func prompt(id, text string) userMessage {
	message := userMessage{Type: "user", UUID: id, ClientComposed: true}
	message.Message.Role, message.Message.Content = "user", text
	return message
}

// initialization is the answer to initialize.
type initialization struct {
	Version        string         `json:"claude_code_version"`
	PermissionMode string         `json:"current_permission_mode"`
	Account        account        `json:"account"`
	Models         []catalogEntry `json:"models"`
}

// event is one line of output. Type and Subtype say which fields it has.
type event struct {
	Type      string `json:"type"`
	Subtype   string `json:"subtype"`
	SessionID string `json:"session_id"`

	// control_request and control_response
	RequestID string          `json:"request_id"`
	Response  controlResponse `json:"response"`

	// system/init
	Model          string   `json:"model"`
	PermissionMode string   `json:"permissionMode"`
	Sandboxed      bool     `json:"sandbox_enabled"`
	Tools          []string `json:"tools"`
	MCPServers     []struct {
		Name string `json:"name"`
	} `json:"mcp_servers"`

	// system/api_retry, and Error on a synthetic assistant message
	Error        string  `json:"error"`
	ErrorStatus  int     `json:"error_status"`
	RetryDelayMS float64 `json:"retry_delay_ms"`

	// system/status
	Status string `json:"status"`

	Stream    streamEvent   `json:"event"`
	Message   modelMessage  `json:"message"`
	RateLimit rateLimitInfo `json:"rate_limit_info"`

	// result
	PromptID       string          `json:"user_message_uuid"`
	IsError        bool            `json:"is_error"`
	Result         string          `json:"result"`
	Errors         []string        `json:"errors"`
	APIErrorStatus int             `json:"api_error_status"`
	StopReason     string          `json:"stop_reason"`
	TerminalReason string          `json:"terminal_reason"`
	Usage          tokenUsage      `json:"usage"`
	Structured     json.RawMessage `json:"structured_output"`
	Denials        []struct {
		Tool  string    `json:"tool_name"`
		Input toolInput `json:"tool_input"`
	} `json:"permission_denials"`
}

type streamEvent struct {
	Type  string `json:"type"`
	Block block  `json:"content_block"`
	Delta struct {
		Type       string `json:"type"`
		Text       string `json:"text"`
		StopReason string `json:"stop_reason"`
	} `json:"delta"`
	// Message is in message_start, and Usage in message_delta.
	Message modelMessage `json:"message"`
	Usage   tokenUsage   `json:"usage"`
}

type modelMessage struct {
	ID         string     `json:"id"`
	Model      string     `json:"model"`
	StopReason string     `json:"stop_reason"`
	Content    []block    `json:"content"`
	Usage      tokenUsage `json:"usage"`
}

type block struct {
	Type  string   `json:"type"`
	Text  string   `json:"text"`
	Name  string   `json:"name"`
	Input rawInput `json:"input"`
	ID    string   `json:"id"`
	// CallID and Result are in a tool_result.
	CallID string          `json:"tool_use_id"`
	Result json.RawMessage `json:"content"`
}

type toolInput struct {
	FilePath string `json:"file_path"`
	Path     string `json:"path"`
	Pattern  string `json:"pattern"`
	Command  string `json:"command"`
}

// tokenUsage is one request's or, in a result, the turn's own. The result's other counts are cumulative.
type tokenUsage struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

// decode returns an event with no Type for a line that is of no use.
func decode(line wire.Line) (*event, error) {
	if line.Cut {
		switch line.Peek("type") {
		// A result states its type late, after the answer.
		case "", "result", "assistant", "stream_event":
			return nil, wire.TooLong()
		}
		return &event{}, nil
	}
	var e event
	if !decodeLeniently(line.Data, &e) {
		return &event{}, nil
	}
	return &e, nil
}

// decodeLeniently leaves a field of an unexpected type empty, since events of
// different kinds use one name for different things.
func decodeLeniently(data []byte, into any) bool {
	err := json.Unmarshal(data, into)
	_, mismatch := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mismatch
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It cannot fail.
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func isUUID(id string) bool {
	shape := strings.Map(func(r rune) rune {
		if strings.ContainsRune("0123456789abcdefABCDEF", r) {
			return '0'
		}
		return r
	}, id)
	return shape == "00000000-0000-0000-0000-000000000000"
}
