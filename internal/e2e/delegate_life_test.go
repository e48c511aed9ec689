//go:build !windows

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestFourDelegationsRunAtOnce(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	before, together := world.Digest(t, w.Repo), make(chan struct{})
	w.Model.Script(func(r request) reply {
		if r.Structured {
			return reply{Text: readyAnswer}
		}
		if _, name, _ := strings.Cut(r.Prompt, "Create "); len(r.ToolResults) == 0 {
			return reply{Shell: "echo made > " + strings.Fields(name)[0]}
		}
		return reply{Text: workerClaim, Stall: together}
	})
	const alone = "test $(ls file* | wc -l) = 1"
	allowChecks(w, alone)
	hosts := []*world.Client{w.MCP(world.MCPOptions{Client: "claude-code"}), w.MCP(world.MCPOptions{Client: "claude-code"})}
	var calls, applies []*world.Call
	for i := range 4 {
		calls = append(calls, hosts[i%2].Start("delegate", args{"task": fmt.Sprint("Create file", i), "checks": []string{alone}}.String()))
	}
	awaitModelCalls(t, w, 8)
	close(together)
	for i, call := range calls {
		succeeds(t, call.Wait(), "Outcome: passed\n", fmt.Sprintf("Changed: A file%d\n", i))
	}
	equal(t, "repository", world.Digest(t, w.Repo), before)
	for i, session := range listSessions(t, w).Sessions {
		applies = append(applies, hosts[i%2].Start("delegate", applyByTool(session.Handle)))
	}
	for _, call := range applies {
		succeeds(t, call.Wait(), "The patch is applied")
	}
	equal(t, "status", w.Git("status", "--short"), "?? file0\n?? file1\n?? file2\n?? file3")
}

func TestInterruptedDelegationKeepsItsWorkAndLeavesNoProcess(t *testing.T) {
	forEach(t, []string{"work", "checks"}, func(t *testing.T, step string) {
		for _, how := range []string{"cancellation", "timeout", "SIGKILL"} {
			t.Run(how, func(t *testing.T) {
				t.Parallel()
				interruptDelegation(t, step, how)
			})
		}
	})
}

func interruptDelegation(t *testing.T, step, how string) {
	w := appWorld(t)
	pidFile := filepath.Join(w.Home, "pids", "sleeper")
	w.Write(pidFile, "")
	sleeper := "echo $$ | tee " + pidFile + "; exec sleep 600"
	configure(w, args{"allowedChecks": []string{sleeper}, "checks": args{"writable": []string{filepath.Dir(pidFile)}}}.String())
	works(w, setLimit("10")+map[string]string{"work": "; " + sleeper}[step], "touch more.txt")
	arguments := args{"task": theTask, "checks": []string{sleeper}}
	if how == "timeout" {
		arguments["timeout_ms"] = 25_000
	}
	host := w.MCP(world.MCPOptions{})
	call := host.Start("delegate", arguments.String())
	pid, handle := world.PID(t, pidFile), listSessions(t, w).Sessions[0].Handle
	switch how {
	case "cancellation":
		call.Cancel()
		fails(t, host.Call("session", action("result", handle)), "ABORTED", "Outcome: failed", "Changed: M app.txt")
	case "timeout":
		fails(t, call.Wait(), "TIMEOUT", "Outcome: failed", "Changed: M app.txt")
	default:
		must(t, host.Process().Kill())
		exits(t, w.Run("session", "result", handle), 3, "interrupted")
	}
	equal(t, "the command is alive", world.Alive(pid), false)
	equal(t, "the CLI is alive", world.Alive(workerTurns(w)[0].PID), false)
	contains(t, patchOf(t, w, handle), "+limit = 10")
	exits(t, w.Run("apply", handle), 3, "Error [POLICY_DENIED]")
	equal(t, "changed", delegates(t, w, "passed", "--session", handle, "--check", limitIsTen).Changed, []string{"M app.txt", "A more.txt"})
}

func TestPlaceholdersLeftByAKillAreNotTheWorkersChange(t *testing.T) {
	t.Parallel()
	w := withApp(world.New(t, "claude"))
	say(w, reply{Write: &modelserver.File{Path: "app.txt", Content: "limit = 10\n"}}, reply{Text: "so far", Stall: never()})
	host := w.MCP(world.MCPOptions{})
	handle := succeeds(t, host.Call("delegate", args{"task": theTask, "mode": "async"}.String())).Handle()
	awaitModelCalls(t, w, 2)
	must(t, os.WriteFile(filepath.Join(workerTurns(w)[0].Dir, ".bashrc"), nil, 0o444))
	must(t, host.Process().Kill())
	exits(t, w.Run("session", "result", handle), 3, "interrupted")
	exits(t, w.Run("apply", "--force", handle), 0)
	equal(t, "status", w.Git("status", "--short"), " M app.txt")
}

func TestExpiredCheckoutIsRemoved(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, "mkdir locked.local && touch locked.local/file && chmod 500 locked.local && "+leavesAGap, leavesAGap)
	old, recent := delegates(t, w, "out_of_scope", "--max-rounds=0").Handle, delegates(t, w, "out_of_scope", "--max-rounds=0").Handle
	for path, days := range map[string]int{
		sessionFile(t, w, old, "session.json"): 8, sessionFile(t, w, recent, "session.json"): 6, filepath.Join(w.Data, "state", "sessions", "swept"): 1,
	} {
		must(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
	say(w, reply{Text: "ok"})
	newSession(t, w, "q")
	equal(t, "the expired checkout", present(workerTurns(w)[0].Dir), false)
	equal(t, "the recent checkout", present(workerTurns(w)[1].Dir), true)
	exits(t, w.Run("apply", "--force", old), 3, "Error [SESSION_INVALID]")
	exits(t, w.Run("apply", "--force", recent), 0)
}
