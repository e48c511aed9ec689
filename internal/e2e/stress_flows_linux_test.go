//go:build stress

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/storage"
)

var flowLabel = regexp.MustCompile(`flow \d+ \w+\.`)

// flow is a kind of call. Its label reaches each of its prompts.
type flow struct {
	tool      string
	arguments func(label string) args
	// done is in the result of one that ran to its end.
	done string
}

func mixedFlows() []flow {
	checks := []string{runTests}
	return []flow{
		{"delegate", func(label string) args { return args{"task": label, "backend": "codex", "checks": checks} }, "Outcome: passed"},
		{"delegate", func(label string) args {
			return args{"task": label, "panel": []string{"codex", "claude"}, "reviewer": "none", "checks": checks}
		}, "Outcome: passed"},
		{"review", func(label string) args {
			return args{"instructions": "PROVE " + label, "backend": "claude", "prove": true, "checks": checks}
		}, "(reproduced)"},
		{"script", func(label string) args {
			return args{"source": fmt.Sprintf(`await Promise.all([tools.consult({proposal: %[1]q}), tools.delegate({task: %[1]q, reviewer: "none"})]); return "Both ended."`, label)}
		}, "Both ended."},
	}
}

// mixedWorld has a model that stalls in the deepest turn of a call whose label says so, after a worker has left a daemon.
func mixedWorld(t *testing.T) *world.World {
	w := withApp(world.New(t, "codex", "claude"))
	commitFile(w, "tests/limit.sh", "grep -q 'limit = 1' app.txt\n")
	w.Write("app.txt", "limit = 11\n")
	configure(w, args{"defaultBackend": "codex", "allowedChecks": []string{runTests}, "scripts": args{"mode": "enabled"}}.String())
	t.Cleanup(func() {
		for _, pid := range w.Processes("detached-work") {
			_ = syscall.Kill(pid, syscall.SIGKILL) // Only a failed test leaves any.
		}
	})
	w.Model.Script(func(r request) reply {
		says := func(word string) bool { return strings.Contains(r.Prompt, word) }
		switch first := len(r.ToolResults) == 0; {
		case r.Structured && says("PROVE"):
			return reply{Text: args{"coverage": "COMPLETE", "verdict": "BLOCKED", "summary": "Read.", "findings": claims("REAL " + flowLabel.FindString(r.Prompt))}.String()}
		case r.Structured:
			return reply{Text: readyAnswer}
		case first && says("REAL"):
			return reply{Shell: "(setsid sleep 600 >/dev/null 2>&1 &); " + provesLimit}
		case first && r.CLI == "codex":
			return reply{Shell: "(setsid sleep 600 >/dev/null 2>&1 &); " + "case $PWD in " + w.Repo + ") ;; *) echo true > tests/new.sh; esac"}
		case first:
			return reply{Write: &modelserver.File{Path: "tests/other.sh", Content: "test -s app.txt\n"}}
		case says(" stalls."):
			return reply{Text: "So far. ", Stall: never()}
		}
		return reply{Text: workerClaim}
	})
	return w
}

// mixedRound runs every flow at once, attached and detached, and ends each through another server.
func mixedRound(t *testing.T, w *world.World, hosts []*world.Client, round int) {
	var finishes []func()
	cancels := map[string]func(){}
	for i, flow := range append(mixedFlows(), mixedFlows()...) {
		stalls, detached := (i+i/len(mixedFlows())+round)%2 == 1, i >= len(mixedFlows())
		label := fmt.Sprintf("flow %d%d %s.", round, i, map[bool]string{true: "stalls", false: "ends"}[stalls])
		arguments := flow.arguments(label)
		arguments["mode"] = map[bool]string{true: "detached", false: "async"}[detached]
		handle := succeeds(t, hosts[i%len(hosts)].Call(flow.tool, arguments.String()), "(running)").Handle()
		other, watching := hosts[(i+1)%len(hosts)], startWatcher(t, w, handle)
		finish := func() {
			watching.until("result", "")
			_ = watching.cmd.Wait() // The result says how it ended.
			contains(t, other.Call("session", action("result", handle)).Text, map[bool]string{true: "ABORTED", false: flow.done}[stalls])
		}
		if finishes = append(finishes, finish); stalls {
			cancels[label] = func() { contains(t, other.Call("cancel", args{"session_handle": handle}.String()).Text, "Cancel") }
		}
	}
	// Each is cancelled once it has stalled, since the rest may wait for its slot.
	for len(cancels) > 0 {
		world.Eventually(t, "another turn stalls", func() bool {
			for _, r := range w.Model.Requests() {
				if label := flowLabel.FindString(r.Prompt); len(r.ToolResults) > 0 && cancels[label] != nil {
					cancels[label]()
					delete(cancels, label)
					return true
				}
			}
			return false
		})
	}
	for _, finish := range finishes {
		finish()
	}
}

// nothingIsHeld checks every lock of the data folder, and that each checkout is in the pool with no temporary folder.
func nothingIsHeld(t *testing.T, w *world.World) (checkouts int) {
	t.Helper()
	must(t, filepath.WalkDir(w.Data, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "app.txt":
			if checkouts++; !strings.HasPrefix(path, filepath.Join(w.Data, "state", "checkouts")) {
				t.Errorf("a checkout is left: %s", path)
			}
		case entry.Type().IsRegular():
			file, err := os.Open(path)
			must(t, err)
			if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
				t.Errorf("%s is still locked", path)
			}
			must(t, file.Close())
			var slot struct{ Temp string }
			if strings.HasSuffix(path, ".json") && storage.ReadRecord(path, &slot) == nil && slot.Temp != "" && present(slot.Temp) {
				t.Errorf("%s is left", slot.Temp)
			}
		}
		return nil
	}))
	return checkouts
}

func TestStressMixedFlowsLeaveNothing(t *testing.T) {
	const rounds = 4
	w := mixedWorld(t)
	before := world.Digest(t, w.Repo)
	var hosts []*world.Client
	for i := range 3 {
		hosts = append(hosts, w.MCP(world.MCPOptions{Modern: i%2 == 1}))
	}
	type footprint struct {
		descriptors int
		residentMiB float64
	}
	usual := map[*world.Client]footprint{}
	for round := range rounds {
		mixedRound(t, w, hosts, round)
		world.Eventually(t, "only the servers run", func() bool { return len(w.Processes("")) == len(hosts) })
		world.Eventually(t, "the calls are torn down", func() bool { return len(scratchFolders(t, w)) == 0 })
		noProcessIsLeft(t, w, hosts...)
		t.Logf("round %d: %d sessions, %d checkouts in the pool", round, len(storeIsAtRest(t, w)), nothingIsHeld(t, w))
		for _, host := range hosts {
			descriptors, resident := (&soak{t: t, host: host, made: (round + 1) * 2 * len(mixedFlows())}).footprint()
			// After two rounds, a server has seen each of its flows end in both ways.
			if round < 2 {
				usual[host] = footprint{descriptors, resident}
			} else if descriptors > usual[host].descriptors+3 || resident > usual[host].residentMiB+8 {
				t.Error("the server has grown")
			}
		}
	}
	equal(t, "the repository", world.Digest(t, w.Repo), before)
	for _, host := range hosts {
		host.CloseStdin()
	}
	nothingIsLeft(t, w)
}
