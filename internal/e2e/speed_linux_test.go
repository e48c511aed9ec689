package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

// memoryMiB reads one figure of a process's status, such as VmRSS or VmHWM.
func memoryMiB(t testing.TB, pid int, figure string) float64 {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), figure+":")
	var kib float64
	if _, scanErr := fmt.Sscan(rest, &kib); err != nil || scanErr != nil {
		t.Fatal(err, scanErr)
	}
	return kib / 1024
}

func TestHugeEventIsSkippedInLittleMemory(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		say(w, reply{Text: "done", Fault: modelserver.HugeEvent})
		host := w.MCP(world.MCPOptions{})
		succeeds(t, host.Call("consult", `{"proposal":"q"}`), "done")
		if peak := memoryMiB(t, host.Process().Pid, "VmHWM"); peak > 64 {
			t.Fatalf("the server peaked at %.0f MiB", peak)
		}
	})
}
