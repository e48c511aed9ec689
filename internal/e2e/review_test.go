//go:build !windows

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestReviewVerdicts(t *testing.T) {
	forCases(t, verdictCases(), func(t *testing.T, c verdictCase) { c.play(t, world.New(t, "codex"), "codex") })
}

func TestReviewReadsAndChecksWhatIsStaged(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) { reviewsWhatIsStaged(t, world.New(t, cli)) })
}

func TestReviewBlockedIsNoToolError(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := changedWorld(t)
		say(w, reply{Text: strings.Replace(answerWithFinding("P1", "app.txt", 2), "One remark.", `Verdict: READY`, 1)})
		got := succeeds(t, w.MCP(era).Call("review", `{}`), "[P1] app.txt:2 (no such place in the snapshot)", "Snapshot: ")
		equal(t, "verdict", verdictIn(got.Text), "Verdict: BLOCKED (1 P1 finding)")
	})
}

func TestReviewWithoutASandboxIsNeverReady(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	say(w, reply{Text: readyAnswer, Fault: modelserver.SandboxBroken})
	lacks(t, exits(t, w.Run("review"), 3, "Error [SANDBOX_UNAVAILABLE"), "Verdict: READY")
}

func TestReviewOfNothingStartsNoTurn(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	exits(t, w.Run("review", "--check", countedCheck), 1, "Verdict: BLOCKED (nothing to review)")
	for name, content := range map[string]string{"logo.png": "\x00\x01", "package-lock.json": "{}\n", ".env": "A=b\n"} {
		w.Write(name, content)
	}
	exits(t, w.Run("review", "staged"), 1, "Verdict: BLOCKED (nothing to review")
	contains(t, verdictIn(exits(t, w.Run("review", "--check", countedCheck), 1)), "BLOCKED (no file that", "logo.png", "package-lock.json", ".env")
	nothingRan(t, w)
	equal(t, "sessions", len(listSessions(t, w).Sessions), 0)
}

func TestReviewWithAnUnreadFileIsPartial(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Write("dump.sql", "")
	must(t, os.Truncate(filepath.Join(w.Repo, "dump.sql"), 500<<20))
	exits(t, w.Run("review"), 1, "Verdict: BLOCKED (partial coverage, not read: dump.sql")
}

func writeThreeParts(w *world.World) {
	for i := range 3 {
		w.Write(fmt.Sprintf("large%d.txt", i+1), lines(150<<10))
	}
}

func TestReviewRunsPartsSideBySide(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	writeThreeParts(w)
	var arrived atomic.Int32
	together := make(chan struct{})
	w.Model.Script(func(r request) reply {
		if arrived.Add(1) == 3 {
			close(together)
		}
		if strings.Contains(r.Prompt, "part 3 of 3") {
			return reply{Text: answerWithFinding("P2", "large3.txt", 5), Stall: together}
		}
		return reply{Text: readyAnswer, Stall: together}
	})
	exits(t, w.Run("review"), 1, "Verdict: BLOCKED (1 P2 finding)", "[P2] large3.txt:5\n", "part 2: It is sound.", "Usage: 300 input")
	for _, asked := range modelCalls(t, w, 3) {
		equal(t, "large files in a part", strings.Count(asked.Prompt, "+++ b/large"), 1)
	}
}

func TestReviewIsBlockedByOneFailedPart(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	writeThreeParts(w)
	w.Model.Script(func(r request) reply {
		if strings.Contains(r.Prompt, "part 2 of 3") {
			return reply{Text: readyAnswer, Fault: modelserver.Crash}
		}
		return reply{Text: readyAnswer}
	})
	exits(t, w.Run("review"), 1, "Verdict: BLOCKED (part 2 gave no valid answer: PROCESS_ERROR)", "Warning: part 2: ")
}

func TestReviewRefusesOver3MiB(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Write("generated.txt", lines(3<<20))
	exits(t, w.Run("review", "--check", countedCheck), 3, "Error [INPUT_LIMIT]", "3 MiB", "generated.txt", "stage a part")
	nothingRan(t, w)
}

func TestReviewDryRunRunsAndAsksNothing(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Write("logo.png", "\x00")
	host, forms := answering(w, world.MCPOptions{}, once())
	succeeds(t, host.Call("review", args{"dry_run": true, "checks": []string{countedCheck}, "model": dearModel}.String()),
		"M app.txt", "+1 -1", "bytes of diff", "Would leave out logo.png", "Would run "+countedCheck,
		"Would ask codex ("+dearModel+") in 1 turn, for roughly ", "Would need approval to", noTurn)
	output := exits(t, w.Run("review", "--dry-run", "--json", "--check", countedCheck), 0, `"dry_run"`)
	lacks(t, output, `"verdict"`)
	equal(t, "handle", decodeReport(t, output).Handle, "")
	equal(t, "forms", len(forms), 0)
	nothingRan(t, w)
}

// repairsAnAnswer scripts by the transcript, since a CLI may itself ask again.
func repairsAnAnswer(t *testing.T, w *world.World) {
	t.Helper()
	withChange(w).Model.Script(func(r request) reply {
		if strings.Contains(r.Transcript, "could not be used") && strings.Contains(r.Transcript, "+limit = 11") {
			return reply{Text: readyAnswer}
		}
		return reply{Text: "It looks fine to me."}
	})
	exits(t, w.Run("review"), 0, "It is sound.", "Verdict: READY (no checks configured)")
}

