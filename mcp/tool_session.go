package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/sessions"
)

type sessionArguments struct {
	Action        string  `json:"action"`
	Handle        string  `json:"session_handle"`
	Cursor        string  `json:"cursor"`
	Limit         float64 `json:"limit"`
	DeleteHistory bool    `json:"delete_history"`
	Workspace     string  `json:"workspace_path"`
}

func (a sessionArguments) request() execution.SessionRequest {
	return execution.SessionRequest{Workspace: a.Workspace, Handle: a.Handle, Cursor: a.Cursor, Limit: int(a.Limit), DeleteHistory: a.DeleteHistory}
}

func sessionTool() *tool {
	return &tool{
		name:        "session",
		description: "result waits for running work and returns the latest answer (cursor pages a long one). diff shows a delegation's patch.",
		annotations: sdk.ToolAnnotations{OpenWorldHint: new(false)},
		required:    []string{"action"},
		properties: map[string]property{
			"action":         oneOf("list", "result", "history", "diff", "close"),
			"session_handle": stringOf(""),
			"cursor":         {Type: "string", digits: true},
			"limit":          integerIn(1, sessions.MaxPageEvents),
			"delete_history": booleanOf(""),
			"workspace_path": stringOf(""),
		},
		run: typed(func(ctx context.Context, engine *execution.Engine, caller execution.Caller, a sessionArguments) *result.Result {
			act := map[string]func(context.Context, execution.Caller, execution.SessionRequest) *result.Result{
				"list": engine.ListSessions, "result": engine.SessionResult, "history": engine.SessionHistory, "close": engine.CloseSession,
				"diff": engine.SessionDiff,
			}[a.Action]
			return act(ctx, caller, a.request())
		}),
	}
}

func cancelTool() *tool {
	return &tool{
		name:        "cancel",
		description: "Stop a session's running work. The work so far is kept.",
		annotations: sdk.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: new(false)},
		required:    []string{"session_handle"},
		properties:  map[string]property{"session_handle": stringOf(""), "workspace_path": stringOf("")},
		run: typed(func(ctx context.Context, engine *execution.Engine, caller execution.Caller, a sessionArguments) *result.Result {
			return engine.Cancel(ctx, caller, a.request())
		}),
	}
}
