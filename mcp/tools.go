package mcp

import (
	"context"
	"encoding/json"
	"maps"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/internal/schema"
)

// tool is one MCP tool. Every host's model pays for these words in every
// conversation, so a test holds their total size.
type tool struct {
	name, description string
	annotations       sdk.ToolAnnotations
	properties        map[string]property
	required          []string
	run               runFunc

	compile   sync.Once
	validator *schema.Schema
}

// runFunc serves a call whose arguments have passed the tool's schema.
type runFunc func(context.Context, *execution.Engine, execution.Caller, json.RawMessage) (*result.Result, error)

func tools() []*tool {
	return []*tool{consultTool(), reviewTool(), delegateTool(), sessionTool(), cancelTool(), doctorTool(), issueTool()}
}

func (t *tool) inputSchema() inputSchema {
	return inputSchema{Type: "object", Properties: t.properties, Required: t.required}
}

func (t *tool) definition() *sdk.Tool {
	return &sdk.Tool{Name: t.name, Description: t.description, InputSchema: encode(t.inputSchema()), Annotations: &t.annotations}
}

// typed decodes a tool's arguments for its handler.
func typed[A any](run func(context.Context, *execution.Engine, execution.Caller, A) *result.Result) runFunc {
	return func(ctx context.Context, engine *execution.Engine, caller execution.Caller, raw json.RawMessage) (*result.Result, error) {
		var arguments A
		if err := json.Unmarshal(raw, &arguments); err != nil {
			return nil, err
		}
		return run(ctx, engine, caller, arguments), nil
	}
}

// commonArguments are shared by the tools that run turns. Integers are float64,
// since JSON Schema counts 1e3 and 1000.0 as integers and encoding/json does not.
type commonArguments struct {
	Backend    string   `json:"backend"`
	Model      string   `json:"model"`
	Effort     string   `json:"reasoning_effort"`
	Role       string   `json:"role"`
	PriceBelow *float64 `json:"output_price_below"`
	Session    string   `json:"session_handle"`
	Mode       string   `json:"mode"`
	TimeoutMS  float64  `json:"timeout_ms"`
	Workspace  string   `json:"workspace_path"`
}

func (a commonArguments) common() execution.Common {
	return execution.Common{
		Backend: a.Backend, Model: a.Model, Effort: a.Effort, Role: a.Role, PriceBelow: a.PriceBelow, Session: a.Session, Async: a.Mode == "async", Detached: a.Mode == "detached",
		Timeout: time.Duration(a.TimeoutMS) * time.Millisecond, Workspace: a.Workspace,
	}
}

func withCommon(maxTimeout time.Duration, own map[string]property) map[string]property {
	properties := map[string]property{
		"backend":            stringOf("auto (default), smart_quota, codex, claude, agy"),
		"model":              stringOf("Omit unless the user named one"),
		"reasoning_effort":   stringOf(""),
		"role":               stringOf(""),
		"output_price_below": numberOf("USD per million output tokens"),
		"session_handle":     stringOf("Continue it"),
		"mode":               oneOf("sync", "async", "detached"),
		"timeout_ms":         integerIn(execution.MinTimeout.Milliseconds(), maxTimeout.Milliseconds()),
		"workspace_path":     stringOf(""),
	}
	maps.Copy(properties, own)
	return properties
}

const panelDescription = "2-5 of [role=]backend[:model]"

// splitPanel accepts the command line's spelling, "codex,claude", too.
func splitPanel(members []string) []string {
	if len(members) != 1 {
		return members
	}
	return strings.Split(members[0], ",")
}
