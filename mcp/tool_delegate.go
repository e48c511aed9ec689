package mcp

import (
	"context"
	"encoding/json"

	"coagent8/execution"
	"coagent8/execution/result"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

type delegateArguments struct {
	commonArguments
	Task       string   `json:"task"`
	From       string   `json:"from"`
	Scope      []string `json:"scope"`
	Protect    []string `json:"protect"`
	Checks     []string `json:"checks"`
	Reviewer   string   `json:"reviewer"`
	MaxRounds  *float64 `json:"max_rounds"`
	MaxCostUSD *float64 `json:"max_cost_usd"`
	Panel      []string `json:"panel"`
	Apply      bool     `json:"apply"`
}

func delegateTool() *tool {
	return &tool{
		name: "delegate",
		description: "Have another agent make a change in a private checkout; coagent8 checks and reviews it. " +
			"Your files change only with apply=true.",
		annotations: sdk.ToolAnnotations{},
		properties: withCommon(execution.MaxDelegateTimeout, map[string]property{
			"task":         stringOf("Self-contained, with what done means. None: recheck the session's patch"),
			"from":         stringOf("A handle to start from. A review's needs no task"),
			"scope":        listOf("Paths it may change"),
			"protect":      listOf("Patterns it may not"),
			"checks":       listOf(checksDescription),
			"reviewer":     stringOf("auto, none or backend[:model]"),
			"panel":        listOf("Race " + panelDescription),
			"max_rounds":   integerIn(0, execution.MaxRounds),
			"max_cost_usd": numberOf(""),
			"apply":        booleanOf("With session_handle, no task: apply that patch. With a task: apply if it passes"),
		}),
		run: typed(func(ctx context.Context, engine *execution.Engine, caller execution.Caller, a delegateArguments) *result.Result {
			request := execution.DelegateRequest{
				Common: a.common(), CheckRequest: execution.CheckRequest{Checks: a.Checks},
				Task: a.Task, From: a.From, Scope: a.Scope, Protect: a.Protect, Reviewer: a.Reviewer, MaxCostUSD: a.MaxCostUSD, Apply: a.Apply,
				Panel: splitPanel(a.Panel),
			}
			if a.MaxRounds != nil {
				request.MaxRounds = new(int(*a.MaxRounds))
			}
			return engine.Delegate(ctx, caller, request)
		}),
	}
}

// declaresReadOnly reads what a host says of its own sandbox. Codex is the only
// one known to say anything, as an object or as JSON in a string.
func declaresReadOnly(meta sdk.Meta) bool {
	declared := encode(meta["x-codex-turn-metadata"])
	if inner := ""; json.Unmarshal(declared, &inner) == nil {
		declared = json.RawMessage(inner)
	}
	var turn struct {
		SandboxMode string `json:"sandbox_mode"`
	}
	return json.Unmarshal(declared, &turn) == nil && turn.SandboxMode == "read-only"
}
