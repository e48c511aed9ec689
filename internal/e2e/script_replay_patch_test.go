//go:build !windows

package e2e

import (
	"os"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

const writeNote = "echo note >> notes.txt"

// rerun runs a script again, which must cost no turn.
func rerun(t *testing.T, w *world.World, handle string, code int, flags string, want ...string) {
	t.Helper()
	turns := len(w.Model.Requests())
	exits(t, w.Run(strings.Fields("script --session "+handle+" "+flags)...), code, want...)
	modelCalls(t, w, turns)
}

func TestAReplayAppliesNoLaterPatch(t *testing.T) {
	type story struct{ who, followUp, flags string }
	forCases(t, map[string]story{
		"more work":         {`backend: "codex"`, setLimit("10"), "More."},
		"in a race":         {`panel: ["codex", "claude"]`, setLimit("10"), "More."},
		"the work is gone":  {`backend: "codex"`, "rm notes.txt", "Less."},
		"its pass is taken": {`backend: "codex"`, "true", "--check=false --max-rounds=0"},
	}, func(t *testing.T, c story) {
		w := appWorld(t)
		works(w, writeNote)
		first := runsScript(t, w, 0, `const done = await tools.delegate({task: "Note it.", reviewer: "none", apply: context.args.apply === "with", `+c.who+`});
			if (context.args.apply === "after") await tools.delegate({session_handle: done.session_handle, apply: true});
			return [done.members?.[0].session_handle ?? done.session_handle, ...done.notes].join()`)
		rerun(t, w, first.Handle, 0, "", first.Answer+"\n")

		works(w, c.followUp)
		worker, _, _ := strings.Cut(first.Answer, ",")
		contains(t, w.Run(strings.Fields("delegate --session "+worker+" "+c.flags)...).Stdout, "Outcome: ")
		rerun(t, w, first.Handle, 0, "", first.Answer+",its session has gone on since\n")
		for _, when := range []string{"with", "after"} {
			rerun(t, w, first.Handle, 3, "--arg apply="+when, "APPLY_CONFLICT", "coagent8 diff "+worker)
		}
		equal(t, "the user's files", w.Git("status", "--short"), "")
	})
}

func TestAReplayDoesNotApplyTheScriptsOwnFollowUp(t *testing.T) {
	forCases(t, map[string]string{
		"with the task": `const {session_handle} = await tools.delegate({task: "Note it.", reviewer: "none", apply: true});`,
		"by its handle": `const {session_handle} = await tools.delegate({task: "Note it.", reviewer: "none"}); await tools.delegate({session_handle, apply: true});`,
	}, func(t *testing.T, applies string) {
		w := appWorld(t)
		works(w, writeNote, setLimit("10"))
		handle := runsScript(t, w, 0, applies+`return "applied: " + (await tools.delegate({task: "Raise it too.", session_handle, apply: !!context.args.apply})).applied`).Handle
		rerun(t, w, handle, 0, "", "applied: false")
		equal(t, "the user's files", w.Git("status", "--short"), "?? notes.txt")
		rerun(t, w, handle, 0, "--arg apply=yes", "applied: true")
		equal(t, "files", w.Read("notes.txt")+w.Read("app.txt"), "note\nlimit = 10\n")

		// Only the follow-up could be applied again, and half of the work is no success.
		must(t, os.Remove(w.Repo+"/notes.txt"))
		w.Git("restore", "app.txt")
		rerun(t, w, handle, 3, "--arg apply=yes", "APPLY_CONFLICT")
		equal(t, "the user's files", w.Git("status", "--short"), "")
	})
}

func TestAReplayAppliesOnItsOwnBranchAndOnce(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, writeNote)
	first := runsScript(t, w, 0, `return (await tools.delegate({task: "Note it.", reviewer: "none", apply: !!context.args.apply})).session_handle`)
	w.Git("switch", "--quiet", "--create", "other")
	rerun(t, w, first.Handle, 3, "--arg apply=yes", "The branch has changed")
	w.Git("switch", "--quiet", "main")
	rerun(t, w, first.Handle, 0, "--arg apply=yes")
	exits(t, w.Run("session", "close", first.Answer), 0)
	rerun(t, w, first.Handle, 0, "--arg apply=yes")
	equal(t, "notes.txt", w.Read("notes.txt"), "note\n")
}

func TestAScriptJudgesAPatchAgainOnceAnyFileHasChanged(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	const check = "test ! -e broken"
	configure(w, args{"allowedChecks": []string{check}}.String())
	works(w, writeNote)
	worker := delegates(t, w, "passed", "--check", check, "--reviewer", "none").Handle
	source := `const {outcome, replayed} = await tools.delegate({session_handle: "` + worker + `", max_rounds: 0}); return outcome + " " + !!replayed`
	handle := runsScript(t, w, 0, source).Handle
	rerun(t, w, handle, 0, "", "passed true")
	w.Write("broken", "")
	rerun(t, w, handle, 0, "", "checks_failed false")
	rerun(t, w, handle, 0, "", "checks_failed true")
}

func TestAFollowUpsFileRepeatsOnlyTheFollowUp(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, writeNote, setLimit("10"), setLimit("11"))
	const source = `const first = await tools.delegate({task: "Note it.", reviewer: "none"});
		return [first, await tools.delegate({task: "Raise it too.", session_handle: first.session_handle})].map((one) => !!one.replayed).join()`
	handle := runsScript(t, w, 0, source).Handle
	w.Write("app.txt", "limit = 2\n")
	equal(t, "replayed", runsScript(t, w, 0, source, "--session", handle).Answer, "true,false")
}
