//go:build live

package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestLiveDetachedDelegationOutlivesItsChat(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, host string) {
		w := withApp(world.Live(t, realCLIs...))
		configure(w, args{"allowedChecks": []string{limitIsTen}}.String())
		if host == "codex" {
			w.Write(filepath.Join(w.Home, ".codex", "config.toml"), "sandbox_mode = \"workspace-write\"\n"+w.Read(filepath.Join(w.Home, ".codex", "config.toml")))
		}
		exits(t, w.Run("setup", "--allow-all-tools"), 0)
		chatEnded := make(chan struct{})
		chat := func(tool string, arguments args) string {
			w.Model.Script(func(r request) reply {
				switch done := len(r.ToolResults); {
				case r.Structured:
					return reply{Text: readyAnswer}
				case strings.Contains(r.Prompt, "Use coagent8.") && done == 0:
					return reply{MCP: &modelserver.MCPCall{Server: "coagent8", Tool: tool, Arguments: json.RawMessage(arguments.String())}}
				case strings.Contains(r.Prompt, "Use coagent8."):
					return reply{Text: "Relayed: " + r.ToolResults[0]}
				case done == 0:
					<-chatEnded
					return reply{Read: "app.txt"}
				case done == 1:
					return reply{Write: &modelserver.File{Path: "app.txt", Content: "limit = 10\n"}}
				}
				return reply{Text: workerClaim}
			})
			return exits(t, w.RunCLI(host, map[string]string{"codex": "exec", "claude": "-p"}[host], "Use coagent8."), 0, "Relayed: ")
		}
		started := chat("delegate", args{"task": theTask, "checks": []string{limitIsTen}, "mode": "detached"})
		close(chatEnded)
		contains(t, started, "(running)")
		world.Eventually(t, "the work ends", func() bool { return w.Processes("detached-work") == nil })

		handle := listSessions(t, w).Sessions[0].Handle
		contains(t, chat("session", args{"action": "list"}), "Pending: "+handle+" has ended as passed")
		contains(t, chat("delegate", args{"session_handle": handle, "apply": true}), "The patch is applied")
		equal(t, "app.txt", w.Read("app.txt"), "limit = 10\n")
	})
}
