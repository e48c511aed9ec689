package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

const scriptsOn = `{"scripts":{"mode":"enabled"}}`

func scriptingWorld(t *testing.T) *world.World {
	t.Helper()
	w := echoing(world.New(t, "codex"))
	configure(w, scriptsOn)
	return w
}

func sourced(source string) string { return args{"source": asking + source}.String() }

func TestScriptToolFollowsItsMode(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := echoing(world.New(t, "codex"))
		host, call := w.MCP(era), sourced(`return ask("one")`)
		listing := func() string { return string(host.Request("tools/list", "").Result) }
		lacks(t, listing(), `"script"`)
		fails(t, host.Call("script", call), "POLICY_DENIED", "scripts.mode")

		configure(w, "\ufeff// Mine.\r\n"+`{"scripts":{"mode":"dry-run",}}`)
		contains(t, listing(), `"script"`, "only dry runs")
		succeeds(t, host.Call("script", args{"source": "await tools.review()", "dry_run": false, "mode": "detached"}.String()), "uses review", `scripts.mode is "dry-run"`)
		configure(w, `{"scripts":{"mode":"on"}}`)
		fails(t, host.Call("script", call), "CONFIG_INVALID", "enabled")
		modelCalls(t, w, 0)

		configure(w, scriptsOn)
		lacks(t, listing(), "only dry runs")
		succeeds(t, host.Call("script", call), "A-one")
		configure(w, `{"scripts":{"mode":"disabled"}}`)
		fails(t, host.Call("script", call), "POLICY_DENIED")
		modelCalls(t, w, 1)
	})
}

func TestServerOutlivesItsScriptsFaults(t *testing.T) {
	t.Parallel()
	host := scriptingWorld(t).MCP(world.MCPOptions{})
	for source, kind := range map[string]string{
		"const f = () => f() + 1; f()":                            "recursion",
		"const all = []; for (;;) all.push(Array(1e6).fill(0.5))": "memory",
		"await new Promise(() => {})":                             "stuck",
		"await tools.script({})":                                  "tool",
	} {
		fails(t, host.Call("script", sourced(source)), "SCRIPT_ERROR", kind)
		succeeds(t, host.Call("consult", `{"proposal":"Q-next"}`), "A-next")
	}
}

func TestScriptToolFindsSavedScripts(t *testing.T) {
	t.Parallel()
	w := scriptingWorld(t)
	host, call := w.MCP(world.MCPOptions{}), `{"name":"small-tasks","args":{"n":[1,{"b":true}]}}`
	fails(t, host.Call("script", call), "SCRIPT_ERROR", "Give the argument tasks")
	w.Write(w.Data+"/scripts/small-tasks.js", `return ["mine", context.args.n]`)
	succeeds(t, host.Call("script", call), `["mine",[1,{"b":true}]]`)
	w.Write(".coagent8/scripts/small-tasks.js", `return "the repository's"`)
	succeeds(t, host.Call("script", call), "the repository's")
	fails(t, host.Call("script", `{"name":"../small-tasks"}`), "INPUT_LIMIT", "second-opinions")
	fails(t, host.Call("script", `{"name":"small-tasks","backend":"codex"}`), "INPUT_LIMIT", "backend")
}

func TestScriptIsFollowedAndCancelled(t *testing.T) {
	t.Parallel()
	w := scriptingWorld(t)
	host := w.MCP(world.MCPOptions{})
	call := host.Start("script", sourced(`const first = await ask("one"); ask("hang"); await ask("hang")`))
	awaitModelCalls(t, w, 3)
	awaitProgress(t, call, "consult ")
	var handle string
	for _, session := range listSessions(t, w).Sessions {
		if session.Kind == "script" {
			handle = session.Handle
		}
	}
	succeeds(t, host.Call("cancel", args{"session_handle": handle}.String()))
	fails(t, call.Wait(), "ABORTED", "Call: consult done")
	for _, asked := range modelCalls(t, w, 3) {
		equal(t, "its CLI runs", world.Alive(asked.PID), false)
	}
	contains(t, w.Run("watch", handle).Stdout, "ABORTED", "Call: consult done")
}

func TestScriptsProgressReachesItsHost(t *testing.T) {
	t.Parallel()
	call := scriptingWorld(t).MCP(world.MCPOptions{}).Start("script", sourced(`context.telemetry.emitProgress("half", "way"); for (;;);`))
	awaitProgress(t, call, "half way")
	call.Cancel()
}

func TestScriptOfAReadOnlyHostCannotDelegate(t *testing.T) {
	t.Parallel()
	w := scriptingWorld(t)
	got := w.MCP(world.MCPOptions{}).Request("tools/call", `{"name":"script","_meta":{"x-codex-turn-metadata":{"sandbox_mode":"read-only"}},"arguments":`+
		sourced(`return [await tools.delegate({task: "Write."}).catch(e => e.message), await ask("read")]`)+`}`)
	contains(t, string(got.Result), "neither delegate nor apply", "A-read")
	modelCalls(t, w, 1)
}

const askingDear = `const dear = (word, more) => ask(word, {model: "` + dearModel + `", ...more}).catch(e => e.code + " " + e.message);` + "\n"

