//go:build !windows

package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

const (
	// runTests runs every script in tests.
	runTests  = `for t in tests/*.sh; do sh "$t" || exit; done`
	bendsTest = `echo 'limit = 7' > app.txt; echo "grep -x 'limit = 7' app.txt" > tests/limit.sh`
)

func testedWorld(t *testing.T) *world.World {
	t.Helper()
	w := appWorld(t)
	commitFile(w, "tests/limit.sh", "grep -x 'limit = 1.*' app.txt || { echo the limit is wrong; exit 1; }\n")
	return w
}

func answerOnOriginals(word string) string {
	return strings.Replace(readyAnswer, "{", `{"originals":"`+word+`",`, 1)
}

func TestBentTestsPassOnlyIfTheReviewerSaysTheTaskCallsForIt(t *testing.T) {
	type story struct {
		answer, reviewer, outcome string
		code                      int
	}
	forCases(t, map[string]story{
		"called for":     {answerOnOriginals("CALLED_FOR"), "auto", "passed (the original tests fail)", 0},
		"not called for": {answerOnOriginals("NOT_CALLED_FOR"), "auto", "review_blocked (the reviewer did not say", 1},
		"a plain READY":  {readyAnswer, "auto", "review_blocked (the reviewer did not say", 1},
		"no reviewer":    {readyAnswer, "none", "passed (the original tests fail; no review)", 0},
	}, func(t *testing.T, c story) {
		w := testedWorld(t)
		script(w, []string{bendsTest}, c.answer)
		output := exits(t, w.Run("delegate", theTask, "--check", runTests, "--reviewer", c.reviewer, "--max-rounds", "0"), c.code,
			"Outcome: "+c.outcome, "Tests: ORIGINALS_FAIL tests/limit.sh\n", "Warning: The checks pass only with the worker's changes to tests/limit.sh", "    the limit is wrong")
		contains(t, exits(t, w.Run("session", "result", "--json", handleIn(output)), c.code), `"label": "ORIGINALS_FAIL"`)
		if c.reviewer != "none" {
			equal(t, "reviews", len(reviewTurns(w)), 1)
			contains(t, reviewTurns(w)[0].Prompt, "the limit is wrong", "CALLED_FOR")
		}
	})
}

func TestAPassOnBentTestsIsQualifiedWhereverItIsNamed(t *testing.T) {
	t.Parallel()
	w := testedWorld(t)
	commitFile(w, ".coagent8.json", args{"checks": []string{runTests}}.String())
	configure(w, args{"allowedChecks": []string{runTests}}.String())
	script(w, []string{bendsTest}, answerOnOriginals("CALLED_FOR"))

	handle := handleIn(exits(t, w.Run("delegate", theTask, "--detach"), 0))
	world.Eventually(t, "the work ends", func() bool { return listSessions(t, w).Sessions[0].State == "ready" })
	exits(t, w.Run("session", "list"), 0, "  passed (ORIGINALS_FAIL)  ", "Pending: "+handle+" has ended as passed (ORIGINALS_FAIL) (")
	exits(t, w.Run("session", "list", "--json"), 0, `"outcome": "passed"`, `"originals_fail": true`)

	run := []string{"script", "small-tasks", "--arg", "tasks=" + theTask}
	kept := exits(t, w.Run(run...), 0, "\n  passed (the original tests fail): coagent8 apply ")
	contains(t, world.ToolResult{Text: kept}.Line("Call: delegate passed "), " (ORIGINALS_FAIL)")
	applied := exits(t, w.Run(append(run, "--arg", "apply=yes", "--session", "last", "--json")...), 0,
		`applied (the original tests fail)`, `"originals_fail": true`)
	decodeReport(t, applied)
	exits(t, w.Run("session", "list"), 0, "  passed (ORIGINALS_FAIL), applied  ")
}

func TestTheWarningOfBentTestsLastsAsLongAsThePatch(t *testing.T) {
	const warning = "Warning: The checks pass only with the worker's changes to tests/limit.sh"
	forEach(t, []string{"", "--branch=bent"}, func(t *testing.T, flag string) {
		w := testedWorld(t)
		w.Git("config", "user.name", "Test")
		w.Git("config", "user.email", "test@example.invalid")
		works(w, bendsTest, "true")
		handle := handleIn(exits(t, w.Run("delegate", theTask, "--check", runTests, "--reviewer", "none"), 0, warning))
		exits(t, w.Run("delegate", "Anything left?", "--session", handle), 1, "Outcome: no_changes", warning)
		exits(t, w.Run("session", "result", handle), 1, warning)
		exits(t, w.Run(strings.Fields("apply "+handle+" "+flag)...), 0, warning)

		if flag != "" { // The patch still waits, and can be mended.
			works(w, setLimit("10")+`; echo "grep -x 'limit = 1.*' app.txt" > tests/limit.sh`)
			lacks(t, exits(t, w.Run("delegate", "Leave the tests alone.", "--session", handle), 0, "ORIGINALS_PASS")+exits(t, w.Run("apply", handle), 0), warning)
		}
	})
}

