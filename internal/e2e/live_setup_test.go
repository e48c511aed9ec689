//go:build live

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/skills"
)

// hostCalls runs a real host with no flag of its own. Its model calls one of
// our tools, and the request that follows is returned.
func hostCalls(t *testing.T, w *world.World, host, tool, arguments string) request {
	t.Helper()
	w.Model.Script(func(r request) reply {
		switch {
		case r.CLI != host:
			return reply{Text: "The second opinion."}
		case len(r.ToolResults) == 0:
			return reply{MCP: &modelserver.MCPCall{Server: "coagent8", Tool: tool, Arguments: json.RawMessage(arguments)}}
		}
		return reply{Text: "Relayed."}
	})
	exits(t, w.RunCLI(host, map[string]string{"codex": "exec", "claude": "-p"}[host], "Ask another agent."), 0, "Relayed.")
	requests := w.Model.Requests()
	return requests[len(requests)-1]
}

func TestLiveSetupIsAllThatHostsNeed(t *testing.T) {
	forEach(t, []string{"usual homes", "moved homes"}, func(t *testing.T, name string) {
		w := world.Live(t, realCLIs...)
		if name == "moved homes" {
			for variable, usual := range map[string]string{"CODEX_HOME": ".codex", "CLAUDE_CONFIG_DIR": ".claude"} {
				moved := filepath.Join(w.Home, "moved"+usual)
				must(t, os.Rename(filepath.Join(w.Home, usual), moved))
				w.Setenv(variable, moved)
			}
		}
		exits(t, w.Run("setup"), 0)
		for _, host := range realCLIs {
			seen := hostCalls(t, w, host, "consult", `{"proposal":"What do you think?"}`)
			contains(t, seen.ToolResults[0], "The second opinion.", "CoAgent8: "+otherThan(host)+" - ")
			contains(t, seen.Transcript, skills.Names()...)
			contains(t, strings.Join(seen.Tools, " "), "consult", "delegate")
			collected := hostCalls(t, w, host, "session", action("result", handleIn(seen.ToolResults[0])))
			contains(t, collected.ToolResults[0], "The second opinion.")
		}
		exits(t, w.Run("status"), 0, "All is in order")
		exits(t, w.Run("cleanup", "--yes"), 0)
		for _, host := range realCLIs {
			exits(t, w.RunCLI(host, "mcp", "get", "coagent8"), 1)
		}
	})
}

func TestLiveSetupLiftsPromptsOnlyOnRequest(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, host string) {
		w := world.Live(t, realCLIs...)
		w.Write("README.md", "# Changed\n")
		exits(t, w.Run("setup"), 0)
		refused := hostCalls(t, w, host, "review", `{"dry_run":true}`).ToolResults[0]
		contains(t, refused, map[string]string{"codex": "approval", "claude": "permission"}[host])
		lacks(t, refused, "README.md")
		exits(t, w.Run("setup", "--allow-all-tools"), 0)
		contains(t, hostCalls(t, w, host, "review", `{"dry_run":true}`).ToolResults[0], "README.md")
	})
}

func TestLiveEntriesSurviveTheHostsOwnEdits(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, host string) {
		w := world.Live(t, host)
		exits(t, w.Run("setup"), 0)
		add := map[string][]string{"codex": {"mcp", "add"}, "claude": {"mcp", "add", "--scope", "user"}}[host]
		exits(t, w.RunCLI(host, append(add, "neighbour", "--", world.Binary(t), "mcp")...), 0)
		t.Log(w.Read(hostFile(w, host)))
		exits(t, w.Run("status"), 0, "working")
		exits(t, w.Run("cleanup", "--yes"), 0)
		exits(t, w.RunCLI(host, "mcp", "get", "coagent8"), 1)
		exits(t, w.RunCLI(host, "mcp", "get", "neighbour"), 0)
	})
}