func TestReviewRepairsAnAnswer(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) { repairsAnAnswer(t, world.New(t, cli)) })
}

func TestReviewAsksForOnlyOneRepair(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	say(w, reply{Text: "It looks fine to me."}, reply{Text: `{"verdict":"READY"}`}, reply{Text: readyAnswer})
	exits(t, w.Run("review"), 1, "It looks fine to me.", "Verdict: BLOCKED (the reviewer gave no valid answer", "Usage: 200 input")
	contains(t, modelCalls(t, w, 2)[1].Prompt, "no JSON object")
}

func TestReviewThatCannotBeSavedIsNeverReady(t *testing.T) {
	forEach(t, []string{"state", "state/sessions"}, func(t *testing.T, blocked string) {
		w := changedWorld(t)
		w.Write(filepath.Join(w.Data, blocked), "in the way")
		exits(t, w.Run("review", "--check", "true"), 1, "It is sound.", "Verdict: BLOCKED (the session could not be saved)")

		host := w.MCP(world.MCPOptions{})
		handle := succeeds(t, host.Call("review", `{"mode":"async"}`)).Handle()
		verdict := verdictIn(succeeds(t, host.Call("session", action("result", handle))).Text)
		equal(t, "verdict", verdict, "Verdict: BLOCKED (the session could not be saved)")
	})
}

func TestReviewCheckoutIsFreedAfterAKill(t *testing.T) {
	t.Parallel()
	w := stagedWorld(t)
	before, pidFile := world.Digest(t, w.Repo), filepath.Join(w.Home, "pid")
	say(w, reply{Stall: never()})
	killed := w.Command("review", "staged", "--check", `pwd > "$HOME/first"; echo "$TMPDIR" > "$HOME/temp"; echo $$ > "$HOME/pid"; exec sleep 600`)
	must(t, killed.Start())
	t.Cleanup(func() { _ = killed.Process.Kill() })
	awaitModelCalls(t, w, 1)
	reviewer, check := modelCalls(t, w, 1)[0], world.PID(t, pidFile)
	anotherReview := func() {
		// A folder is spared for its first seconds.
		for _, folder := range scratchFolders(t, w) {
			must(t, os.Chtimes(folder, time.Time{}, time.Now().Add(-time.Minute)))
		}
		exits(t, w.Run("review", "--dry-run"), 0)
	}
	anotherReview()
	equal(t, "the checkout in use", w.Read(filepath.Join(reviewer.Dir, "app.txt")), "limit = 11\n")

	must(t, killed.Process.Kill())
	_ = killed.Wait()
	world.Eventually(t, "the check and the reviewer are gone", func() bool { return !world.Alive(check) && !world.Alive(reviewer.PID) })
	anotherReview()
	say(w, reply{Text: readyAnswer})
	exits(t, w.Run("review", "staged", "--check", `pwd > "$HOME/second"`), 0)
	equal(t, "the reviewer's checkout", modelCalls(t, w, 2)[1].Dir, reviewer.Dir)
	equal(t, "the check's checkout", w.Read(filepath.Join(w.Home, "second")), w.Read(filepath.Join(w.Home, "first")))
	if _, err := os.Stat(strings.TrimSpace(w.Read(filepath.Join(w.Home, "temp")))); !os.IsNotExist(err) {
		t.Errorf("the killed check's temporary folder is still there: %v", err)
	}
	equal(t, "scratch folders", scratchFolders(t, w), nil)
	equal(t, "repository", world.Digest(t, w.Repo), before)
}

func TestReviewJSONFitsThePublishedSchema(t *testing.T) {
	t.Parallel()
	type finding struct {
		Severity, File string
		Line           int
		Unplaced       bool
	}
	type check struct {
		Command, Status, Output string
		ExitCode                int `json:"exit_code"`
	}
	type evidence struct {
		Verdict          string
		Reasons, Changed []string
		Findings         []finding
		Checks           []check
	}
	w := changedWorld(t)
	run := func(code int, arguments ...string) evidence {
		t.Helper()
		output := exits(t, w.Run(append(arguments, "--json")...), code)
		decodeReport(t, output)
		return decode[evidence](t, output)
	}
	changed := []string{"M app.txt"}
	equal(t, "ready", run(0, "review"), evidence{"READY", []string{}, changed, []finding{}, []check{}})
	equal(t, "nothing staged", run(1, "review", "staged").Reasons, []string{"nothing to review"})
	equal(t, "no such ref", run(2, "review", "base:nowhere"), evidence{})

	say(w, reply{Text: answerWithFinding("P1", "b/app.txt", 1)})
	const failing = "printf no; exit 4"
	want := evidence{
		"BLOCKED", []string{"1 P1 finding", "check failed: " + failing}, changed,
		[]finding{{"P1", "app.txt", 1, false}}, []check{{failing, "FAIL", "no", 4}, {"true", "PASS", "", 0}},
	}
	equal(t, "blocked", run(1, "review", "-i", "Again.", "--check", failing, "--check", "true"), want)
	equal(t, "collected later", run(1, "session", "result", listSessions(t, w).Sessions[0].Handle), want)

	say(w, reply{Fault: modelserver.Crash})
	equal(t, "after a crash", run(3, "review", "-i", "Once more.", "--check", "sleep 600").Checks[0].Status, "NOT_RUN")
}
