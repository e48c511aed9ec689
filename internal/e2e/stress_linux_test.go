package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

// childrenOf lists a process's children, zombies included.
func childrenOf(pid int) (children []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file) // The process may have gone.
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(fields) > 1 && fields[1] == strconv.Itoa(pid) {
			children = append(children, string(stat))
		}
	}
	return children
}

func noProcessIsLeft(t *testing.T, w *world.World, hosts ...*world.Client) {
	t.Helper()
	for _, host := range hosts {
		world.Eventually(t, "the server has no children", func() bool { return childrenOf(host.Process().Pid) == nil })
	}
	for _, asked := range w.Model.Requests() {
		// Over a long run, another program may have been given the same id.
		if program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", asked.PID)); program == w.Path(asked.CLI) {
			t.Fatalf("%s still runs as process %d", asked.CLI, asked.PID)
		}
	}
}

// storeIsAtRest checks that every session is whole, and returns their handles.
func storeIsAtRest(t *testing.T, w *world.World) map[string]bool {
	t.Helper()
	handles := map[string]bool{}
	for cursor := "0"; cursor != ""; {
		page := listSessions(t, w, "--limit", "100", "--cursor", cursor)
		equal(t, "warnings", strings.Join(page.Warnings, "\n"), "")
		for _, session := range page.Sessions {
			if session.State == "running" || session.Interrupted || handles[session.Handle] {
				t.Fatalf("unfinished, or listed twice: %+v", session)
			}
			handles[session.Handle] = true
		}
		cursor = page.Cursor
	}
	equal(t, "scratch folders", len(scratchFolders(t, w)), 0)
	return handles
}

func turnsInLedger(t *testing.T, w *world.World) int {
	t.Helper()
	return decode[struct{ Total struct{ Turns int } }](t, exits(t, w.Run("usage", "--json"), 0)).Total.Turns
}

func TestManyCallsAtOnceOverFourServers(t *testing.T) {
	t.Parallel()
	const servers, calls = 4, 64
	w := world.New(t, everyCLI...)
	question := regexp.MustCompile(`question \d+\.`)
	w.Model.Script(func(r request) reply { return reply{Text: "Answer to " + question.FindString(r.Prompt)} })
	var hosts []*world.Client
	for i := range servers {
		hosts = append(hosts, w.MCP(world.MCPOptions{Modern: i%2 == 1, Args: []string{"--max-wait=0"}}))
	}
	var started []*world.Call
	for i := range calls {
		started = append(started, hosts[i%servers].Start("consult",
			args{"proposal": fmt.Sprintf("question %d.", i), "backend": everyCLI[i%len(everyCLI)]}.String()))
	}
	answered := map[string]bool{}
	for i, call := range started {
		got := succeeds(t, call.Wait(), fmt.Sprintf("Answer to question %d.", i), "(ready)")
		lacks(t, got.Text, "Warning:")
		answered[got.Handle()] = true
	}
	for i, host := range hosts {
		peak := memoryMiB(t, host.Process().Pid, "VmHWM")
		if t.Logf("server %d peaked at %.1f MiB", i, peak); peak > 64 {
			t.Error("that is over 64 MiB")
		}
	}
	modelCalls(t, w, calls)
	noProcessIsLeft(t, w, hosts...)
	equal(t, "sessions", storeIsAtRest(t, w), answered)
	equal(t, "turns in the ledger", turnsInLedger(t, w), calls)
}
