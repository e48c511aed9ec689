//go:build !windows

package e2e

import (
	"os"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

const conflictInApp = "conflicts with what the requester has done since, in: app.txt"

// judgedAgain gives a handle alone.
func judgedAgain(t *testing.T, w *world.World, handle, outcome string, flags ...string) delegated {
	t.Helper()
	return decodeDelegated(t, w.Run(append([]string{"delegate", "--json", "--session", handle}, flags...)...).Stdout, outcome)
}

func turnCounts(w *world.World) [2]int { return [2]int{len(workerTurns(w)), len(reviewTurns(w))} }

func TestAHandleAloneMergesChecksAndReviewsWithNoWorker(t *testing.T) {
	forEach(t, []string{"CLI", "MCP"}, func(t *testing.T, face string) {
		const check = `test "$(cat app.txt README.md)" = "$(cat expected)"`
		w := appWorld(t)
		allowChecks(w, check)
		commitFile(w, "expected", "limit = 10\n# Example\n")
		works(w, setLimit("10"), "touch later.txt")
		handle := delegates(t, w, "passed", "--check", check).Handle
		w.Write("README.md", "edited\n")
		w.Write("expected", "limit = 10\nedited\n")

		if face == "CLI" {
			equal(t, "changed", judgedAgain(t, w, handle, "passed").Changed, []string{"M app.txt"})
		} else {
			succeeds(t, w.MCP(world.MCPOptions{}).Call("delegate", args{"session_handle": handle}.String()),
				"Outcome: passed", "Check: PASS", "The patch now starts from your present files.")
		}
		equal(t, "turns of the worker and the reviewer", turnCounts(w), [2]int{1, 2})
		contains(t, reviewTurns(w)[1].Prompt, theTask, "+limit = 10")
		equal(t, "the reviewer's README.md", w.Read(reviewTurns(w)[1].Dir+"/README.md"), "edited\n")
		equal(t, "app.txt", w.Read("app.txt"), "limit = 1\n")

		// The worker has not seen the new files yet.
		delegates(t, w, "passed", "--session", handle)
		contains(t, workerTurns(w)[1].Prompt, "so read them again")
		lacks(t, exits(t, w.Run("apply", handle), 0, "Changed: M app.txt, A later.txt"), unseenByChecks)
	})
}

func TestAHandleAloneHasTheWorkerResolveAConflict(t *testing.T) {
	t.Parallel()
	w, handle := passedPatch(t)
	w.Write("app.txt", "limit = 5\n")
	exits(t, w.Run("apply", handle), 3, "Error [APPLY_CONFLICT]", "coagent8 delegate --session "+handle)

	// Markers pass neither where they are, nor in another file.
	for command, marked := range map[string]string{"true": "app.txt", "mv app.txt moved.txt": "moved.txt"} {
		works(w, "test -f app.txt || mv moved.txt app.txt; "+command)
		got := judgedAgain(t, w, handle, "checks_failed", "--max-rounds", "0")
		equal(t, "reasons", got.Reasons, []string{"unresolved conflicts: " + marked})
		lacks(t, exits(t, w.Run("session", "result", handle), 1, "until the worker has resolved that"), "--force")
		exits(t, w.Run("apply", "--force", handle), 3, "Error [APPLY_CONFLICT]", "unresolved conflicts", marked)
		exits(t, w.Run("apply", "--force", "--branch", "marked", handle), 3, "unresolved conflicts")
		equal(t, "status", w.Git("status", "--short"), " M app.txt")
		equal(t, "app.txt", w.Read("app.txt"), "limit = 5\n")
	}
	contains(t, workerTurns(w)[1].Prompt, conflictInApp)

	works(w, "rm -f moved.txt; "+setLimit("15"))
	judgedAgain(t, w, handle, "passed")
	contains(t, patchOf(t, w, handle), "-limit = 5\n+limit = 15\n")
	lacks(t, exits(t, w.Run("apply", handle), 0), "Warning:")
	equal(t, "app.txt", w.Read("app.txt"), "limit = 15\n")
}

func TestAConflictWithNoMarkersWaitsForTheWorker(t *testing.T) {
	forCases(t, map[string][]string{"a handle alone": nil, "a task": {"Carry on."}}, func(t *testing.T, task []string) {
		w, handle := passedPatch(t)
		w.Git("rm", "--quiet", "app.txt")
		say(w, reply{Fault: modelserver.Crash})
		judgedAgain(t, w, handle, "failed")
		exits(t, w.Run("apply", "--force", handle), 3, "unresolved conflicts", "app.txt")

		works(w, "mv app.txt limits.txt")
		equal(t, "changed", judgedAgain(t, w, handle, "passed", task...).Changed, []string{"A limits.txt"})
		contains(t, workerTurns(w)[2].Prompt, append(task, conflictInApp)...)
	})
}

func TestAHandleAloneHasTheWorkerMendWhatNowFails(t *testing.T) {
	t.Parallel()
	const check = "grep -x -f wanted app.txt"
	w := appWorld(t)
	commitFile(w, "wanted", "limit = 10\n")
	works(w, setLimit("10"), "cat wanted > app.txt")
	handle := delegates(t, w, "passed", "--reviewer", "none", "--check", check).Handle
	w.Write("wanted", "limit = 20\n")
	equal(t, "notes", judgedAgain(t, w, handle, "passed").Notes, []string{"1 fix round", "no review"})
	contains(t, workerTurns(w)[1].Prompt, "so read them again", "`"+check+"` failed")
	contains(t, patchOf(t, w, handle), "+limit = 20")
}

func TestAHandleAloneGoesOnAfterAnInterruption(t *testing.T) {
	type story struct {
		// stalled is the model call that never ends.
		stalled int
		ending  string
	}
	forCases(t, map[string]story{
		"a cancelled review": {3, "cancelled"}, "a killed review": {3, "killed"}, "a killed worker": {2, "killed"},
	}, func(t *testing.T, c story) {
		w := appWorld(t)
		replies := []reply{{Shell: setLimit("10")}, {Text: workerClaim}, {}}
		replies[c.stalled-1] = reply{Stall: never()}
		say(w, replies...)
		host := w.MCP(world.MCPOptions{})
		handle := succeeds(t, host.Call("delegate", args{"task": theTask, "mode": "async"}.String())).Handle()
		awaitModelCalls(t, w, c.stalled)
		endings[c.ending](t, host, handle)
		contains(t, w.Run("session", "result", handle).Stdout, "with none, it is checked and reviewed again")

		w.Write("README.md", "edited\n")
		say(w, reply{Text: readyAnswer})
		equal(t, "changed", judgedAgain(t, w, handle, "passed").Changed, []string{"M app.txt"})
		equal(t, "turns of the worker", len(workerTurns(w)), 1)
		lacks(t, exits(t, w.Run("apply", handle), 0), "Warning:")
	})
}

func TestAPassDoesNotOutliveAKilledSecondJudging(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("10"))
	handle := delegates(t, w, "passed").Handle
	say(w, reply{Text: answerWithFinding("P1", "app.txt", 1)}, reply{Stall: never()})
	host := w.MCP(world.MCPOptions{})
	succeeds(t, host.Call("delegate", args{"session_handle": handle, "mode": "async"}.String()))
	awaitModelCalls(t, w, 5)
	endings["killed"](t, host, handle)
	exits(t, w.Run("session", "result", handle), 3, "interrupted")
	exits(t, w.Run("apply", handle), 3, "Error [POLICY_DENIED]")
}

