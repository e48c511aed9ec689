//go:build !windows

package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

func TestReviewAfterAPartialRoundKeepsItsScopeAndFindings(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	commitFile(w, "app.txt", "limit = 11\n")
	say(w, reply{Text: strings.Replace(answerWithFinding("P1", "app.txt", 1), "COMPLETE", "PARTIAL", 1)}, reply{Text: readyAnswer})
	handle := decodeReport(t, exits(t, w.Run("review", "HEAD", "--json"), 1)).Handle
	w.Write("other.txt", "unrelated\n")
	exits(t, w.Run("review", "--session", handle), 0, "Changed: A app.txt")
	contains(t, modelCalls(t, w, 2)[1].Prompt, "+limit = 11", "The limit is off by one.")
}

func TestReviewFollowUpReadsAFileThatHasBecomeText(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Write("run.ps1", "\x00\x01")
	handle := decodeReport(t, exits(t, w.Run("review", "--json"), 0)).Handle
	w.Write("run.ps1", "echo readable\n")
	exits(t, w.Run("review", "--session", handle), 0)
	contains(t, modelCalls(t, w, 2)[1].Prompt, "+echo readable")
}

func TestReviewOutlivesACheckThatHangs(t *testing.T) {
	forCases(t, map[string]string{"one reviewer": "--backend=codex", "panel": "--panel=codex,claude"}, func(t *testing.T, who string) {
		w := withChange(world.New(t, "codex", "claude"))
		lacks(t, exits(t, w.Run("review", who, "--timeout", "8s", "--check", "sleep 600"), 3, "TIMEOUT", "It is sound."), "could not be compared")
		exits(t, w.Run("review", who), 0, noTurn)
	})
}
