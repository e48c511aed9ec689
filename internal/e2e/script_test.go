package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

// scripted is what tests read of a script's --json.
type scripted struct {
	report
	Script struct {
		Calls []struct {
			Tool, Error string
			Handle      string `json:"session_handle"`
			Replayed    bool
		}
		Fault struct {
			Kind string
			Line int
		}
	}
}

// scriptCommand saves a source outside the repository.
func scriptCommand(w *world.World, source string, flags ...string) []string {
	w.Write(w.Home+"/flow.js", source)
	return append([]string{"script", w.Home + "/flow.js"}, flags...)
}

func runsScript(t *testing.T, w *world.World, code int, source string, flags ...string) scripted {
	t.Helper()
	output := exits(t, w.Run(scriptCommand(w, source, append(flags, "--json")...)...), code)
	decodeReport(t, output)
	return decode[scripted](t, output)
}

// question is the word of a prompt that starts with "Q-".
func question(r request) string {
	_, rest, _ := strings.Cut(r.Prompt, "Q-")
	word, _, _ := strings.Cut(rest, "\n")
	return word
}

// echoing answers each question with its word. It never ends its answer to "hang".
func echoing(w *world.World) *world.World {
	w.Model.Script(func(r request) reply {
		if question(r) == "hang" {
			return reply{Text: "So far", Stall: never()}
		}
		return reply{Text: "A-" + question(r)}
	})
	return w
}

func questionsSince(w *world.World, count int) (words []string) {
	for _, r := range w.Model.Requests()[count:] {
		words = append(words, question(r))
	}
	slices.Sort(words)
	return words
}

const asking = "const ask = (word, more) => tools.consult({proposal: 'Q-' + word, ...more}).then(r => r.answer);\n"

func TestScriptComposesToolsUnderItsSession(t *testing.T) {
	t.Parallel()
	w := echoing(world.New(t, "codex"))
	source := "\ufeff#!/usr/bin/env coagent8\r\n" + asking + `
		const first = await tools.consult({proposal: "Q-" + context.args.word});
		console.log("got", first.answer);
		const wrong = await tools.consult({propsal: "x"}).catch(e => e.code + " " + e.message);
		const later = await tools.consult({proposal: "Q-later", session_handle: first.session_handle, mode: "async"});
		const waited = await tools.session({action: "result", session_handle: later.session_handle});
		return [first.answer, waited.answer, wrong, (await tools.doctor({scope: "health"})).error];`
	got := runsScript(t, w, 0, source, "--arg", "word=a=b")
	contains(t, got.Answer, `["A-a=b","A-later","INPUT_LIMIT `, "proposal", "null]")
	equal(t, "calls", len(got.Script.Calls), 5)
	contains(t, strings.Join(wholeHistory(t, w, got.Handle), "\n"), "got A-a=b")
	contains(t, exits(t, w.Run("session", "list", "--json"), 0), `"parent": "`+got.Handle)
	exits(t, w.Run("consult", "q", "--session", got.Handle), 3, "is a script")

	exits(t, w.Run("script", "--session", "last"), 0, `"A-later"`, "Call: consult done "+got.Script.Calls[0].Handle+" (replayed)")
	modelCalls(t, w, 2)
	exits(t, w.Run("session", "close", got.Handle, "--delete-history"), 0)
	exits(t, w.Run("session", "result", got.Script.Calls[0].Handle), 3, "deleted")
}

func TestScriptFaultsAndDryRuns(t *testing.T) {
	t.Parallel()
	w := echoing(world.New(t, "codex"))
	got := runsScript(t, w, 3, asking+"await ask('one');\nawait tools.consul({});")
	equal(t, "fault", fmt.Sprint(got.Error.Code, got.Script.Fault), "SCRIPT_ERROR{tool 3}")
	stored := exits(t, w.Run("session", "result", got.Handle), 3, "Error [SCRIPT_ERROR]: tool, line 3: ", "Finished calls: "+got.Script.Calls[0].Handle)
	lacks(t, stored, "<eval>", ".go:")

	exits(t, w.Run(scriptCommand(w, "// tools.nothing\nawait tools.review({instructions: 'tools.x'})", "--dry-run")...), 0, "uses review")
	exits(t, w.Run(scriptCommand(w, "\ntools['delegat']()", "--dry-run")...), 3, "tool, line 2", "delegate")
	exits(t, w.Run(scriptCommand(w, "\n\nreturn (", "--dry-run")...), 3, "syntax, line 3")
	exits(t, w.Run(scriptCommand(w, "//"+lines(65<<10))...), 3, "INPUT_LIMIT", "64 KiB")
	w.Write(".coagent8/scripts/blank.js", "\n")
	exits(t, w.Run("script", "blank", "--json"), 2, "is empty")
	exits(t, w.Run("script", "second-opinion", "--json"), 2, "second-opinions")
	modelCalls(t, w, 1)
}

