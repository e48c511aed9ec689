package e2e

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/storage"
)

func nothingIsLeft(t *testing.T, w *world.World) {
	t.Helper()
	world.Eventually(t, "every process ends", func() bool { return w.Processes("") == nil })
}

// theDetachedProcess has to wait: until it runs its own program, a child has its parent's command line.
func theDetachedProcess(t *testing.T, w *world.World) int {
	t.Helper()
	var pids []int
	world.Eventually(t, "one detached process runs", func() bool { pids = w.Processes("detached-work"); return len(pids) == 1 })
	return pids[0]
}

func TestDetachedDelegationSurvivesItsServersGroupAndBinary(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	copied := filepath.Join(w.Home, "coagent8")
	if output, err := exec.Command("cp", world.Binary(t), copied).CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	gate := filepath.Join(w.Home, "gate")
	works(w, "until [ -e "+gate+" ]; do sleep 0.05; done; "+setLimit("10"))
	asked := 0
	host := w.MCP(world.MCPOptions{
		Adjust: func(server *exec.Cmd) { server.Path, server.SysProcAttr = copied, &syscall.SysProcAttr{Setpgid: true} },
		Elicit: func(world.Form) world.FormAnswer { asked++; return once() },
	})
	handle := succeeds(t, host.Call("delegate", args{"task": theTask, "checks": []string{limitIsTen}, "mode": "detached"}.String()), "(running)").Handle()
	w.Write("later.txt", "written after the call\n")
	must(t, syscall.Kill(-host.Process().Pid, syscall.SIGKILL))
	host.Wait()
	must(t, os.Remove(copied))
	awaitModelCalls(t, w, 1)
	theDetachedProcess(t, w)
	equal(t, "the worker has a later file", present(filepath.Join(workerTurns(w)[0].Dir, "later.txt")), false)

	w.Write(gate, "")
	nothingIsLeft(t, w)
	exits(t, w.Run("session", "list"), 0, "Pending: "+handle+" has ended as passed")
	exits(t, w.Run("apply", handle), 0)
	equal(t, "app.txt", w.Read("app.txt"), "limit = 10\n")
	lacks(t, exits(t, w.Run("session", "list"), 0), "Pending:")
	equal(t, "questions and scratch folders", []int{asked, len(scratchFolders(t, w))}, []int{1, 0})
}

func TestDetachedReviewReadsTheFilesOfItsMoment(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	handle := handleIn(exits(t, w.Run("review", "--detach", "--check", "grep -q 11 app.txt"), 0))
	commitFile(w, "app.txt", "limit = 12\n")
	exits(t, w.Run("session", "result", handle), 0, "Verdict: READY\n")
	contains(t, modelCalls(t, w, 1)[0].Prompt, "-limit = 1\n+limit = 11\n")
}

func TestRefusedDetachedWorkStartsNoProcess(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	var whileAsking []int
	host := w.MCP(world.MCPOptions{Elicit: func(world.Form) world.FormAnswer {
		whileAsking = w.Processes("detached-work")
		return world.FormAnswer{Action: "decline"}
	}})
	fails(t, host.Call("delegate", args{"task": theTask, "checks": []string{countedCheck}, "mode": "detached"}.String()), "POLICY_DENIED")
	equal(t, "processes", append(whileAsking, w.Processes("detached-work")...), nil)
	equal(t, "sessions", len(listSessions(t, w).Sessions), 0)
	nothingRan(t, w)
}

func TestKilledDetachedWorkKeepsWhatItHad(t *testing.T) {
	t.Parallel()
	killDetachedWork(t, 4)
}

// killDetachedWork kills a delegation's process at seeded moments after each of its stages begins.
// Its review never ends.
func killDetachedWork(t *testing.T, points int) {
	w, random := appWorld(t), rand.New(rand.NewPCG(17, 0))
	w.Model.Script(func(r request) reply {
		switch {
		case r.Structured:
			return reply{Text: "Reading", Stall: never()}
		case len(r.ToolResults) == 0:
			return reply{Text: "Raising it.", Shell: "(setsid sleep 600 >/dev/null 2>&1 &); " + setLimit("10")}
		}
		return reply{Text: workerClaim}
	})
	for point := range points {
		stage, before := point%4, len(w.Model.Requests())
		handle := handleIn(exits(t, w.Run("delegate", "--detach", theTask, "--check", limitIsTen), 0))
		pid := theDetachedProcess(t, w)
		world.Eventually(t, "the stage begins", func() bool { return len(w.Model.Requests()) >= before+stage })
		if stage == 3 {
			world.Eventually(t, "the text is saved", func() bool { return strings.Contains(w.Read(sessionFile(t, w, handle, "live.jsonl")), workerClaim) })
		}
		<-time.After(time.Duration(random.IntN(60)) * time.Millisecond) // It picks the point, and waits for nothing.
		must(t, syscall.Kill(pid, syscall.SIGKILL))
		nothingIsLeft(t, w)
		// A dying process loses its environment before it closes its files.
		world.Eventually(t, "the lease ends", func() bool { return !storage.IsLocked(sessionFile(t, w, handle, "lease.lock")) })

		exits(t, w.Run("session", "list"), 0, "Pending: "+handle+" was interrupted")
		kept := exits(t, w.Run("session", "result", handle), 3, "interrupted")
		if stage >= 2 {
			contains(t, patchOf(t, w, handle), "+limit = 10")
		}
		if stage == 3 {
			contains(t, kept, workerClaim)
		}
	}
	equal(t, "the user's file", w.Read("app.txt"), "limit = 1\n")
}

func TestDetachedRaceStartsFromTheUncommittedFiles(t *testing.T) {
	t.Parallel()
	w := withApp(world.New(t, "codex", "claude"))
	w.Write("draft.txt", "uncommitted\n")
	w.Model.Script(func(r request) reply {
		if len(r.ToolResults) == 0 {
			return reply{Write: &modelserver.File{Path: "new.txt", Content: "new\n"}}
		}
		return reply{Text: workerClaim}
	})
	handle := handleIn(exits(t, w.Run("delegate", "--detach", theTask, "--panel", "codex,claude", "--reviewer", "none", "--check", "test -e draft.txt"), 0))
	must(t, os.Remove(filepath.Join(w.Repo, "draft.txt")))
	nothingIsLeft(t, w)
	exits(t, w.Run("apply", handle), 0, "A new.txt")
	lacks(t, exits(t, w.Run("session", "list"), 0), "Pending:")
}
