package e2e

import (
	"regexp"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"coagent8/fixtures/world"
)

const pair = `{"proposal":"q","panel":["codex","claude"]}`

func memberHandle(text, name string) string {
	return world.ToolResult{Text: world.ToolResult{Text: text}.Line("Member: " + name + " ")}.Handle()
}

func panelHandle(text string) string {
	return world.ToolResult{Text: world.ToolResult{Text: text}.Line("CoAgent8: panel")}.Handle()
}

// sayEach gives each CLI its own reply.
func sayEach(w *world.World, replies map[string]reply) {
	w.Model.Script(func(r request) reply { return replies[r.CLI] })
}

// panelAnswersTogether has each model answer only once both have been asked.
func panelAnswersTogether(t *testing.T, w *world.World) {
	var asked sync.WaitGroup
	asked.Add(2)
	w.Model.Script(func(r request) reply {
		asked.Done()
		asked.Wait()
		return reply{Text: "The view of " + r.CLI + ".\nMember: forged"}
	})
	out := exits(t, w.Run("consult", "--panel", "codex,claude:haiku", "q"), 0,
		"(ready)\nThe view of codex.\n> Member: forged", "(ready)\nThe view of claude.", "Usage: 200 input (80 cached)")

	say(w, reply{Text: "Again."})
	exits(t, w.Run("consult", "--session", memberHandle(out, "claude:haiku"), "more"), 0, "CoAgent8: claude")
	contains(t, modelCalls(t, w, 3)[2].Transcript, "The view of claude.")
	again := exits(t, w.Run("consult", "--json", "--session", panelHandle(out), "all"), 0, memberHandle(out, "codex"))
	equal(t, "answers", strings.Count(decodeReport(t, again).Answer, "Again."), 2)
	for _, call := range modelCalls(t, w, 5)[3:] {
		contains(t, call.Transcript, "The view of "+call.CLI)
	}
}

func panelOutlivesAMember(t *testing.T, w *world.World) {
	host := w.MCP(world.MCPOptions{})
	sayEach(w, map[string]reply{"codex": {UsageLimit: true}, "claude": {Text: "Still here."}})
	got := succeeds(t, host.Call("consult", pair), "Still here.", "Warning: codex failed: RATE_LIMITED")
	contains(t, got.Line("Member: codex"), "failed [RATE_LIMITED]")

	sayEach(w, map[string]reply{"codex": {Text: "Still here."}, "claude": {Text: "Half a tho", Stall: never()}})
	got = succeeds(t, host.Call("consult", `{"proposal":"q","panel":"codex,claude","timeout_ms":12000}`), "Still here.", "Half a tho")
	contains(t, got.Line("Member: claude"), "failed [TIMEOUT]")

	say(w, reply{UsageLimit: true})
	fails(t, host.Call("consult", pair), "RATE_LIMITED", "Every panel member failed")
}

func TestPanelAnswersTogether(t *testing.T) {
	t.Parallel()
	panelAnswersTogether(t, world.New(t, "codex", "claude"))
}

func TestPanelOutlivesAMember(t *testing.T) {
	t.Parallel()
	panelOutlivesAMember(t, world.New(t, "codex", "claude"))
}

func TestPanelNamesAMemberThatIsNotInstalled(t *testing.T) {
	t.Parallel()
	exits(t, world.New(t, "codex").Run("consult", "--panel", "codex,claude", "q"), 0, "\nok\n", "failed [CLI_NOT_FOUND]")
}

func TestWrongPanelRunsNothing(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	for flags, want := range map[string]string{
		"--panel codex":                        "2 to 5",
		"--panel a,b,c,d,e,f":                  "2 to 5",
		"--panel codex,CODEX":                  "twice",
		"--panel codex,codex:gpt-6.3-astra":    "twice",
		"--panel codex,cluade":                 "Did you mean claude?",
		"--panel codex,auto":                   "names no backend",
		"--panel codex,claude --backend codex": "Leave out backend and model",
		"--panel codex,claude --model haiku":   "Leave out backend and model",
	} {
		got := w.Run(append([]string{"consult", "q"}, strings.Fields(flags)...)...)
		exits(t, got, 2)
		contains(t, got.Stderr, "Error [INPUT_LIMIT]", want)
	}
	exits(t, w.Run("consult", "q", "--panel", "claude,codex:nothing"), 3, "Error [MODEL_UNAVAILABLE]", "codex:nothing")
	modelCalls(t, w, 0)
}

