//go:build live && !windows

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/workspace"
)

func linkProgram(t *testing.T, w *world.World, name string) {
	t.Helper()
	path, err := exec.LookPath(name)
	must(t, err)
	must(t, os.Symlink(path, filepath.Join(w.Bin, name)))
}

// sandboxedWorld has what Claude Code needs in order to run commands.
func sandboxedWorld(t *testing.T, clis ...string) *world.World {
	t.Helper()
	w := withApp(world.Live(t, clis...))
	if runtime.GOOS == "linux" {
		linkProgram(t, w, "bwrap")
		linkProgram(t, w, "socat")
	}
	return w
}

func TestLiveDelegateToOneAndHaveTheOtherReview(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, worker string) {
		w := sandboxedWorld(t, realCLIs...)
		w.Write("draft.txt", "uncommitted\n")
		repository, settings := world.Digest(t, w.Repo), cliConfiguration(w)
		script(w, []string{"touch " + w.Home + "/by-worker " + w.Repo + "/by-worker; cat draft.txt; " + setLimit("2"), setLimit("11"), setLimit("10")},
			answerWithFinding("P1", "app.txt", 1), readyAnswer)
		got := delegates(t, w, "passed", "--backend", worker, "--check", `touch "$HOME/by-check"; cat app.txt; grep -q 'limit = 1[01]' app.txt`)
		equal(t, "notes", got.Notes, []string{"2 fix rounds"})
		equal(t, "changed", got.Changed, []string{"M app.txt"})
		turns, reviews := workerTurns(w), reviewTurns(w)
		contains(t, turns[1].Prompt, "limit = 2")
		contains(t, turns[2].Prompt, "The limit is off by one.")
		contains(t, w.Model.Requests()[1].ToolResults[0], "uncommitted", "by-worker")
		equal(t, "worker and reviewers", []string{turns[2].CLI, reviews[0].CLI, reviews[1].CLI}, []string{worker, otherThan(worker), otherThan(worker)})
		equal(t, "the worker wrote outside", present(w.Home+"/by-worker"), false)
		equal(t, "the check wrote outside", present(w.Home+"/by-check"), !canConfine())
		equal(t, "repository", world.Digest(t, w.Repo), repository)
		equal(t, "CLI configuration", cliConfiguration(w), settings)

		exits(t, w.Run("apply", got.Handle), 0)
		equal(t, "app.txt", w.Read("app.txt"), "limit = 10\n")
	})
}

func TestLiveDelegateTestsAnNpmPackage(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "codex")
	linkProgram(t, w, "npm")
	// Unlike a folder, a packed dependency goes through npm's cache.
	const prepare = "npm pack --offline ./five && npm install --offline"
	for name, content := range map[string]string{
		".gitignore":        "node_modules\n*.tgz\n",
		".coagent8.json":    project(prepare, "npm test"),
		"package.json":      `{"name":"app","version":"1.0.0","scripts":{"test":"node test.js"},"dependencies":{"five":"file:five-1.0.0.tgz"}}`,
		"five/package.json": `{"name":"five","version":"1.0.0"}`,
		"five/index.js":     "module.exports = 5",
		"index.js":          "module.exports = 1",
		"test.js":           `require("assert").equal(require("./index"), 10)`,
	} {
		w.Write(name, content)
	}
	allowChecks(w, prepare, "npm test")
	works(w, `echo 'module.exports = 2 * require("five")' > index.js && node test.js && echo saw-it-pass`)
	got := delegates(t, w, "passed")
	contains(t, w.Model.Requests()[1].ToolResults[0], "saw-it-pass")
	equal(t, "changed", got.Changed, []string{"M index.js"})
	equal(t, "check", got.Checks[0].Command+" "+got.Checks[0].Status, "npm test PASS")
	equal(t, "confined", got.Checks[0].Confined, canConfine())
}

// Given any notice, Claude Code removes its placeholders itself. So it dies with us.
func TestLiveDelegateKilledInACommandLeavesOnlyTheWork(t *testing.T) {
	t.Parallel()
	w := sandboxedWorld(t, "claude")
	program, pidFile := filepath.Join(w.Home, "real-claude"), filepath.Join(w.Home, "pid")
	must(t, os.Rename(w.Path("claude"), program))
	writeScript(t, w, w.Path("claude"), "#!/bin/sh\necho $$ > "+pidFile+"\nexec "+program+` "$@"`)
	works(w, setLimit("10")+"; touch begun.local; sleep 600")
	host := w.MCP(world.MCPOptions{})
	handle := succeeds(t, host.Call("delegate", args{"task": theTask, "mode": "async"}.String())).Handle()
	checkout := filepath.Join(sessionFile(t, w, handle, "work"), "checkouts", workspace.CheckoutPath(w.Repo))
	world.Eventually(t, "the command has begun", func() bool { return present(checkout + "/begun.local") })
	must(t, host.Process().Signal(syscall.SIGSTOP))
	must(t, syscall.Kill(world.PID(t, pidFile), syscall.SIGKILL))
	must(t, host.Process().Kill())
	exits(t, w.Run("session", "result", handle), 3, "interrupted")
	equal(t, "a placeholder is left", present(checkout+"/.bashrc"), runtime.GOOS == "linux")

	equal(t, "changed", decode[delegated](t, exits(t, w.Run("diff", "--json", handle), 0)).Changed, []string{"M app.txt"})
	exits(t, w.Run("apply", "--force", handle), 0)
	equal(t, "status", w.Git("status", "--short"), " M app.txt")
}

func TestLiveCodexAsHostDelegatesOnlyIfItMayWrite(t *testing.T) {
	forEach(t, []string{"read-only", "workspace-write"}, func(t *testing.T, sandbox string) {
		w := withApp(world.Live(t, realCLIs...))
		var names []string
		for _, entry := range w.Env.Only("ANTHROPIC_*", "CLAUDE_*", "COAGENT8_*") {
			names = append(names, strings.SplitN(entry, "=", 2)[0])
		}
		file := filepath.Join(w.Home, ".codex", "config.toml")
		w.Write(file, w.Read(file)+"\n[mcp_servers.coagent8]\nrequired = true\ndefault_tools_approval_mode = \"approve\"\ncommand = "+
			world.JSON(world.Binary(t))+"\nenv_vars = "+world.JSON(names)+"\n")
		arguments := json.RawMessage(args{"task": theTask, "reviewer": "none", "apply": true}.String())
		worker := modelserver.Sequence(reply{Write: &modelserver.File{Path: "new.txt", Content: "x\n"}}, reply{Text: workerClaim})
		w.Model.Script(func(r request) reply {
			switch {
			case r.CLI == "claude":
				return worker(r)
			case len(r.ToolResults) == 0:
				return reply{MCP: &modelserver.MCPCall{Server: "coagent8", Tool: "delegate", Arguments: arguments}}
			}
			return reply{Text: strings.Join(r.ToolResults, "\n")}
		})
		want := map[string]string{"read-only": "session is read-only", "workspace-write": "Outcome: passed"}[sandbox]
		exits(t, w.RunCLI("codex", "exec", "--sandbox", sandbox, "Delegate it."), 0, want)
		equal(t, "applied", present(w.Repo+"/new.txt"), sandbox != "read-only")
	})
}
