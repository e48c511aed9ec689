package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/execution"
	"coagent8/execution/result"
)

type reviewArguments struct {
	commonArguments
	Scope        string   `json:"scope"`
	Paths        []string `json:"paths"`
	Instructions string   `json:"instructions"`
	Checks       []string `json:"checks"`
	Panel        []string `json:"panel"`
	DryRun       bool     `json:"dry_run"`
	Prove        bool     `json:"prove"`
	MaxCostUSD   *float64 `json:"max_cost_usd"`
}

const checksDescription = "Commands; default .coagent8.json"

func reviewTool() *tool {
	return &tool{
		name: "review",
		description: "Have another agent review a Git change while coagent8 runs the checks. Gives findings and Verdict: READY or BLOCKED. " +
			"After fixing, call again with session_handle.",
		annotations: sdk.ToolAnnotations{},
		properties: withCommon(execution.MaxTimeout, map[string]property{
			"scope":        stringOf("uncommitted (default), staged, commit:REV, A..B, base:REF, since, since:REF"),
			"paths":        listOf("Git pathspecs"),
			"instructions": stringOf("Intent, focus or a rebuttal"),
			"checks":       listOf(checksDescription),
			"dry_run":      booleanOf(""),
			"prove":        booleanOf("Test findings"),
			"max_cost_usd": numberOf(""),
			"panel":        listOf(panelDescription),
		}),
		run: typed(func(ctx context.Context, engine *execution.Engine, caller execution.Caller, a reviewArguments) *result.Result {
			return engine.Review(ctx, caller, execution.ReviewRequest{
				Common: a.common(), Panel: splitPanel(a.Panel),
				CheckRequest: execution.CheckRequest{Checks: a.Checks}, Scope: a.Scope, Paths: a.Paths, Instructions: a.Instructions, DryRun: a.DryRun,
				Prove: a.Prove, MaxCostUSD: a.MaxCostUSD,
			})
		}),
	}
}
