package e2e

import (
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
