package execution

import (
	"context"
	"encoding/json"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/script"
	"coagent8/execution/result"
)

// ScriptRequest runs JavaScript that composes the tools.
type ScriptRequest = script.Request

// ScriptTools checks the JSON arguments of one of a script's calls, and makes the call with that context.
type ScriptTools func(ctx context.Context, engine *Engine, caller Caller, tool string, arguments json.RawMessage) *result.Result

// Script runs a script in a process of its own. Each of its calls comes back through Options.ScriptTools.
func (e *Engine) Script(ctx context.Context, caller Caller, request ScriptRequest) *result.Result {
	var tools script.Tools
	if e.scriptTools != nil {
		tools = func(ctx context.Context, caller Caller, tool string, arguments json.RawMessage) *result.Result {
			return e.scriptTools(ctx, e, caller, tool, arguments)
		}
	}
	limits := call.Limits{Usual: script.Timeout, Most: MaxDelegateTimeout, MaxCostUSD: request.MaxCostUSD}
	return e.serve(ctx, caller, request, request.Common, limits, func(ctx context.Context, step *call.Step) (call.Flow, error) {
		return script.Open(ctx, step, request, tools)
	})
}
