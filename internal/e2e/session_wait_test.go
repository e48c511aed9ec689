package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestSessionOutlastsMaxWait(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		release := make(chan struct{})
		say(w, reply{Text: "The slow answer.", Stall: release})
		host := w.MCP(world.MCPOptions{Args: []string{"--max-wait", "200ms"}, Client: "claude-code"})
		got := succeeds(t, host.Call("consult", `{"proposal":"q"}`), "(running)", "action=result")
		handle := got.Handle()
		awaitModelCalls(t, w, 1)
		succeeds(t, host.Call("session", action("result", handle)), handle+" (running)")

		other := w.MCP(world.MCPOptions{Modern: true})
		fails(t, other.Call("consult", followUp(handle, "q")), "SESSION_BUSY")
		fails(t, host.Call("consult", followUp(handle, "q")), "SESSION_BUSY")
		exits(t, w.Run("session", "close", handle), 3, "Error [SESSION_BUSY")
		equal(t, "state", listSessions(t, w).Sessions[0].State, "running")

		waiting := other.Start("session", action("result", handle))
		awaitProgress(t, waiting, cli+": ")
		close(release)
		answer := succeeds(t, waiting.Wait(), "The slow answer.", handle+" (ready)", "Usage: 100 input").Text
		equal(t, "the result again", exits(t, w.Run("session", "result", handle), 0), answer+"\n")
		equal(t, "the owner's result", host.Call("session", action("result", handle)).Text, answer)
		modelCalls(t, w, 1)
	})
}

func TestSessionResultCommandBlocks(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	release := make(chan struct{})
	say(w, reply{Text: "The slow answer.", Stall: release})
	handle := startAsync(t, w.MCP(world.MCPOptions{}), "q")
	var out strings.Builder
	waiter := w.Command("session", "result", "--json", handle)
	waiter.Stdout = &out
	must(t, waiter.Start())
	awaitModelCalls(t, w, 1)
	equal(t, "state", listSessions(t, w).Sessions[0].State, "running")
	close(release)
	must(t, waiter.Wait())
	got := decodeReport(t, out.String())
	equal(t, "result", []string{got.Answer, got.State, got.Handle}, []string{"The slow answer.", "ready", handle})
}

func TestAsyncRefusesAtOnceWhatCannotStart(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	w.Configure("codex", modelserver.StandIn{SignedOut: true})
	fails(t, w.MCP(world.MCPOptions{}).Call("consult", `{"proposal":"q","backend":"codex","mode":"async"}`), "AUTH_REQUIRED")
	equal(t, "sessions", len(listSessions(t, w).Sessions), 0)
	refused := w.Run("consult", "--mode", "async", "q")
	exits(t, refused, 2)
	contains(t, refused.Stderr, "use --detach")
}

func TestAsyncWorkKeepsItsTimeout(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	newSession(t, w, "warm the probe")
	say(w, reply{Stall: never()})
	host := w.MCP(world.MCPOptions{})
	handle := succeeds(t, host.Call("consult", `{"proposal":"q","mode":"async","timeout_ms":2000}`), "(running)").Handle()
	exits(t, w.Run("session", "result", handle), 3, "Error [TIMEOUT, retryable]")
}

