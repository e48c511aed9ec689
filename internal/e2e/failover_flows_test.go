//go:build !windows

package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

const failingOver = `{"defaultBackend":"codex","routing":{"failover":true}}`

// delegateDespite has one CLI at its limit. The work passes in its second round.
func delegateDespite(t *testing.T, limited string, clis ...string) (text string, refusals int32) {
	w := withApp(world.New(t, clis...))
	configure(w, failingOver)
	var refused, rounds, reviews atomic.Int32
	w.Model.Script(func(r request) reply {
		switch {
		case r.CLI == limited:
			refused.Add(1)
			return reply{UsageLimit: true}
		case r.Structured && reviews.Add(1) == 1:
			return reply{Text: answerWithFinding("P2", "app.txt", 1)}
		case r.Structured:
			return reply{Text: readyAnswer}
		case len(r.ToolResults) > 0:
			return reply{Text: workerClaim}
		}
		return reply{Write: &modelserver.File{Path: "app.txt", Content: fmt.Sprintf("limit = %d\n", 1+rounds.Add(1))}}
	})
	return exits(t, w.Run("delegate", theTask), 0, "Outcome: passed (1 fix round"), refused.Load()
}

func TestAWorkerThatFailsOverGetsAnotherReviewer(t *testing.T) {
	t.Parallel()
	text, _ := delegateDespite(t, "codex", "codex", "claude", "agy")
	contains(t, text, "CoAgent8: claude", "The reviewer, agy")
	lacks(t, text, "its own work")
}

func TestAWorkerThatFailsOverAndReviewsItselfSaysSo(t *testing.T) {
	t.Parallel()
	text, _ := delegateDespite(t, "codex", "codex", "claude")
	contains(t, text, "claude reviewed its own work")
}

func TestAReviewerStaysWithTheBackendThatTookOver(t *testing.T) {
	t.Parallel()
	text, refusals := delegateDespite(t, "claude", "codex", "claude")
	contains(t, text, "codex reviewed its own work")
	equal(t, "requests to the limited backend", refusals, 1)
}

func TestAReviewWithAPartThatFailedOverIsNotRepeated(t *testing.T) {
	t.Parallel()
	w := withApp(world.New(t, "codex", "claude"))
	configure(w, failingOver)
	writeThreeParts(w)
	var limited atomic.Bool
	w.Model.Script(func(r request) reply {
		if r.CLI == "codex" && strings.Contains(r.Prompt, "part 3 of 3") && !limited.Swap(true) {
			return reply{UsageLimit: true}
		}
		return reply{Text: readyAnswer}
	})
	exits(t, w.Run("review"), 0, "moved the turn to claude")
	lacks(t, exits(t, w.Run("review", "--backend", "codex"), 0), "No model turn")
}