func TestScriptCancelsTheCallsThatItLeavesOpen(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	hanging := make(chan struct{}, 3)
	w.Model.Script(func(r request) reply {
		if question(r) == "hang" {
			hanging <- struct{}{}
			return reply{Text: "So far", Stall: never()}
		}
		for range cap(hanging) {
			<-hanging
		}
		return reply{Text: "A-won"}
	})
	got := runsScript(t, w, 0, asking+`ask("hang"); await ask("hang", {mode: "async"}); return Promise.race([ask("hang"), ask("quick")])`)
	equal(t, "answer", got.Answer, "A-won")
	for i, made := range got.Script.Calls {
		equal(t, "error", made.Error, []string{"ABORTED", "ABORTED", "ABORTED", ""}[i])
	}
	for _, asked := range modelCalls(t, w, 4) {
		equal(t, "its CLI runs", world.Alive(asked.PID), false)
	}
}

func TestScriptsCallsShareOneBudget(t *testing.T) {
	t.Parallel()
	w := echoing(world.New(t, "codex"))
	got := runsScript(t, w, 0, asking+`return Promise.all([..."abcdefgh"].map(word => ask(word).catch(e => e.code)))`, "--max-cost-usd", "0.000001")
	if turns := len(w.Model.Requests()); turns > 4 || strings.Count(got.Answer, "PRICE_LIMIT") != 8-turns {
		t.Errorf("%d turns gave %s", turns, got.Answer)
	}
}

func TestScriptReplaysByContent(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	w.Write("a.txt", "a")
	w.Write("b.txt", "b")
	w.Model.Script(func(r request) reply {
		if question(r) == "flaky" {
			return reply{Status: 500}
		}
		return reply{Text: "A-" + question(r)}
	})
	calls := []string{`ask("a", {context_files: ["a.txt"]})`, `ask("b", {context_files: ["b.txt:1"]})`, `ask("same")`, `ask("same")`, `ask("flaky").catch(e => e.code)`}
	source := func() string { return asking + "return [await " + strings.Join(calls, ", await ") + "]" }
	handle := runsScript(t, w, 0, source()).Handle
	echoing(w)
	again := func(want ...string) {
		t.Helper()
		before := len(w.Model.Requests())
		contains(t, runsScript(t, w, 0, source(), "--session", handle).Answer, "A-a", "A-b", "A-same", "A-flaky")
		equal(t, "questions", questionsSince(w, before), want)
	}
	again("flaky")
	slices.Reverse(calls)
	again([]string(nil)...)
	w.Write("b.txt", "B")
	calls = append(calls, `ask("same")`)
	again("b", "same")
}

func TestKilledScriptNeverPaysTwice(t *testing.T) {
	forEach(t, []string{"1", "2", "3", "4"}, func(t *testing.T, seed string) {
		w := echoing(world.New(t, "codex"))
		source := asking + `const three = await Promise.all([..."abc"].map(word => ask(word))); for (const word of "defgh") three.push(await ask(word)); return three.join()`
		point := 1 + rand.New(rand.NewPCG(uint64(seed[0]), 18)).IntN(7)
		reached := make(chan struct{})
		w.Model.Script(func(r request) reply {
			if question(r) == string(rune('a'+point)) {
				close(reached)
			} else if question(r) == "h" {
				<-r.Gone
			}
			return reply{Text: "A-" + question(r)}
		})
		process := w.Command(scriptCommand(w, source)...)
		must(t, process.Start())
		world.Receive(t, "the script reaches its point", reached)
		must(t, process.Process.Kill())
		_ = process.Wait()

		var handle string
		var finished []string
		for _, session := range listSessions(t, w).Sessions {
			if got := w.Run("session", "result", session.Handle); session.Kind == "script" {
				handle = session.Handle
			} else if got.Code == 0 {
				finished = append(finished, got.Stdout[len("A-"):][:1])
			}
		}
		before := len(echoing(w).Model.Requests())
		equal(t, "answer", runsScript(t, w, 0, source, "--session", handle).Answer, "A-a,A-b,A-c,A-d,A-e,A-f,A-g,A-h")
		if repeated := questionsSince(w, before); slices.ContainsFunc(finished, func(word string) bool { return slices.Contains(repeated, word) }) || point > 3 && len(finished) < point {
			t.Errorf("at call %d, %q had finished, and then %q were asked", point+1, finished, repeated)
		}
	})
}

func TestScriptAsksAPanelAgainIfAMemberFailed(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	w.Model.Script(func(r request) reply {
		return reply{Text: "Fine.", Status: map[string]int{"claude": 500}[r.CLI]}
	})
	const source = `return (await tools.consult({proposal: "q", panel: ["codex", "claude"]})).members.filter(m => m.error).length`
	first := runsScript(t, w, 0, source)
	equal(t, "failed members", first.Answer+runsScript(t, echoing(w), 0, source, "--session", first.Handle).Answer, "10")
}
