package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

type ending struct {
	fault     modelserver.Fault
	timeoutMS int
	// end reports whether it has waited for the server to finish its teardown.
	end func(t *testing.T, host *world.Client, call *world.Call) (waited bool)
}

func bySignal(signal os.Signal) ending {
	return ending{fault: modelserver.Unresponsive, end: func(t *testing.T, host *world.Client, _ *world.Call) bool {
		must(t, host.Process().Signal(signal))
		host.Wait()
		return signal != os.Kill
	}}
}

func TestNothingOutlivesItsTurn(t *testing.T) {
	endings := map[string]ending{
		"normal exit": {end: func(t *testing.T, _ *world.Client, call *world.Call) bool {
			succeeds(t, call.Wait(), "so far")
			return true
		}},
		"cancellation": {fault: modelserver.Unresponsive, end: func(t *testing.T, host *world.Client, call *world.Call) bool {
			call.Cancel()
			latest := host.Call("session", `{"action":"list"}`).Handle()
			fails(t, host.Call("session", action("result", latest)), "ABORTED")
			return true
		}},
		"timeout": {fault: modelserver.Unresponsive, timeoutMS: 8000, end: func(t *testing.T, _ *world.Client, call *world.Call) bool {
			fails(t, call.Wait(), "TIMEOUT, retryable]", "so far")
			return true
		}},
		"stdin EOF": {fault: modelserver.Unresponsive, end: func(t *testing.T, host *world.Client, _ *world.Call) bool {
			host.CloseStdin()
			equal(t, "exit code", host.Wait(), 0)
			return true
		}},
		"SIGKILL": bySignal(os.Kill),
	}
	if runtime.GOOS != "windows" {
		endings["SIGINT"], endings["SIGTERM"] = bySignal(os.Interrupt), bySignal(syscall.SIGTERM)
	}
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		for name, ending := range endings {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := world.New(t, cli)
				host := w.MCP(world.MCPOptions{})
				succeeds(t, host.Call("consult", `{"proposal":"warm the probe"}`))
				pidFile := filepath.Join(w.Home, "grandchild")
				say(w, reply{Text: "so far", Fault: ending.fault, Grandchild: pidFile})
				arguments := args{"proposal": "q"}
				if ending.timeoutMS > 0 {
					arguments["timeout_ms"] = ending.timeoutMS
				}
				call := host.Start("consult", arguments.String())
				grandchild, child := world.PID(t, pidFile), modelCalls(t, w, 2)[1].PID
				// macOS cannot follow a double fork, as the docs say.
				gone := func() bool { return !world.Alive(child) && (runtime.GOOS == "darwin" || !world.Alive(grandchild)) }
				if ending.end(t, host, call) && !gone() {
					t.Error("a process was alive when the call had ended")
				}
				world.Eventually(t, "the turn's processes are gone", gone)
			})
		}
	})
}
