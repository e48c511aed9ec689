//go:build !windows

package e2e

import (
	"os"
	"testing"
)

func TestScriptReplaysReviewsAndDelegations(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	script(w, []string{"echo note > notes.txt"}, blockedBy(findingAt(1, "It is too high.")))
	source := `
		const review = await tools.review({paths: ["app.txt"], checks: [context.args.check]});
		const fix = await tools.delegate({from: review.session_handle, reviewer: "none", checks: [], apply: context.args.apply === "yes"});
		return [review.verdict, review.checks[0].status, fix.outcome, fix.applied, !!review.replayed, !!fix.replayed].join();`
	configure(w, args{"allowedChecks": []string{countedCheck}, "checks": args{"writable": []string{w.Home + "/check-runs"}}}.String())
	first := runsScript(t, w, 0, source, "--arg", "check="+countedCheck)
	equal(t, "answer", first.Answer, "BLOCKED,PASS,passed,false,false,false")
	turns, checked := len(w.Model.Requests()), checkRuns(w)
	again := func(want string, flags ...string) {
		t.Helper()
		equal(t, "answer", runsScript(t, w, 0, source, append(flags, "--session", first.Handle)...).Answer, want)
	}

	w.Write("other.txt", "no file of theirs\n")
	again("BLOCKED,PASS,passed,false,true,true")
	equal(t, "further runs of the check", checkRuns(w)-checked, 1)
	again("BLOCKED,PASS,passed,true,true,true", "--arg", "check="+countedCheck, "--arg", "apply=yes")
	equal(t, "notes.txt", w.Read("notes.txt"), "note\n")
	again("BLOCKED,PASS,passed,true,true,true")
	must(t, os.Remove(w.Repo+"/notes.txt"))
	again("BLOCKED,PASS,passed,false,true,true", "--arg", "check="+countedCheck)
	modelCalls(t, w, turns)

	w.Write("app.txt", "limit = 12\n")
	script(w, []string{"echo more > more.txt"}, blockedBy(findingAt(1, "It is higher still.")))
	again("BLOCKED,PASS,passed,false,false,false")
}

func TestScriptRepeatsADelegationWhoseFilesChanged(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("10"))
	const source = `return !!(await tools.delegate({task: "Raise it.", reviewer: "none"})).replayed`
	handle := runsScript(t, w, 0, source).Handle
	w.Write("app.txt", "limit = 2\n")
	equal(t, "replayed", runsScript(t, w, 0, source, "--session", handle).Answer, "false")
	equal(t, "replayed", runsScript(t, w, 0, source, "--session", handle).Answer, "true")
}

func TestAReplayedReviewsHandleHasItsNewChecks(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	const check = `test ! -e "$HOME/broken"`
	configure(w, args{"allowedChecks": []string{check}}.String())
	const source = `const {session_handle} = await tools.review({mode: "async", checks: [context.args.check]});
		return (await tools.session({action: "result", session_handle})).verdict`
	first := runsScript(t, w, 0, source, "--arg", "check="+check)
	w.Write(w.Home+"/broken", "")
	must(t, os.Mkdir(w.Repo+"/sub", 0o755))
	equal(t, "verdicts", first.Answer+" "+runsScript(t, w, 0, source, "--session", first.Handle, "-C", "sub").Answer, "READY BLOCKED")
	modelCalls(t, w, 1)
}
