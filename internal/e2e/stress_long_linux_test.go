//go:build stress

package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

// callsAtOnce fit the backends' slots, so no call waits for a stalled one.
const callsAtOnce = 10

// soak makes calls that end in every way, as a seed decides.
type soak struct {
	t      *testing.T
	host   *world.Client
	random *rand.Rand
	// asked maps the prompts that have reached the model to their CLI's process.
	asked sync.Map
	made  int
	fates map[string]int
	// results maps each handle to a part of its result.
	results map[string]string
}

func newSoak(t *testing.T, w *world.World) *soak {
	s := &soak{
		t: t, host: w.MCP(world.MCPOptions{}), random: rand.New(rand.NewPCG(1, 2)),
		fates: map[string]int{}, results: map[string]string{},
	}
	label := regexp.MustCompile(`call \d+: (\w+)\.`)
	w.Model.Script(func(r request) reply {
		found := label.FindStringSubmatch(r.Prompt)
		s.asked.Store(found[0], r.PID)
		switch found[1] {
		case "answer":
			return reply{Text: "Done with " + found[0]}
		case "crash":
			return reply{Text: "so far", Fault: modelserver.Crash}
		case "vanish":
			return reply{Fault: modelserver.ExitSilently}
		case "hang":
			return reply{Text: "so far", Fault: modelserver.Unresponsive}
		}
		return reply{Text: "so far", Stall: never()}
	})
	return s
}

// start returns what waits for the call, and checks its result.
func (s *soak) start() (finish func()) {
	fates := []string{"answer", "answer", "answer", "answer", "crash", "vanish", "cancel", "cancel", "timeout", "hang"}
	fate := fates[s.random.IntN(len(fates))]
	s.made++
	s.fates[fate]++
	prompt := fmt.Sprintf("call %d: %s.", s.made, fate)
	arguments := args{"proposal": prompt, "backend": everyCLI[s.made%len(everyCLI)]}
	if fate == "timeout" || fate == "hang" {
		arguments["timeout_ms"] = 100 + s.random.IntN(700)
	}
	call := s.host.Start("consult", arguments.String())
	return func() {
		if fate == "cancel" {
			world.Eventually(s.t, prompt, func() bool { _, ok := s.asked.Load(prompt); return ok })
			call.Cancel()
			pid, _ := s.asked.Load(prompt)
			world.Eventually(s.t, prompt+" ends", func() bool { return !world.Alive(pid.(int)) })
			return
		}
		want := map[string]string{
			"answer": "Done with " + prompt, "crash": "Error [PROCESS_ERROR", "vanish": "Error [PROTOCOL_ERROR",
			"timeout": "Error [TIMEOUT", "hang": "Error [TIMEOUT",
		}[fate]
		got := call.Wait()
		contains(s.t, got.Text, want)
		// A short budget may leave no time to compare the work tree.
		if arguments["timeout_ms"] == nil {
			lacks(s.t, got.Text, "Warning:")
		}
		// A call may run out of time before it has a session.
		if handle := (world.ToolResult{Text: got.Line("CoAgent8: ")}).Handle(); handle != "" {
			s.results[handle] = want
		}
	}
}

func (s *soak) run(calls int) {
	for range calls / callsAtOnce {
		var finishes []func()
		for range callsAtOnce {
			finishes = append(finishes, s.start())
		}
		for _, finish := range finishes {
			finish()
		}
	}
	// A cancelled call has no reply to wait for.
	world.Eventually(s.t, "no session runs", func() bool {
		return !strings.Contains(s.host.Call("session", `{"action":"list"}`).Text, "running")
	})
}

func (s *soak) footprint() (descriptors int, residentMiB float64) {
	pid := s.host.Process().Pid
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	must(s.t, err)
	residentMiB = memoryMiB(s.t, pid, "VmRSS")
	s.t.Logf("after %d calls: %d descriptors, %.1f MiB", s.made, len(open), residentMiB)
	return len(open), residentMiB
}

// goroutines ends the server, and counts those in its dump that the runtime did
// not start for itself.
func (s *soak) goroutines() int {
	must(s.t, s.host.Process().Signal(syscall.SIGQUIT))
	s.host.Wait()
	dump := s.host.Stderr()
	contains(s.t, dump, "coagent8/mcp.Serve")
	count := strings.Count(dump, "\ncreated by ") - strings.Count(dump, "\ncreated by runtime.")
	s.t.Logf("after %d calls: %d goroutines", s.made, count)
	return count
}

func TestStressOneServerStaysFlat(t *testing.T) {
	short := newSoak(t, world.New(t, everyCLI...))
	short.run(50)
	usualGoroutines := short.goroutines()

	w := world.New(t, everyCLI...)
	s := newSoak(t, w)
	s.run(200)
	usualDescriptors, usualMiB := s.footprint()
	for range 4 {
		s.run(200)
		if descriptors, resident := s.footprint(); descriptors > usualDescriptors+3 || resident > usualMiB+8 {
			t.Error("the server has grown")
		}
	}
	noProcessIsLeft(t, w, s.host)

	stored, turns := storeIsAtRest(t, w), turnsInLedger(t, w)
	t.Logf("%v; %d sessions, %d model calls, %d turns in the ledger", s.fates, len(stored), len(w.Model.Requests()), turns)
	equal(t, "sessions", len(stored), len(s.results)+s.fates["cancel"])
	for handle := range stored {
		s.results[handle] = cmp.Or(s.results[handle], "Error [ABORTED")
	}
	// A turn that gave neither text nor usage is not entered. One that was cut short may have given either.
	if turns < s.fates["answer"]+s.fates["crash"] || turns > len(stored)-s.fates["vanish"] {
		t.Error("the ledger does not fit the calls")
	}
	reader := w.MCP(world.MCPOptions{})
	for handle, want := range s.results {
		contains(t, reader.Call("session", action("result", handle)).Text, want)
		lacks(t, succeeds(t, reader.Call("session", action("history", handle)), "request: ").Text, "Warning:")
	}
	if s.goroutines() > usualGoroutines+3 {
		t.Errorf("goroutines were left:\n%.20000s", s.host.Stderr())
	}
}