func TestPendingLastsUntilAnyProcessCollects(t *testing.T) {
	type collector func(t *testing.T, w *world.World, host *world.Client, handle string)
	forCases(t, map[string]collector{
		"the same connection": func(t *testing.T, _ *world.World, host *world.Client, handle string) {
			lacks(t, succeeds(t, host.Call("session", action("result", handle)), "The answer.").Text, "Pending:")
		},
		"another server": func(t *testing.T, w *world.World, _ *world.Client, handle string) {
			succeeds(t, w.MCP(world.MCPOptions{}).Call("session", action("result", handle)), "The answer.")
		},
		"the command line": func(t *testing.T, w *world.World, _ *world.Client, handle string) {
			exits(t, w.Run("session", "result", handle), 0, "The answer.")
		},
		"a process that then continues": func(t *testing.T, w *world.World, _ *world.Client, handle string) {
			exits(t, w.Run("session", "result", handle), 0, "The answer.")
			exits(t, w.Run("consult", "--session", handle, "more"), 0)
		},
		"closing": func(t *testing.T, w *world.World, _ *world.Client, handle string) {
			exits(t, w.Run("session", "close", handle), 0)
		},
	}, func(t *testing.T, collect collector) {
		w := world.New(t, "codex")
		release := make(chan struct{})
		say(w, reply{Text: "The answer.", Stall: release})
		host := w.MCP(world.MCPOptions{})
		pending := func() string { return host.Call("session", `{"action":"list"}`).Line("Pending:") }
		handle := startAsync(t, host, "Is the cache safe?")
		equal(t, "while it runs", pending(), "")
		close(release)
		world.Eventually(t, "a Pending line", func() bool { return pending() != "" })
		contains(t, succeeds(t, host.Call("consult", `{"proposal":"Something else."}`)).Line("Pending:"), handle, "Is the cache safe?")
		contains(t, fails(t, host.Call("consult", `{}`), "INPUT_LIMIT").Line("Pending:"), handle)
		lacks(t, w.MCP(world.MCPOptions{}).Call("session", `{"action":"list"}`).Text, "Pending:")
		collect(t, w, host, handle)
		equal(t, "once collected", pending(), "")
	})
}

func TestCancelFromAnyProcess(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		host, other := w.MCP(world.MCPOptions{}), w.MCP(world.MCPOptions{Modern: true})
		handle := newSession(t, w, "Remember heliotrope.")
		target := args{"session_handle": handle}.String()
		for name, cancel := range map[string]func() string{
			"the owner":        func() string { return succeeds(t, host.Call("cancel", target)).Text },
			"another server":   func() string { return succeeds(t, other.Call("cancel", target)).Text },
			"the command line": func() string { return exits(t, w.Run("cancel", handle), 0) },
		} {
			t.Log("cancelled by", name)
			say(w, reply{Text: "so far ", Stall: never()})
			call := host.Start("consult", followUp(handle, "q"))
			awaitProgress(t, call, "writing")
			calls := w.Model.Requests()
			contains(t, cancel(), "Cancelled.", handle+" (ready)")
			equal(t, "the CLI is alive", world.Alive(calls[len(calls)-1].PID), false)
			fails(t, call.Wait(), "ABORTED", "so far")
			exits(t, w.Run("session", "result", handle), 3, "Error [ABORTED]", "so far")
			contains(t, cancel(), "Nothing was running")
		}
		say(w, reply{Text: "Going on."})
		succeeds(t, other.Call("consult", followUp(handle, "q")), "Going on.")
		contains(t, modelCalls(t, w, 5)[4].Transcript, "Remember heliotrope.")
	})
}

func TestCancellingACallCancelsItsWork(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		say(w, reply{Text: "so far", Stall: never()})
		host := w.MCP(era)
		call := host.Start("consult", `{"proposal":"q"}`)
		awaitProgress(t, call, "writing")
		call.Cancel()
		exits(t, w.Run("session", "result", listSessions(t, w).Sessions[0].Handle), 3, "Error [ABORTED]", "so far", "(ready)")
		equal(t, "the CLI is alive", world.Alive(modelCalls(t, w, 1)[0].PID), false)
	})
}

func TestCancellingAWaitLeavesTheWork(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		release := make(chan struct{})
		say(w, reply{Text: "The whole answer.", Stall: release})
		owner, other := w.MCP(era), w.MCP(era)
		handle := startAsync(t, owner, "q")
		for _, host := range []*world.Client{owner, other} {
			waiting := host.Start("session", action("result", handle))
			awaitProgress(t, waiting, "writing")
			waiting.Cancel()
			succeeds(t, host.Call("session", `{"action":"list"}`), handle, "running")
		}
		awaitProgress(t, other.Start("session", action("result", handle)), "writing")
		other.CloseStdin()
		equal(t, "exit code", other.Wait(), 0)
		close(release)
		exits(t, w.Run("session", "result", handle), 0, "The whole answer.")
		modelCalls(t, w, 1)
	})
}
