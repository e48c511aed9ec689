package mcp

import (
	"context"
	"encoding/json"
	"sync"

	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/internal/contract"
)

var scriptTools = sync.OnceValue(func() []*tool {
	all := tools()
	for _, t := range all {
		if t.name == "consult" {
			t.properties["schema"] = objectOf("")
		}
	}
	return all
})

// ServeScript is execution.Options.ScriptTools: a script's calls get the arguments and the checks that a host's do.
func ServeScript(ctx context.Context, engine *execution.Engine, caller execution.Caller, name string, raw json.RawMessage) *result.Result {
	for _, t := range scriptTools() {
		if t.name != name {
			continue
		}
		arguments, err := t.normalize(raw)
		var outcome *result.Result
		if err == nil {
			outcome, err = t.run(ctx, engine, caller, arguments)
		}
		if err != nil {
			return result.Failure(err)
		}
		return outcome
	}
	return result.Failure(contract.BadArgument("There is no tool %q.", name))
}
