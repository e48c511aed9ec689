//go:build !windows

package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func panelIsReadyOnlyIfAllAre(t *testing.T, w *world.World) {
	withChange(w)
	for i, c := range []struct {
		second  reply
		exit    int
		verdict string
	}{
		{reply{Text: readyAnswer}, 0, "Verdict: READY"},
		{reply{Text: answerWithFinding("P2", "app.txt", 1)}, 1, "Verdict: BLOCKED (1 P2 finding)"},
		{reply{Text: partialAnswer}, 1, "Verdict: BLOCKED (claude reported partial coverage)"},
		{reply{UsageLimit: true}, 1, "Verdict: BLOCKED (claude gave no valid answer: RATE_LIMITED)"},
	} {
		sayEach(w, map[string]reply{"codex": {Text: readyAnswer}, "claude": c.second})
		out := exits(t, w.Run("review", "--panel", "codex,claude", "--check", countedCheck, "-i", c.verdict), c.exit, "It is sound.")
		equal(t, "verdict", verdictIn(out), c.verdict)
		equal(t, "runs of the check", checkRuns(w), i+1)
	}
}

func TestPanelIsReadyOnlyIfAllAre(t *testing.T) {
	t.Parallel()
	panelIsReadyOnlyIfAllAre(t, world.New(t, "codex", "claude"))
}

func TestPanelReviewWithAMissingMemberIsBlocked(t *testing.T) {
	t.Parallel()
	exits(t, changedWorld(t).Run("review", "--panel", "codex,claude"), 1, "BLOCKED (claude gave no valid answer: CLI_NOT_FOUND)")
}

func TestPanelGroupsFindingsAndFollowsUp(t *testing.T) {
	t.Parallel()
	w := withChange(world.New(t, everyCLI...))
	sayEach(w, map[string]reply{
		"codex":  {Text: answerWithFinding("P3", "app.txt", 1)},
		"claude": {Text: answerWithFinding("P2", "app.txt", 1)},
		"agy":    {Text: answerWithFinding("P1", "README.md", 1)},
	})
	panel := []string{"review", "--panel", "codex,claude,agy"}
	exits(t, w.Run(append(panel, "--dry-run")...), 0, "Would ask codex", "Would ask claude", "Would ask agy")
	out := exits(t, w.Run(panel...), 1, "BLOCKED (1 P1 finding; 1 P2 finding)")
	_, after, found := strings.Cut(out, "[P2] app.txt:1 (raised by claude, codex)")
	equal(t, "the shared place is shown", found, true)
	contains(t, after, "codex (P3): ", "[P1] README.md:1 (raised by agy)")
	decodeReport(t, exits(t, w.Run(append(panel, "--json")...), 1, `"raised_by"`, "No model turn for codex"))
	modelCalls(t, w, 3)

	w.Write("app.txt", "limit = 10\n")
	say(w, reply{Text: readyAnswer})
	exits(t, w.Run("review", "--session", panelHandle(out)), 0, "Verdict: READY")
	for _, call := range modelCalls(t, w, 6)[3:] {
		contains(t, call.Prompt, "The limit is off by one.", "-limit = 11\n+limit = 10")
	}
}

func TestPanelReviewWithAHungMemberIsBlockedAndGoesOn(t *testing.T) {
	t.Parallel()
	w := withChange(world.New(t, "codex", "claude"))
	sayEach(w, map[string]reply{"codex": {Text: readyAnswer}, "claude": {Stall: never()}})
	exits(t, w.Run("review", "--panel", "codex,claude", "--timeout", "12s"), 1, "It is sound.", "BLOCKED (claude gave no valid answer: TIMEOUT)")
}

func TestPanelMemberJoinsOnceSignedIn(t *testing.T) {
	t.Parallel()
	w := withChange(world.New(t, "codex", "claude"))
	w.Configure("claude", modelserver.StandIn{SignedOut: true})
	out := exits(t, w.Run("review", "--panel", "codex,claude"), 1, "AUTH_REQUIRED")
	w.Configure("claude", modelserver.StandIn{})
	exits(t, w.Run("review", "--session", panelHandle(out)), 0, "No model turn for codex")
	contains(t, modelCalls(t, w, 2)[1].Prompt, "+limit = 11")
}

func TestPanelWithAnUnsavedMemberIsNotReady(t *testing.T) {
	t.Parallel()
	w := withChange(world.New(t, "codex", "claude"))
	out := exits(t, w.Run("review", "--panel", "codex,claude"), 0)
	record := sessionFile(t, w, memberHandle(out, "claude"), "session.json")
	w.Model.Script(func(r request) reply {
		if r.CLI == "claude" {
			w.Write(record, `{"format":99}`)
		}
		return reply{Text: readyAnswer}
	})
	exits(t, w.Run("review", "--session", panelHandle(out), "-i", "Again."), 1, "BLOCKED (the session of claude could not be saved)")
}

func TestPanelDoesNotWaitForACLIThatHangsAtItsProbe(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	writeScript(t, w, w.Path("claude"), "#!/bin/sh\nexec sleep 600\n")
	exits(t, w.Run("consult", "--panel", "codex,claude", "--timeout", "15s", "q"), 0, "\nok\n", "failed [TIMEOUT]")
}
