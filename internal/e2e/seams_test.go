//go:build !windows

package e2e

import (
	"sync"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func delegateNewFile(t *testing.T, w *world.World, name string, flags ...string) string {
	t.Helper()
	say(w, reply{Write: &modelserver.File{Path: name, Content: "new\n"}}, reply{Text: "Added it."})
	return exits(t, w.Run(append([]string{"delegate", "--reviewer", "none", "Add " + name}, flags...)...), 0)
}

func TestResultOfADelegationFollowsItsPatch(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	handle := handleIn(delegateNewFile(t, w, "a.txt"))
	var readers sync.WaitGroup
	diffs := make([]world.Output, 4)
	for i := range diffs {
		readers.Go(func() { diffs[i] = w.Run("diff", handle) })
	}
	readers.Wait()
	for _, diff := range diffs {
		exits(t, diff, 0, "+new")
	}
	exits(t, w.Run("session", "result", handle), 0, "Your files are untouched")
	exits(t, w.Run("apply", handle), 0)
	lacks(t, exits(t, w.Run("session", "result", "--json", handle), 0, `"applied": true`), "untouched")
}

func TestFurtherTaskStartsFromThePresentFiles(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	handle := handleIn(delegateNewFile(t, w, "a.txt", "--apply"))
	w.Write("mine.txt", "by hand\n")
	contains(t, delegateNewFile(t, w, "b.txt", "--session", handle, "--check", "test -f mine.txt -a -f a.txt"), "Changed: A b.txt\n")
	w.Write("later.txt", "by hand\n")
	contains(t, delegateNewFile(t, w, "c.txt", "--session", handle), "Changed: A b.txt, A c.txt\n", "Warning: Your files have changed")
}

func TestRepeatedReviewNeedsNoBudgetAndHasNoConversation(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	exits(t, w.Run("review"), 0)
	configure(w, `{"governance": {"dailyLimitUsd": 0.00001}}`)
	exits(t, w.Run("review", "--dry-run"), 0, "Would repeat")
	repeat := handleIn(exits(t, w.Run("review"), 0, noTurn))
	exits(t, w.Run("review", "-i", "Again."), 3, "PRICE_LIMIT", "is 0.00001.")
	exits(t, w.Run("review", "-i", "Again.", "--dry-run"), 1, "could not run")
	exits(t, w.Run("consult", "--session", repeat, "Why?"), 3, "SESSION_INVALID", "no conversation")
	modelCalls(t, w, 1)
}

func TestPanelMemberBlocksByItselfAndNeverSaysReady(t *testing.T) {
	t.Parallel()
	w := withChange(world.New(t, "codex", "claude"))
	sayEach(w, map[string]reply{"codex": {Text: readyAnswer}, "claude": {Text: answerWithFinding("P1", "app.txt", 1)}})
	out := exits(t, w.Run("review", "--panel", "codex,claude"), 1)
	exits(t, w.Run("session", "result", memberHandle(out, "claude")), 1, "Verdict: BLOCKED (1 P1 finding)")
	lacks(t, exits(t, w.Run("session", "result", memberHandle(out, "codex")), 0, panelHandle(out)), "Verdict:")
}

func TestFlagsTakeTheNamesOfToolArguments(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	exits(t, w.Run("consult", "q", "--context_files", "README.md", "--specific-questions", "Why?"), 0)
	contains(t, modelCalls(t, w, 1)[0].Prompt, `"README.md"`, "1. Why?")
	exits(t, w.Run("consult", "q", "--timeout", "0"), 2)
}