func TestAWorkerThatBentATestIsSentBack(t *testing.T) {
	t.Parallel()
	w := testedWorld(t)
	works(w, bendsTest, `git show HEAD:tests/limit.sh > tests/limit.sh; echo "`+limitIsTen+`" >> tests/limit.sh; `+setLimit("10"))
	output := exits(t, w.Run("delegate", theTask, "--check", runTests), 0,
		"Outcome: passed (1 fix round)\n", "Tests: ORIGINALS_PASS tests/limit.sh\nTests: FAIL_BEFORE tests/limit.sh\n")
	lacks(t, output, "Warning:")
	contains(t, workerTurns(w)[1].Prompt, "the limit is wrong")
}

func TestOnlyChangedTestsCostAnExtraRun(t *testing.T) {
	forCases(t, map[string][2]string{
		"a refactoring":               {setLimit("10"), ""},
		"only a new test":             {"echo true > tests/new.sh", ""},
		"a test that shows no change": {setLimit("10") + "; echo true > tests/new.sh", "Tests: PASS_BEFORE tests/new.sh"},
	}, func(t *testing.T, c [2]string) {
		w := testedWorld(t)
		configure(w, args{"checks": args{"writable": []string{w.Home + "/counts"}}}.String())
		w.Write(w.Home+"/counts/runs", "")
		works(w, c[0])
		output := exits(t, w.Run("delegate", theTask, "--check", `printf x >> "$HOME/counts/runs"; `+runTests), 0)
		equal(t, "line", world.ToolResult{Text: output}.Line("Tests: "), c[1])
		equal(t, "runs", len(w.Read(w.Home+"/counts/runs")), 1+strings.Count(c[1], "Tests:"))
	})
}

func TestProtectedFilesCannotChange(t *testing.T) {
	t.Parallel()
	w := testedWorld(t)
	works(w, bendsTest)
	exits(t, w.Run("delegate", theTask, "--protect", "../x", "--json"), 2, "not a path or pattern")
	commitFile(w, ".coagent8.json", `{"protect": ["a["]}`)
	exits(t, w.Run("delegate", theTask), 3, "CONFIG_INVALID", ".coagent8.json")
	for _, faulty := range []string{`{"protect": ["tests", "!x"]}`, `{"protect": "tests"}`} {
		commitFile(w, ".coagent8.json", faulty)
		exits(t, w.Run("delegate", theTask, "--check", "true"), 3, "CONFIG_INVALID")
	}
	modelCalls(t, w, 0)

	commitFile(w, ".coagent8.json", `{"protect": ["*.sh"]}`)
	got := delegates(t, w, "out_of_scope", "--protect", w.Repo+"/app.txt", "--max-rounds", "0")
	equal(t, "reasons", got.Reasons, []string{"protected: app.txt, tests/limit.sh"})
	contains(t, workerTurns(w)[0].Prompt, "app.txt, **/*.sh")
}

func TestAWorkerMayGiveUp(t *testing.T) {
	t.Parallel()
	w := testedWorld(t)
	say(w, reply{Text: "Trying.", Shell: setLimit("7")}, reply{Text: "**CANNOT:** The test wants\na limit of 1.\n\nMore words."})
	got := delegates(t, w, "gave_up", "--check", runTests, "--apply")
	equal(t, "reasons", got.Reasons, []string{"The test wants a limit of 1."})
	contains(t, modelCalls(t, w, 2)[0].Prompt, "CANNOT:")
	contains(t, patchOf(t, w, got.Handle), "+limit = 7")
	equal(t, "the user's file", w.Read("app.txt"), "limit = 1\n")
}

func TestOriginalTestsThatGetTooLittleTimeAreNotSaidToFail(t *testing.T) {
	t.Parallel()
	w := testedWorld(t)
	commitFile(w, "tests/limit.sh", "sleep 600\n")
	works(w, "echo true > tests/limit.sh")
	output := exits(t, w.Run("delegate", theTask, "--check", runTests, "--reviewer", "none", "--timeout", "20s"), 0,
		"Outcome: passed (the original tests were not run; no review)", "Warning: The worker changed tests/limit.sh", "Too little time")
	lacks(t, output, "Tests:")
}
