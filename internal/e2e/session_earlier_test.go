package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

func TestFailedFollowUpKeepsTheAnswerBefore(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	w.Setenv("COAGENT8_HISTORY", "off")
	say(w, reply{Text: "Paid for."}, reply{Status: 401})
	handle := decodeReport(t, exits(t, w.Run("consult", "--json", "q"), 0)).Handle
	for range 2 {
		exits(t, w.Run("consult", "--session", handle, "more"), 3, "AUTH_REQUIRED", "cursor=1-0")
	}
	exits(t, w.Run("session", "result", handle, "--cursor", "1-0"), 0, "Paid for.")
	exits(t, w.Run("session", "close", handle, "--delete-history"), 0)
	lacks(t, exits(t, w.Run("session", "result", handle, "--cursor", "1-0"), 3), "Paid for.")
}

func TestCrashedFollowUpNamesItsOwnModel(t *testing.T) {
	forCases(t, map[string]string{"with text": "So far. ", "without": ""}, func(t *testing.T, said string) {
		w := world.New(t, "codex")
		say(w, reply{Text: "Paid for."}, reply{Text: said, Stall: never()}, reply{Text: "Go on."})
		handle := newSession(t, w, "q")
		host := w.MCP(world.MCPOptions{})
		succeeds(t, host.Call("consult", args{"proposal": "more", "session_handle": handle, "model": "gpt-6-luna", "mode": "async"}.String()))
		world.Eventually(t, "the turn is under way", func() bool {
			return len(w.Model.Requests()) == 2 && strings.Contains(w.Read(sessionFile(t, w, handle, "live.jsonl")), strings.TrimSpace(said))
		})
		succeeds(t, w.MCP(world.MCPOptions{Args: []string{"--max-wait=1s"}}).Call("session", action("result", handle)), "codex - gpt-6-luna", "(running)")
		must(t, host.Process().Kill())
		host.Wait()
		result := exits(t, w.Run("session", "result", handle), 3, "interrupted", "codex - gpt-6-luna")
		equal(t, "the answer before is named", strings.Contains(result, "cursor=1-0"), said == "")
		exits(t, w.Run("consult", "--session", handle, "again"), 0)
		equal(t, "the session took the new model", lastModelCall(t, w)[1] == "gpt-6-luna", said != "")
	})
}
