package execution

import (
	"context"
	"encoding/json"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/script"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/storage/config"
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

// AgentScript is Script for an agent, as far as scripts.mode allows at this moment.
func (e *Engine) AgentScript(ctx context.Context, caller Caller, request ScriptRequest) *result.Result {
	settings, err := e.services.LoadConfig()
	if err != nil {
		return result.Failure(err)
	}
	if !settings.Scripts.On() {
		return result.Failure(contract.Errorf(contract.PolicyDenied,
			"Scripts are turned off, so nothing was run. Call the other tools one by one. Only the user may set scripts.mode to %q in %s.",
			config.ScriptsEnabled, e.services.Paths.File))
	}
	forced := settings.Scripts.Mode == config.ScriptsDryRun && !request.DryRun
	request.DryRun = request.DryRun || forced
	outcome := e.Script(ctx, caller, request)
	if forced {
		outcome.Warn(`The script was only checked, since scripts.mode is "dry-run". The user can run it with ` + "`coagent8 script`.")
	}
	return outcome
}

// Scripts is cheap enough for a server's start. It says what to offer; AgentScript decides what runs.
func (e *Engine) Scripts() config.Scripts { return config.PeekScripts(e.services.Paths.File) }

// ScriptTypes is a TypeScript declaration of all that a script can use.
func ScriptTypes() string { return script.Types }
