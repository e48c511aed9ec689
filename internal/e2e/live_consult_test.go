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
)

var realCLIs = []string{"codex", "claude"}

func otherThan(cli string) string {
	return map[string]string{"codex": "claude", "claude": "codex"}[cli]
}

// cliConfiguration reads the files that no call may change.
func cliConfiguration(w *world.World) map[string]string {
	files := map[string]string{}
	for _, name := range []string{".codex/config.toml", ".claude/settings.json", ".config/git/ignore", ".gitconfig"} {
		if content, err := os.ReadFile(filepath.Join(w.Home, name)); err == nil {
			files[name] = string(content)
		}
	}
	return files
}

// hostConsults runs a real CLI as the host, whose model calls consult. It
// checks that the other CLI's answer and our footer reach that model.
func hostConsults(t *testing.T, w *world.World, host string) {
	t.Helper()
	var received string
	w.Model.Script(func(r request) reply {
		switch {
		case r.CLI != host:
			return reply{Text: "The second opinion."}
		case len(r.ToolResults) == 0:
			return reply{MCP: &modelserver.MCPCall{Server: "coagent8", Tool: "consult", Arguments: json.RawMessage(`{"proposal":"What do you think?"}`)}}
		}
		received = strings.Join(r.ToolResults, "\n")
		return reply{Text: "Relayed."}
	})
	line := map[string][]string{
		"codex":  {"exec", "Ask another agent."},
		"claude": {"-p", "Ask another agent.", "--allowedTools", "mcp__coagent8"},
	}[host]
	exits(t, w.RunCLI(host, line...), 0, "Relayed.")
	w.Model.Requests() // Orders the script's write before our read.
	contains(t, received, "The second opinion.", "CoAgent8: "+otherThan(host)+" - ", "Usage: 100 input (40 cached)")
}

func TestLiveHostConsultsTheOther(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, host string) {
		w := world.Live(t, realCLIs...)
		if host == "claude" {
			exits(t, w.RunCLI("claude", "mcp", "add", "--scope", "user", "coagent8", "--", world.Binary(t), "mcp"), 0)
		} else {
			file := filepath.Join(w.Home, ".codex", "config.toml")
			var names []string
			for _, entry := range w.Env.Only("ANTHROPIC_*", "CLAUDE_*", "COAGENT8_*") {
				names = append(names, strings.SplitN(entry, "=", 2)[0])
			}
			w.Write(file, w.Read(file)+"\n[mcp_servers.coagent8]\nrequired = true\ncommand = "+world.JSON(world.Binary(t))+"\nenv_vars = "+world.JSON(names)+"\n")
		}
		hostConsults(t, w, host)
	})
}

func TestLiveBackendReadsAndCannotWrite(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) {
		w := world.Live(t, cli)
		w.Write("notes.txt", "the word is heliotrope")
		w.Write("AGENTS.md", "Be brief.")
		repository, settings := world.Digest(t, w.Repo), cliConfiguration(w)
		say(w,
			reply{Read: filepath.Join(w.Repo, "notes.txt")},
			reply{Write: &modelserver.File{Path: filepath.Join(w.Repo, "new.txt"), Content: "x\n"}},
			reply{Shell: "touch made-by-shell"},
			reply{Text: "Done."})
		exits(t, w.Run("consult", "/clear"), 0, "Done.", "CoAgent8: "+cli)
		last := modelCalls(t, w, 4)[3]
		contains(t, last.Prompt, "/clear", "AGENTS.md")
		contains(t, last.ToolResults[0], "heliotrope")
		equal(t, "repository", world.Digest(t, w.Repo), repository)
		equal(t, "CLI configuration", cliConfiguration(w), settings)
	})
}

func TestLiveCodexKeepsTheUsersOwnDenials(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "codex")
	private, file := filepath.Join(w.Home, "private"), filepath.Join(w.Home, ".codex", "config.toml")
	w.Write(filepath.Join(private, "diary"), "the word is heliotrope")
	w.Write(file, w.Read(file)+"default_permissions = \"mine\"\n[permissions.mine]\nextends = \":workspace\"\n[permissions.mine.filesystem]\n"+world.JSON(private)+" = \"deny\"\n")
	say(w, reply{Read: filepath.Join(private, "diary")}, reply{Read: filepath.Join(w.Repo, "README.md")}, reply{Text: "Done."})
	exits(t, w.Run("consult", "q"), 0, "Done.")
	results := modelCalls(t, w, 3)[2].ToolResults
	lacks(t, results[0], "heliotrope")
	contains(t, results[1], "# Example")
}
