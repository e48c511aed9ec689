//go:build !windows

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestReviewRepeatStartsNoTurnAndRunsTheChecks(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	say(w, reply{Text: answerWithFinding("P3", "app.txt", 1)})
	first := exits(t, w.Run("review", "--check", countedCheck), 0)
	lacks(t, first, noTurn)
	lacks(t, exits(t, w.Run("review", "--check", countedCheck), 0, noTurn, "One remark.", "[P3] app.txt:1\n"), "Usage:")
	exits(t, w.Run("review", "--check", countedCheck, "--session", handleIn(first)), 0, noTurn, "[P3] app.txt:1\n")
	exits(t, w.Run("review", "--check", "false"), 1, noTurn, "Verdict: BLOCKED (check failed: false)")
	equal(t, "runs", checkRuns(w), 3)
	modelCalls(t, w, 1)
}

func TestReviewIsNotReusedForAnotherRequest(t *testing.T) {
	t.Parallel()
	w := withChange(world.New(t, "codex", "claude"))
	w.Git("add", "app.txt")
	for i, difference := range [][]string{{}, {"staged"}, {"-i", "Mind the limit."}, {"--reasoning-effort", "low"}, {"--model", "gpt-6-luna"}, {"--backend", "claude"}} {
		lacks(t, exits(t, w.Run(append([]string{"review", "--backend", "codex"}, difference...)...), 0), noTurn)
		modelCalls(t, w, i+1)
	}
	w.Write("app.txt", "limit = 12\n")
	lacks(t, exits(t, w.Run("review", "--backend", "codex"), 0), noTurn)
}

func TestReviewThatFellShortIsNotReused(t *testing.T) {
	forCases(t, map[string]func(*world.World){
		"partial": func(w *world.World) { say(w, reply{Text: partialAnswer}) },
		"invalid": func(w *world.World) { say(w, reply{Text: "Fine."}) },
		"crashed": func(w *world.World) { say(w, reply{Text: readyAnswer, Fault: modelserver.Crash}) },
		"edited":  func(w *world.World) { editDuringTurn(w, "app.txt") },
	}, func(t *testing.T, spoil func(*world.World)) {
		w := changedWorld(t)
		spoil(w)
		contains(t, w.Run("review").Stdout, "Verdict: BLOCKED")
		w.Write("app.txt", "limit = 11\n")
		say(w, reply{Text: answerWithFinding("P1", "app.txt", 1)})
		lacks(t, exits(t, w.Run("review"), 1, "1 P1 finding"), noTurn)
	})
}

// followsUpOnWhatIsStaged names the scope only in the first round.
func followsUpOnWhatIsStaged(t *testing.T, w *world.World) {
	t.Helper()
	withChange(w).Write("notes.txt", "seen in the first round\n")
	w.Git("add", "notes.txt")
	stageThenEdit(w)
	say(w, reply{Text: answerWithFinding("P2", "app.txt", 1)})
	handle := handleIn(exits(t, w.Run("review", "staged"), 1, "1 P2 finding"))

	w.Write("app.txt", "limit = 9\n")
	stageThenEdit(w)
	w.Model.Script(func(r request) reply {
		if len(r.ToolResults) > 0 {
			return reply{Text: readyAnswer}
		}
		// Claude Code names the folder of the round before too.
		dir, _, _ := strings.Cut(r.Dir, " (was ")
		return reply{Read: filepath.Join(dir, "app.txt")}
	})
	lacks(t, exits(t, w.Run("review", "--session", handle), 0, handle, "Changed: M app.txt, A notes.txt"), "[P2]")
	second := modelCalls(t, w, 3)[2]
	contains(t, second.Prompt, "-limit = 11\n+limit = 9\n", "[P2] app.txt:1", "The limit is off by one.")
	lacks(t, second.Prompt, "seen in the first round")
	contains(t, second.Transcript, "seen in the first round")
	contains(t, second.ToolResults[0], "limit = 9")
}

func TestReviewFollowsUp(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) { followsUpOnWhatIsStaged(t, world.New(t, cli)) })
}

func TestReviewFollowUpKeepsItsScope(t *testing.T) {
	forEach(t, []string{"HEAD", "base:start", "start..HEAD"}, func(t *testing.T, scope string) {
		w := changedWorld(t)
		w.Git("branch", "start")
		commitFile(w, "app.txt", "limit = 11\n")
		handle := handleIn(exits(t, w.Run("review", scope), 0))
		w.Write("app.txt", "limit = 9\n")
		w.Git("commit", "--quiet", "--all", "--amend", "--no-edit")
		exits(t, w.Run("review", "--session", handle), 0)
		contains(t, modelCalls(t, w, 2)[1].Prompt, "-limit = 11\n+limit = 9\n")
	})
}

func TestReviewRebuttalHoldsOnlyInItsSession(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	const rebuttal = "Eleven is what we want."
	w.Model.Script(func(r request) reply {
		if strings.Contains(r.Transcript, rebuttal) {
			return reply{Text: readyAnswer}
		}
		return reply{Text: answerWithFinding("P2", "app.txt", 1)}
	})
	handle := handleIn(exits(t, w.Run("review"), 1))
	exits(t, w.Run("review", "--session", handle, "-i", rebuttal), 0)
	contains(t, modelCalls(t, w, 2)[1].Prompt, rebuttal, "[P2] app.txt:1", "No file has changed")
	exits(t, w.Run("review", "--session", handle), 0)
	exits(t, w.Run("review"), 1, "1 P2 finding")
}

func TestReviewFollowUpGetsTheWholeChangeIfTheReviewerHasNotReadIt(t *testing.T) {
	forCases(t, map[string]string{"after a reuse": readyAnswer, "after a partial review": partialAnswer}, func(t *testing.T, answer string) {
		w := changedWorld(t)
		say(w, reply{Text: answer})
		w.Run("review")
		handle := handleIn(w.Run("review").Stdout)
		w.Write("notes.txt", "new\n")
		say(w, reply{Text: readyAnswer})
		exits(t, w.Run("review", "--session", handle), 0, handle)
		calls := w.Model.Requests()
		contains(t, calls[len(calls)-1].Prompt, "+limit = 11\n", "+new\n")
	})
}
