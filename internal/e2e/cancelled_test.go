package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

func TestCancelledCallIsStoppedAndGetsNoReply(t *testing.T) {
	forEach(t, []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"}, func(t *testing.T, version string) {
		w := world.New(t, "codex")
		say(w, reply{Text: "so far", Stall: never()})
		host := w.MCP(world.MCPOptions{Protocol: version, Modern: version == "2026-07-28"})
		call := host.Start("consult", `{"proposal":"q"}`)
		awaitProgress(t, call, "writing")
		call.Cancel()
		fails(t, host.Call("session", action("result", listSessions(t, w).Sessions[0].Handle)), "ABORTED", "so far")
		equal(t, "the CLI is alive", world.Alive(modelCalls(t, w, 1)[0].PID), false)
		equal(t, "the call is unanswered", call.Unanswered(), true)
	})
}
