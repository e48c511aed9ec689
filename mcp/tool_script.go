package mcp

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/storage/config"
)

const scriptName = "script"

// A model may have no skill, so this is all that it needs to write a script.
const scriptDescription = "Run JavaScript that composes these tools under one budget, for fan-out, loops and judging. " +
	"source is an async function's body: use await, and return the answer (a string, or else JSON). " +
	"tools.consult, review, delegate, session, cancel and doctor take those tools' arguments, and resolve to " +
	"{answer, session_handle, data (with consult's schema), verdict, findings, checks, outcome, changed, applied}, " +
	"or reject with an Error that has a code. BLOCKED and a delegation that did not pass are results: test verdict and outcome. " +
	"Example: const all = await Promise.all([\"codex\",\"claude\"].map(backend => tools.consult({backend, proposal: context.args.q}))); " +
	"return all.map(r => r.answer). There are also console.log and context.telemetry.emitProgress, " +
	"but no files, network, timers, import or eval. At most 64 calls, 4 at once; those not awaited are cancelled. " +
	"After a fault, call again with session_handle and the mended source: finished calls are replayed for free."

const onlyDryRuns = "The user allows only dry runs, which check a script and run nothing. "

type scriptArguments struct {
	commonArguments
	Source     string          `json:"source"`
	Name       string          `json:"name"`
	Args       json.RawMessage `json:"args"`
	DryRun     bool            `json:"dry_run"`
	MaxCostUSD *float64        `json:"max_cost_usd"`
}

// scriptTool is apart from tools: it is listed only if the user says so, and no script can call it.
func scriptTool() *tool {
	properties := map[string]property{
		"source":       stringOf("The JavaScript"),
		"name":         stringOf("In place of source: one saved in .coagent8/scripts, or built in"),
		"args":         objectOf("Becomes context.args"),
		"dry_run":      booleanOf("Only check syntax and tool names"),
		"max_cost_usd": numberOf("For all its calls"),
	}
	shared := withCommon(execution.MaxDelegateTimeout, nil)
	maps.DeleteFunc(shared, func(name string, _ property) bool {
		return !slices.Contains([]string{"session_handle", "mode", "timeout_ms", "workspace_path"}, name)
	})
	maps.Copy(properties, shared)
	return &tool{
		name: scriptName, description: scriptDescription, properties: properties,
		run: typed(func(ctx context.Context, engine *execution.Engine, caller execution.Caller, a scriptArguments) *result.Result {
			return engine.AgentScript(ctx, caller, execution.ScriptRequest{
				Common: a.common(), Source: a.Source, Saved: a.Name, Args: a.Args, DryRun: a.DryRun, MaxCostUSD: a.MaxCostUSD,
			})
		}),
	}
}

// offerScript makes each listing follow scripts.mode.
func (s *server) offerScript(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		reply, err := next(ctx, method, request)
		listing, _ := reply.(*sdk.ListToolsResult)
		if listing == nil {
			return reply, err
		}
		at := slices.IndexFunc(listing.Tools, func(t *sdk.Tool) bool { return t.Name == scriptName })
		switch scripts := s.engine.Scripts(); {
		case at < 0:
		case !scripts.On():
			listing.Tools = slices.Delete(listing.Tools, at, at+1)
		case scripts.Mode == config.ScriptsDryRun:
			limited := *listing.Tools[at]
			limited.Description = onlyDryRuns + limited.Description
			listing.Tools[at] = &limited
		}
		return listing, err
	}
}
