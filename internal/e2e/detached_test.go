package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

// held has the model say "So far", and end its answer once release is called.
func held(w *world.World) (release func()) {
	stall := make(chan struct{})
	say(w, reply{Text: "So far", Stall: stall})
	return func() { close(stall) }
}

func TestDetachedWorkOutlivesItsServerAndIsPendingEverywhere(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	release := held(w)
	host := w.MCP(world.MCPOptions{})
	handle := succeeds(t, host.Call("consult", `{"proposal":"A long question","mode":"detached"}`), "(running)").Handle()
	must(t, host.Process().Kill())
	host.Wait()
	awaitModelCalls(t, w, 1)
	other := w.MCP(world.MCPOptions{})
	succeeds(t, other.Call("session", `{"action":"list"}`), "Pending: "+handle+" is still running (consult: A long question)")

	release()
	world.Eventually(t, "the work ends", func() bool { return listSessions(t, w).Sessions[0].State == "ready" })
	say(w, reply{Text: "Other."})
	contains(t, exits(t, w.Run("consult", "--json", "q"), 0), `"pending": [`, handle+" has ended")
	lacks(t, succeeds(t, other.Call("session", action("result", handle)), "So far").Text, "Pending:")
	lacks(t, exits(t, w.Run("consult", "q"), 0), "Pending:")

	say(w, reply{Text: "Again."})
	exits(t, w.Run("consult", "--detach", "--session", handle, "More."), 0, handle)
	exits(t, w.Run("session", "result", handle), 0, "Again.")
	contains(t, modelCalls(t, w, 4)[3].Transcript, "A long question")
}

func TestDetachedWorkEndsOnACancelOrItsTimeout(t *testing.T) {
	forEach(t, []string{"ABORTED", "TIMEOUT"}, func(t *testing.T, code string) {
		w := world.New(t, "codex")
		held(w)
		handle := handleIn(exits(t, w.Run("consult", "--detach", "q", "--timeout", map[string]string{"ABORTED": "5m", "TIMEOUT": "8s"}[code]), 0, "(running)"))
		if code == "ABORTED" {
			awaitModelCalls(t, w, 1)
			exits(t, w.Run("cancel", handle), 0, "Cancelled.")
		}
		exits(t, w.Run("session", "result", handle), 3, "Error ["+code)
		for _, asked := range w.Model.Requests() {
			equal(t, "its CLI runs", world.Alive(asked.PID), false)
		}
	})
}
