//go:build !windows

package e2e

import (
	"os"
	"regexp"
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
			if (context.args.warnings) return done.warnings;
			return [done.members?.[0].session_handle ?? done.session_handle, ...done.notes].join()`)
		rerun(t, w, first.Handle, 0, "", first.Answer+"\n")

		works(w, c.followUp)
		worker, _, _ := strings.Cut(first.Answer, ",")
		contains(t, w.Run(strings.Fields("delegate --session "+worker+" "+c.flags)...).Stdout, "Outcome: ")
		rerun(t, w, first.Handle, 0, "", first.Answer+"\n")
		rerun(t, w, first.Handle, 0, "--arg warnings=yes", "Its session has gone on since")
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

// workOnCommands has each worker run what its latest task has in quotes.
func workOnCommands(w *world.World) {
	command := regexp.MustCompile(`«(.*?)»`)
	w.Model.Script(func(r request) reply {
		if found := command.FindAllStringSubmatch(r.Prompt, -1); found != nil && len(r.ToolResults) == 0 {
			return reply{Shell: found[len(found)-1][1]}
		}
		return reply{Text: workerClaim}
	})
}

const patchHelpers = `
	const work = (command, more) => tools.delegate({task: "«" + command + "»", reviewer: "none", max_rounds: 0, ...more});
	const follow = ({session_handle}, command, more) => work(command, {session_handle, ...more});
	const apply = ({session_handle}) => tools.delegate({session_handle, apply: true});
	const applied = {apply: true};
`

func TestAPlainRerunPaysAndWritesNothing(t *testing.T) {
	forCases(t, map[string]string{
		"applied by handle, then built on": `const a = await work("echo one >>list"); await apply(a);
			await work("echo two >>list", applied); await follow(a, "echo three >>list")`,
		"a conflict is judged again": `const [a, b] = [await work("echo one >list"), await work("echo two >list")]; await apply(a);
			await apply(b).catch(() => tools.delegate({session_handle: b.session_handle, max_rounds: 0}))`,
		"notes in a task":     `const a = await work("echo one >>list"); await follow(a, "echo two >>list # " + a.notes)`,
		"a follow-up reverts": `await follow(await work("echo one >list", applied), "rm list", applied)`,
		"failed rounds": `const a = await work("echo one >>list; touch broken", {checks: ["test ! -e broken"]});
			await follow(a, "echo two >>list"); await follow(a, "rm broken", applied);
			await work("echo three >>list", applied); await follow(a, "echo four >>list")`,
		"no change at first": `await follow(await work("true"), "echo one >list"); await work("echo two >other", applied)`,
	}, func(t *testing.T, source string) {
		w := appWorld(t)
		configure(w, `{"allowedChecks": ["test ! -e broken"]}`)
		workOnCommands(w)
		handle := runsScript(t, w, 0, patchHelpers+source).Handle
		files := func() string { return w.Shell("tail -n 9 list other; git status --short").Stdout }
		before := files()
		rerun(t, w, handle, 0, "")
		equal(t, "the user's files", files(), before)
	})
}

func TestAKillInAFollowUpRepeatsOnlyTheFollowUp(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	stall := make(chan struct{})
	defer close(stall)
	say(w, reply{Shell: "echo one >>list"}, reply{Text: workerClaim}, reply{Text: "So far", Stall: stall})
	w.Write(w.Home+"/flow.js", patchHelpers+`await follow(await work("echo one >>list", applied), "echo two >>list", applied)`)
	killed := w.Command("script", w.Home+"/flow.js", "--name", "flow")
	must(t, killed.Start())
	awaitModelCalls(t, w, 3)
	must(t, killed.Process.Kill())
	_ = killed.Wait() // It was killed.
	world.Eventually(t, "the work has ended", func() bool { return !strings.Contains(w.Run("session", "list").Stdout, "running") })

	workOnCommands(w)
	exits(t, w.Run("script", "--session", "flow"), 0, "(replayed)")
	equal(t, "list", w.Read("list"), "one\ntwo\n")
}