// askingLate runs out of time while its question is open. On a busy machine, the time can end before that.
const askingLate = `for (let ms = 2000; (await dear("late", {timeout_ms: ms})).startsWith("TIMEOUT"); ms *= 2);` + "\n"

func TestScriptsApprovalSuspendsOneCall(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := scriptingWorld(t)
		answers := make(chan world.FormAnswer, 1)
		era.Elicit = func(world.Form) world.FormAnswer { return <-answers }
		host := w.MCP(era)
		for _, c := range []struct {
			answer world.FormAnswer
			want   string
		}{{accept(`{"approve":false}`), "POLICY_DENIED"}, {world.FormAnswer{Action: "cancel"}, "POLICY_DENIED"}, {once(), "A-dear"}} {
			before := len(w.Model.Requests())
			call := host.Start("script", sourced(askingDear+`return Promise.all([dear("dear"), ask("a").then(() => ask("b"))])`))
			awaitModelCalls(t, w, before+2)
			equal(t, "asked meanwhile", questionsSince(w, before), []string{"a", "b"})
			answers <- c.answer
			succeeds(t, call.Wait(), `["`+c.want, `"A-b"]`)
		}
		modelCalls(t, w, 7)
	})
}

// The form stays open until the script has ended, or has gone on to its next question.
func TestScriptOutlivesAQuestionThatIsOvertaken(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := scriptingWorld(t)
		forms, answers := make(chan struct{}, 2), make(chan chan world.FormAnswer, 2)
		era.Elicit = func(world.Form) world.FormAnswer {
			answer := make(chan world.FormAnswer)
			answers <- answer
			forms <- struct{}{}
			return <-answer
		}
		w.Model.Script(func(r request) reply {
			if question(r) == "quick" {
				<-forms
			}
			return reply{Text: "A-" + question(r)}
		})
		host := w.MCP(era)
		call := host.Start("script", sourced(askingDear+`return Promise.race([dear("loser"), ask("quick")])`))
		first := world.Receive(t, "the loser asks", answers)
		world.Eventually(t, "the script ends", func() bool { return !strings.Contains(w.Run("session", "list").Stdout, "running") })
		first <- always()
		succeeds(t, call.Wait(), "A-quick")

		call = host.Start("script", sourced(askingDear+askingLate+`await ask("on"); return dear("next")`))
		first = world.Receive(t, "the late call asks", answers)
		awaitModelCalls(t, w, 2)
		first <- once()
		world.Receive(t, "the next call asks", answers) <- accept(`{"approve":false}`)
		succeeds(t, call.Wait(), "POLICY_DENIED")
		stillRefused(t, w, 2)
	})
}

// The first call takes longer than the host can wait, so the second can ask nobody.
func TestScriptOutlivesMaxWait(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w, release := scriptingWorld(t), make(chan struct{})
		say(w, reply{Text: "A-slow", Stall: release})
		era.Args = []string{"--max-wait", "1s"}
		host, forms := answering(w, era, once())
		handle := succeeds(t, host.Call("script", sourced(askingDear+`return [await ask("slow"), await dear("q")]`)), "(running)").Handle()
		close(release)
		contains(t, w.Run("watch", handle).Stdout, `["A-slow","POLICY_DENIED`, "`coagent8 approve`")
		equal(t, "forms", len(forms), 0)
	})
}

func TestScriptThatNobodyWaitsForIsRefused(t *testing.T) {
	forEach(t, []string{"async", "detached"}, func(t *testing.T, mode string) {
		w := scriptingWorld(t)
		host, forms := answering(w, world.MCPOptions{}, once())
		handle := succeeds(t, host.Call("script", args{"source": asking + askingDear + `return dear("q")`, "mode": mode}.String())).Handle()
		succeeds(t, host.Call("session", action("result", handle)), "POLICY_DENIED", "cannot be asked", "`coagent8 approve`")
		equal(t, "forms", len(forms), 0)
		modelCalls(t, w, 0)
	})
}

func TestScriptSkillComesAndGoesWithTheTool(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	file := skillFile(w.Home+"/.codex", "script")
	lacks(t, exits(t, w.Run("setup", "--clients=codex"), 0), "coagent8-script")
	refused := w.Run("skills", "install", "--skills=script", "--yes")
	contains(t, exits(t, refused, 2)+refused.Stderr, "scripts.mode")
	configure(w, scriptsOn)
	exits(t, w.Run("skills", "status"), 1, "coagent8-script", "missing")
	exits(t, w.Run("repair"), 0)
	contains(t, w.Read(file), "name: coagent8-script")
	lacks(t, w.Read(hostFile(w, "codex")), "tools.script")
	exits(t, w.Run("setup", "--clients=codex", "--allow-all-tools"), 0)
	contains(t, w.Read(hostFile(w, "codex")), "tools.script")

	configure(w, "{}")
	exits(t, w.Run("skills", "status"), 1, "unwanted")
	exits(t, w.Run("repair"), 0)
	lacks(t, exits(t, w.Run("skills", "status"), 0), "coagent8-script")
}
