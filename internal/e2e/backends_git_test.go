//go:build !windows

package e2e

import (
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestDoctorSaysWhatEachBackendCanDo(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "agy")
	exits(t, w.Run("doctor"), 0, "codex: consult, review, work, run commands as a worker\n", "agy: consult, review, work. As a worker it runs no commands.")
	w.Setenv("PATH", w.Bin)
	exits(t, w.Run("doctor"), 0, "codex: consult. Reviews and work need a usable Git.")
}

func TestAWorkerThatTookOverDoesTheLaterRounds(t *testing.T) {
	t.Parallel()
	write := func(limit string) reply {
		return reply{Write: &modelserver.File{Path: "app.txt", Content: "limit = " + limit + "\n"}}
	}
	w := withApp(limitedCodex(t, write("2"), reply{Text: workerClaim}, reply{Text: answerWithFinding("P1", "app.txt", 1)},
		write("10"), reply{Text: workerClaim}, reply{Text: readyAnswer}))
	contains(t, patchOf(t, w, delegates(t, w, "passed").Handle), "+limit = 10")
	calls := modelCalls(t, w, 7)
	contains(t, calls[0].Prompt, "rm -f")
	lacks(t, calls[1].Prompt, "rm -f")
	contains(t, calls[4].Transcript, workerClaim)
}
