//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

func TestInterruptExits130(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	say(w, reply{Text: "so far", Stall: never()})
	var out strings.Builder
	command := w.Command("consult", "q")
	command.Stdout = &out
	must(t, command.Start())
	awaitModelCalls(t, w, 1)
	must(t, command.Process.Signal(os.Interrupt))
	_ = command.Wait()
	equal(t, "exit code", command.ProcessState.ExitCode(), 130)
	contains(t, out.String(), "Error [ABORTED]")
}
