//go:build live && !windows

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

// addPlugin installs from a copy of the committed files, outside the checkout.
func addPlugin(t *testing.T, w *world.World, host string) {
	t.Helper()
	market := t.TempDir()
	for _, folder := range []string{".claude-plugin", ".agents/plugins", "cmd/plugin/coagent8"} {
		must(t, os.CopyFS(filepath.Join(market, folder), os.DirFS(filepath.Join("..", "..", folder))))
	}
	if host == "claude" {
		exits(t, w.RunCLI(host, "plugin", "validate", "--strict", market), 0)
	} else {
		// A world turns off what Codex has on by default.
		w.Write(hostFile(w, host), strings.Replace(w.Read(hostFile(w, host)), "features.plugins = false\n", "", 1))
	}
	exits(t, w.RunCLI(host, "plugin", "marketplace", "add", market), 0)
	exits(t, w.RunCLI(host, "plugin", map[string]string{"claude": "install", "codex": "add"}[host], "coagent8@coagent8"), 0)
}

// pluginWorld has coagent8 on PATH.
func pluginWorld(t *testing.T) *world.World {
	t.Helper()
	w := world.Live(t, realCLIs...)
	must(t, os.Symlink(world.Binary(t), w.Path("coagent8")))
	return w
}

// callsOffered is hostCalls for a server of either name. It fails unless the tool is offered once.
func callsOffered(t *testing.T, w *world.World, host, tool, arguments string, flags ...string) request {
	t.Helper()
	w.Model.Script(func(r request) reply {
		switch {
		case r.CLI != host:
			return reply{Text: "The second opinion."}
		case len(r.ToolResults) > 0:
			return reply{Text: "Relayed."}
		}
		server := "coagent8"
		if strings.Contains(strings.Join(r.Tools, " "), "plugin_coagent8") {
			server = "plugin_coagent8_coagent8"
		}
		return reply{MCP: &modelserver.MCPCall{Server: server, Tool: tool, Arguments: json.RawMessage(arguments)}}
	})
	exits(t, w.RunCLI(host, append([]string{map[string]string{"codex": "exec", "claude": "-p"}[host], "Ask another agent."}, flags...)...), 0, "Relayed.")
	requests := w.Model.Requests()
	last := requests[len(requests)-1]
	equal(t, "times offered among "+strings.Join(last.Tools, " "), strings.Count(strings.Join(last.Tools, " "), tool), 1)
	return last
}

func consultsOnce(t *testing.T, w *world.World, host string, flags ...string) request {
	t.Helper()
	seen := callsOffered(t, w, host, "consult", `{"proposal":"What do you think?"}`, flags...)
	contains(t, seen.ToolResults[0], "The second opinion.", "CoAgent8: "+otherThan(host)+" - ")
	return seen
}

// hasOneSetOfSkills relies on a host listing each copy of a skill.
func hasOneSetOfSkills(t *testing.T, host string, seen request) {
	t.Helper()
	contains(t, seen.Transcript, skills.Names()...)
	lacks(t, seen.Transcript, skills.Script)
	equal(t, host+"'s copies of a skill", strings.Count(seen.Transcript, "coagent8-doctor:"), 1)
}

func TestLivePluginAloneConsultsInTheWorkspace(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, host string) {
		w := pluginWorld(t)
		addPlugin(t, w, host)
		flags := map[string][]string{"claude": {"--allowedTools", "mcp__plugin_coagent8_coagent8"}}[host]
		seen := consultsOnce(t, w, host, flags...)
		hasOneSetOfSkills(t, host, seen)
		for _, r := range w.Model.Requests() {
			if r.CLI != host {
				contains(t, r.Transcript, w.Repo)
			}
		}
		collected := callsOffered(t, w, host, "session", action("result", handleIn(seen.ToolResults[0])), flags...)
		contains(t, collected.ToolResults[0], "The second opinion.")
		contains(t, exits(t, w.Run("session", "list", "--json"), 0), world.JSON(w.Repo))
		exits(t, w.Run("status", "--clients="+host), 0, "6 plugin", "All is in order")
		exits(t, w.Run("repair"), 0, "Nothing was changed")
	})
}

func TestLivePluginThenSetup(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, host string) {
		w, only := pluginWorld(t), "--clients="+host
		w.Write("README.md", "# Changed\n")
		addPlugin(t, w, host)
		exits(t, w.Run("setup", only), 0, "6 plugin")
		lacks(t, w.Read(hostFile(w, host)), "COAGENT8_SETUP")
		hasOneSetOfSkills(t, host, consultsOnce(t, w, host))
		exits(t, w.Run("status", only), 0, "All is in order")
		exits(t, w.Run("skills", "disable", only, "--yes"), 2)

		review := func() string { return callsOffered(t, w, host, "review", `{"dry_run":true}`).ToolResults[0] }
		exits(t, w.Run("setup", only, "--allow-all-tools"), 0)
		contains(t, review(), "README.md")
		exits(t, w.Run("setup", only, "--allow-all-tools=false"), 0)
		lacks(t, review(), "README.md")

		removal := map[string]string{"claude": "uninstall", "codex": "remove"}[host]
		exits(t, w.Run("cleanup", "--yes"), 0, host+" plugin "+removal+" coagent8@coagent8")
		lacks(t, w.Read(claudeSettings(w)), "mcp__")
		exits(t, w.RunCLI(host, "plugin", removal, "coagent8@coagent8"), 0)
		exits(t, w.Run("setup", only), 0, "added", "6 installed")
	})
}

func TestLiveSetupThenPlugin(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, host string) {
		w := pluginWorld(t)
		exits(t, w.Run("setup", "--clients="+host), 0, "added")
		addPlugin(t, w, host)
		lacks(t, strings.Join(consultsOnce(t, w, host).Tools, " "), "plugin_coagent8")
		lacks(t, exits(t, w.RunCLI(host, "mcp", "list"), 0), "Failed")
		exits(t, w.Run("status"), 1, "has the plugin too", "remove 6 skills")
		exits(t, w.Run("repair"), 0, "6 plugin")
		hasOneSetOfSkills(t, host, consultsOnce(t, w, host))
		exits(t, w.Run("status", "--clients="+host), 0, "All is in order")
	})
}

func TestLivePluginWithoutTheBinarySaysHowToGetIt(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, host string) {
		w := world.Live(t, realCLIs...)
		addPlugin(t, w, host)
		w.Model.Script(func(request) reply { return reply{Text: "Hello."} })
		exits(t, w.RunCLI(host, map[string]string{"codex": "exec", "claude": "-p"}[host], "Ask another agent."), 0, "Hello.")
		requests := w.Model.Requests()
		const skill = "coagent8-install-if-tools-are-missing"
		shown := requests[len(requests)-1].Transcript
		if contains(t, shown, skill); host == "codex" {
			// Codex lists no descriptions, and leaves its model to open the file.
			found, err := filepath.Glob(filepath.Join(w.Home, ".codex/plugins/cache/coagent8/coagent8/*/skills", skill, "SKILL.md"))
			must(t, err)
			shown = w.Read(strings.Join(found, ""))
		}
		contains(t, shown, "go install ./cmd/coagent8")

		// A binary that is not on PATH gets an entry, which serves in the plugin's place.
		exits(t, w.Run("status"), 1, "no lasting coagent8 program is on PATH")
		exits(t, w.Run("setup", "--clients="+host), 0, "added", "takes the place")
		hasOneSetOfSkills(t, host, consultsOnce(t, w, host))
	})
}
