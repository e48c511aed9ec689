//go:build live && !windows

package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

// askingAs has the flags that the manual gives.
var askingAs = map[string][]string{
	"opencode": {"run", "Ask another agent."},
	"qwen":     {"-p", "Ask another agent.", "--allowed-tools", "mcp__coagent8__consult"},
	"copilot":  {"-p", "Ask another agent.", "--allow-tool", "coagent8(consult)"},
	"gemini":   {"-p", "Ask another agent.", "--allowed-tools", "mcp_coagent8_consult"},
}

func TestLiveAgentsConsultAsHosts(t *testing.T) {
	forCases(t, askingAs, func(t *testing.T, line []string) {
		host := filepath.Base(t.Name())
		w := world.Live(t, host, "claude")
		// This leaves the key in the environment alone. Copilot CLI has no way to pass it from there.
		if host != "copilot" {
			w.Write(claudeSettings(w), "{}")
		}
		if host == "gemini" {
			w.Write(filepath.Join(w.Home, ".gemini", "trustedFolders.json"), `{`+world.JSON(w.Repo)+`:"TRUST_FOLDER"}`)
		}
		w.Model.Script(func(r request) reply {
			switch {
			case r.Credential == modelserver.MadeUpKey("claude"):
				return reply{Text: "The second opinion."}
			case len(r.ToolResults) == 0:
				return reply{MCP: &modelserver.MCPCall{Server: "coagent8", Tool: "consult", Arguments: json.RawMessage(`{"proposal":"q","backend":"claude"}`)}}
			}
			return reply{Text: "Relayed: " + r.ToolResults[0]}
		})
		exits(t, w.Run("setup", "--clients="+host), 0, "added")
		exits(t, w.RunCLI(host, line...), 0, "Relayed: ", "The second opinion.", "CoAgent8: claude - ")
		if !slices.ContainsFunc(w.Model.Requests()[0].Tools, func(tool string) bool { return strings.HasSuffix(tool, "consult") }) {
			t.Error("the model was not offered consult at the start")
		}

		// The host's own rewrite of its file leaves the entry ours, though Gemini CLI fills in the keys.
		if add := map[string][]string{
			"qwen": {"--scope", "user", "neighbour", "true"}, "gemini": {"--scope", "user", "neighbour", "true"}, "copilot": {"neighbour", "--", "true"},
		}[host]; add != nil {
			exits(t, w.RunCLI(host, append([]string{"mcp", "add"}, add...)...), 0)
			contains(t, w.Read(agentHostFile(w, host)), "neighbour")
		}
		if host == "gemini" {
			exits(t, w.Run("status", "--clients=gemini"), 1, "holds the values of ANTHROPIC_API_KEY")
			exits(t, w.Run("repair"), 0, "updated")
		}
		lacks(t, w.Read(agentHostFile(w, host)), modelserver.MadeUpKey("claude"))
		exits(t, w.Run("status", "--clients="+host), 0, "working")
		exits(t, w.Run("cleanup", "--yes"), 0, "removed")
		equal(t, "the entry", agentSetting(t, w, host), "")
	})
}

func TestLiveRepairUpdatesTheReleasesEntries(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	before := hostsState(t, w)
	if output, err := (released{t, buildRelease(t), w}).command("setup", everyHost).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	lacks(t, w.Read(hostFile(w, "codex")), "COAGENT8_DEBUG")
	exits(t, w.Run("status"), 1, "outdated", "Run `coagent8 repair`")
	lacks(t, exits(t, w.Run("repair"), 0, "updated"), "gemini ", "cursor ", "copilot ")
	contains(t, w.Read(hostFile(w, "codex")), "COAGENT8_DEBUG", "DASHSCOPE_API_KEY")
	exits(t, w.Run("status"), 0, "All is in order")
	exits(t, w.Run("cleanup", "--yes"), 0)
	equal(t, "home", hostsState(t, w), before)
}