func TestAHandleAloneAfterAnApply(t *testing.T) {
	t.Parallel()
	w, handle := passedPatch(t, "--apply")
	equal(t, "reasons", judgedAgain(t, w, handle, "no_changes").Reasons, []string{"the patch was applied before"})

	w.Git("restore", ".")
	w.Write("README.md", "edited\n")
	got := judgedAgain(t, w, handle, "passed")
	equal(t, "changed", got.Changed, []string{"M app.txt"})
	equal(t, "applied", got.Applied, false)

	w.Write("app.txt", "limit = 10\n")
	equal(t, "reasons", judgedAgain(t, w, handle, "no_changes").Reasons, []string{"your files have all that the patch has"})
	equal(t, "reasons", judgedAgain(t, w, handle, "no_changes").Reasons, []string{"the patch is empty"})
	equal(t, "turns of the worker", len(workerTurns(w)), 1)
}

func TestAHandleAloneAdoptsTheBranch(t *testing.T) {
	t.Parallel()
	w, handle := passedPatch(t)
	w.Git("switch", "--quiet", "--create", "other")
	judgedAgain(t, w, handle, "passed")
	w.Write("README.md", "edited\n")
	works(w, setLimit("20"))
	got := delegates(t, w, "passed", "--session", handle, "--apply")
	equal(t, "applied", got.Applied, true)
	contains(t, strings.Join(got.Warnings, "\n"), unseenByChecks)
}

