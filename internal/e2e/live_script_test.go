//go:build live && !windows

package e2e

import (
	"encoding/json"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/skills"
)

func TestLiveClaudeScriptsCodexAndGemini(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "claude", "codex", "gemini")
	configure(w, `{"scripts":{"mode":"enabled"},`+geminiEntry+`}`)
	call := args{"args": args{"q": "Why?"}, "source": `
		const all = await Promise.all(["codex", "gemini"].map(backend => tools.consult({backend, proposal: context.args.q})));
		return all.map(one => one.answer).join(" + ");`}
	w.Model.Script(func(r request) reply {
		switch {
		case r.CLI != "claude":
			return reply{Text: "So says " + r.CLI}
		case len(r.ToolResults) == 0:
			return reply{MCP: &modelserver.MCPCall{Server: "coagent8", Tool: "script", Arguments: json.RawMessage(call.String())}}
		}
		return reply{Text: "Relayed."}
	})
	hostSees := func(flags ...string) request {
		exits(t, w.Run(append([]string{"setup", "--clients=claude"}, flags...)...), 0)
		exits(t, w.RunCLI("claude", "-p", "Ask two agents."), 0, "Relayed.")
		requests := w.Model.Requests()
		return requests[len(requests)-1]
	}
	contains(t, hostSees().ToolResults[0], "permission")
	seen := hostSees("--allow-all-tools")
	contains(t, seen.ToolResults[0], "So says codex + So says gemini", "Call: consult done")
	contains(t, seen.Transcript, skills.Script)
}

func TestLiveCodexAsksBeforeAScript(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "codex")
	configure(w, scriptsOn)
	const call = `{"source":"return 'It is ' + 6 * 7"}`
	exits(t, w.Run("setup"), 0)
	contains(t, hostCalls(t, w, "codex", "script", call).ToolResults[0], "approval")
	exits(t, w.Run("setup", "--allow-all-tools"), 0)
	contains(t, hostCalls(t, w, "codex", "script", call).ToolResults[0], "It is 42")
}
