package e2e

import (
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

// limitedCodex has claude give these replies.
func limitedCodex(t *testing.T, replies ...reply) *world.World {
	w, next := world.New(t, "codex", "claude"), modelserver.Sequence(replies...)
	configure(w, `{"defaultBackend":"codex","routing":{"failover":true},"backends":{"claude":{"defaultEffort":"low"}}}`)
	w.Model.Script(func(asked request) reply {
		if asked.CLI == "codex" {
			return reply{UsageLimit: true}
		}
		return next(asked)
	})
	return w
}

func TestASessionStaysWithTheBackendThatTookOver(t *testing.T) {
	t.Parallel()
	w := limitedCodex(t, reply{Text: "Use jitter."})
	host := w.MCP(world.MCPOptions{})
	first := succeeds(t, host.Call("consult", `{"proposal":"Retry?"}`), "Use jitter.", "CoAgent8: claude", "Effort: low", "moved the turn to claude")
	again := succeeds(t, host.Call("consult", args{"proposal": "Why?", "session_handle": first.Handle()}.String()), "CoAgent8: claude", "Effort: low")
	lacks(t, again.Text, "failover")
	contains(t, modelCalls(t, w, 3)[2].Transcript, "Use jitter.")
}
