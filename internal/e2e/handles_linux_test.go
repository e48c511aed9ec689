package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/world"
	"coagent8/sessions"
)

func TestHandlesHaveShortForms(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	contains(t, w.Run("consult", "--name", "facade", "q").Stderr, "start of a handle")
	newSession(t, w, "From elsewhere.", "-C", t.TempDir())
	modelCalls(t, w, 1)
	exits(t, w.Run("session", "result", "last"), 3, "This workspace has no session")
	first := newSession(t, w, "Remember heliotrope.", "--name", "Plants")
	host := w.MCP(world.MCPOptions{})
	for _, word := range []string{"plants", sessions.Short(first)[:6], first[:15]} {
		succeeds(t, host.Call("session", action("result", word)), first)
	}
	fails(t, host.Call("session", action("result", "last")), "SESSION_INVALID", "only the command line")
	equal(t, "continued", newSession(t, w, "Go on.", "--session", "last"), first)

	// The detached process must not take last for the session that it has just made.
	second := newSession(t, w, "And you?", "--from", "last", "--detach", "--name", "plants")
	exits(t, w.Run("session", "result", "last"), 0, second)
	contains(t, modelCalls(t, w, 4)[3].Transcript, "Remember heliotrope.")
	exits(t, w.Run("session", "close", "plants"), 3, "fits 2 sessions", first, second)

	panel := newSession(t, w, strings.Repeat("A long question. ", 9), "--panel", "codex,claude")
	exits(t, w.Run("session", "result", "last"), 0, panel)
	equal(t, "sessions", []int{len(listSessions(t, w).Sessions), len(listSessions(t, w, "--all").Sessions)}, []int{5, 6})
	screen := w.Terminal(w.Command("session", "list", "--all")).Wait().Stdout
	contains(t, screen, sessions.Short(panel), "\n+ ", "[plants] And you?", "From elsewhere.")
	lacks(t, screen, "syn_sess_")
	t.Log("\n" + screen)
	for line := range strings.SplitSeq(screen[max(strings.Index(screen, "HANDLE"), 0):], "\n") {
		if len([]rune(line)) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestEachFaceGetsItsOwnAdvice(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	say(w, reply{Stall: never()})
	started := w.Terminal(w.Command("consult", "--detach", "--name", "slow", "q")).Wait().Stdout
	handle := listSessions(t, w).Sessions[0].Handle
	short := sessions.Short(handle)
	t.Cleanup(func() { w.Run("cancel", handle) })
	contains(t, started, "session_handle="+handle, "`coagent8 watch "+short+"`", "`coagent8 cancel "+short+"`")
	lacks(t, started, "action=")
	host := w.MCP(world.MCPOptions{})
	exits(t, w.Run("session", "list"), 0, "Follow it with `coagent8 watch "+handle+"`")
	succeeds(t, host.Call("session", `{"action":"list"}`), "Wait for it with `session result`")
	exits(t, w.Run("consult", "--session", "slow", "q"), 3, "SESSION_BUSY", "`coagent8 cancel "+handle+"`")
	exits(t, w.Run("cancel", "last"), 0, "`coagent8 session result "+handle+"`")

	say(w, reply{Stall: never()})
	late := host.Call("consult", `{"proposal":"q","timeout_ms":2000}`)
	if late.Handle() == "" { // On a busy machine, the time can end before there is a session.
		late = host.Call("consult", `{"proposal":"q","timeout_ms":30000}`)
	}
	fails(t, late, "TIMEOUT", "Raise timeout_ms,")
	lacks(t, exits(t, w.Run("session", "result", late.Handle()), 3, "Raise --timeout,"), "timeout_ms")
}