func TestAHandleAloneSaysIfItCouldNotMerge(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, leavesAGap, "rm -rf nested")
	handle := delegates(t, w, "out_of_scope", "--reviewer", "none", "--max-rounds", "0").Handle
	w.Write("README.md", "edited\n")
	contains(t, strings.Join(judgedAgain(t, w, handle, "passed").Warnings, "\n"), "was not brought up to your present files")
}

func TestADiscardedEditDoesNotComeBack(t *testing.T) {
	t.Parallel()
	w, handle := passedPatch(t, "--apply", "--check", "true")
	allowChecks(w, "false")
	w.Write("README.md", "an edit to discard\n")
	// The file is new to the session, so this also shows that prepare is read anew.
	w.Write(".coagent8.json", project("false", "true"))
	exits(t, w.Run("delegate", "--session", handle, theTask), 3, "The prepare command failed")

	w.Git("restore", "README.md")
	w.Git("clean", "--quiet", "--force")
	works(w, setLimit("20"))
	equal(t, "changed", delegates(t, w, "passed", "--session", handle, "--apply").Changed, []string{"M app.txt"})
	equal(t, "README.md", w.Read("README.md"), "# Example\n")
}

func TestAnAgentDoesNotInheritATypedCheck(t *testing.T) {
	t.Parallel()
	w, handle := passedPatch(t, "--check", limitIsTen)
	host := w.MCP(world.MCPOptions{})
	for _, call := range []args{{}, {"task": theTask}, {"task": theTask, "checks": []string{limitIsTen}}} {
		call["session_handle"] = handle
		fails(t, host.Call("delegate", call.String()), "POLICY_DENIED", limitIsTen)
	}
	equal(t, "turns of the worker", len(workerTurns(w)), 1)
	equal(t, "the user's check", judgedAgain(t, w, handle, "passed").Checks[0].Command, limitIsTen)
}

func TestARebasedPatchSurvivesGarbageCollection(t *testing.T) {
	t.Parallel()
	w, handle := passedPatch(t)
	w.Git("switch", "--quiet", "--create", "dropped")
	commitFile(w, "README.md", "only on this branch\n")
	judgedAgain(t, w, handle, "passed")
	w.Git("switch", "--quiet", "main")
	w.Git("branch", "--quiet", "-D", "dropped")
	w.Git("reflog", "expire", "--expire=now", "--all")
	w.Git("gc", "--quiet", "--prune=now")
	contains(t, patchOf(t, w, handle), "-limit = 1\n+limit = 10\n")
}

func TestANewPrepareDoesNotRunOverEditsThatAKillLeft(t *testing.T) {
	t.Parallel()
	const prepare = "echo prepared > app.txt"
	w, handle := crashAfterPassing(t, setLimit("20"))
	allowChecks(w, prepare, "true")
	w.Write(".coagent8.json", project(prepare, "true"))
	judgedAgain(t, w, handle, "passed")
	contains(t, patchOf(t, w, handle), "-limit = 1\n+limit = 20\n")
}

func TestADelegationGoesOnWithoutTheCheckoutThatAKillLeft(t *testing.T) {
	t.Parallel()
	w, handle := crashAfterPassing(t, setLimit("20"))
	must(t, os.RemoveAll(workerTurns(w)[0].Dir))
	contains(t, strings.Join(judgedAgain(t, w, handle, "passed").Warnings, "\n"), "checkout is gone")
	contains(t, patchOf(t, w, handle), "-limit = 1\n+limit = 10\n")
}