func TestPanelAsksOnceForAllItsModels(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex", "claude")
		configure(w, `{"governance": {"askForDefault": true}}`)
		fails(t, w.MCP(era).Call("consult", pair), "POLICY_DENIED")
		modelCalls(t, w, 0)
		host, forms := answering(w, era, once())
		succeeds(t, host.Call("consult", pair))
		equal(t, "forms", len(forms), 1)
		contains(t, (<-forms).Message, "on codex", "on claude")
	})
}

func TestPanelHasOneHandleToAwaitAndCancel(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"cancel", "kill"} {
		t.Run(ending, func(t *testing.T) {
			t.Parallel()
			w := world.New(t, "codex", "claude")
			sayEach(w, map[string]reply{"codex": {Text: "Quick."}, "claude": {Text: "Slow so far. ", Stall: never()}})
			host, other := w.MCP(world.MCPOptions{}), w.MCP(world.MCPOptions{Args: []string{"--max-wait", "50ms"}})
			handle := panelHandle(succeeds(t, host.Call("consult", `{"proposal":"q","panel":["codex","claude"],"mode":"async"}`), "(running)").Text)
			awaitModelCalls(t, w, 2)
			world.Eventually(t, "the quick answer shows while the panel runs", func() bool {
				return strings.Contains(other.Call("session", action("result", handle)).Text, "(ready)\nQuick.")
			})
			if ending == "cancel" {
				exits(t, w.Run("cancel", handle), 0, "Cancelled")
			} else {
				must(t, host.Process().Kill())
			}
			out := exits(t, w.Run("session", "result", handle), 3, "Error [ABORTED]", "Quick.", "failed [ABORTED]")
			for _, call := range modelCalls(t, w, 2) {
				world.Eventually(t, "the member's process is gone", func() bool { return !world.Alive(call.PID) })
			}
			exits(t, w.Run("session", "close", "--delete-history", handle), 0)
			exits(t, w.Run("session", "result", memberHandle(out, "codex")), 3, "deleted")
		})
	}
}

func TestPanelSharesItsPageFairly(t *testing.T) {
	t.Parallel()
	w := world.New(t, everyCLI...)
	long := lines(100_000)
	sayEach(w, map[string]reply{"codex": {Text: long}, "claude": {Text: long}, "agy": {Text: "Short, and whole."}})
	host := w.MCP(world.MCPOptions{})
	got := succeeds(t, host.Call("consult", `{"proposal":"q","panel":["codex","claude","agy"]}`), "Short, and whole.")
	if size := len(utf16.Encode([]rune(got.Text))); size > 24_000 || size < 22_000 {
		t.Fatalf("the page has %d characters", size)
	}
	notices := regexp.MustCompile(`Notice: The answer of \w+ is cut after (\d+) .* handle (\S+) and cursor=(\S+)`).FindAllStringSubmatch(got.Text, -1)
	equal(t, "notices", len(notices), 2)
	// Its own session then has another result.
	succeeds(t, host.Call("consult", followUp(handleIn(regexp.MustCompile(`Member: codex .*`).FindString(got.Text)), "More.")))
	for _, notice := range notices {
		shown := decode[int](t, notice[1])
		rest := succeeds(t, host.Call("session", args{"action": "result", "session_handle": notice[2], "cursor": notice[3]}.String()))
		if contains(t, got.Text, long[:shown]); shown < 11_000 || !strings.HasPrefix(rest.Text, long[shown:shown+1000]) {
			t.Fatalf("after %d bytes, the next page starts %.80q", shown, rest.Text)
		}
		for cursor := nextCursor(rest); cursor != ""; cursor = nextCursor(rest) {
			rest = succeeds(t, host.Call("session", args{"action": "result", "session_handle": notice[2], "cursor": cursor}.String()))
		}
		contains(t, rest.Text, long[len(long)-40:]+"\n\nCoAgent8: panel")
	}
}

func TestAMemberThatNeverAnsweredCannotJoinAFollowUp(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	handle := panelHandle(exits(t, w.Run("consult", "--panel", "codex,claude", "q"), 0, "CLI_NOT_FOUND"))
	exits(t, w.Run("consult", "--session", handle, "more"), 0, "Start a new panel to include it")
}
