package e2e

import (
	"path/filepath"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
	"coagent8/models"
)

// endings cut short a turn whose last request is open.
var endings = map[string]func(t *testing.T, host *world.Client, handle string){
	"killed": func(t *testing.T, host *world.Client, _ string) {
		must(t, host.Process().Kill())
		host.Wait()
	},
	"cancelled": func(t *testing.T, host *world.Client, handle string) {
		succeeds(t, host.Call("cancel", args{"session_handle": handle}.String()))
	},
}

// twoRequestsThen scripts a turn that finishes two requests before its last.
func twoRequestsThen(w *world.World, last reply) {
	file := filepath.Join(w.Repo, "README.md")
	say(w,
		reply{Read: file, Usage: &modelserver.Usage{Input: 1000, Cached: 400, Output: 100}},
		reply{Read: file, Usage: &modelserver.Usage{Input: 2000, Cached: 900, Output: 30}},
		last)
}

var ofTwoRequests = contract.Usage{Input: 3000, Cached: 1300, Output: 130}

func wantOneTurnOf(t *testing.T, w *world.World, want contract.Usage) {
	t.Helper()
	type total struct {
		Turns int
		contract.Usage
	}
	equal(t, "usage", decode[struct{ Total total }](t, exits(t, w.Run("usage", "--json"), 0)).Total, total{1, want})
}

// countsWhatFinished holds for the stand-ins and the real CLIs alike.
func countsWhatFinished(t *testing.T, newWorld func(t *testing.T) *world.World) {
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			// When it is interrupted, Claude Code also reports what the open request has used.
			twoRequestsThen(w, reply{Text: "So far", Stall: never(), Usage: new(modelserver.Usage)})
			host := w.MCP(world.MCPOptions{})
			handle := startAsync(t, host, "q")
			awaitProgress(t, w.MCP(world.MCPOptions{}).Start("session", action("result", handle)), "writing")
			end(t, host, handle)
			wantOneTurnOf(t, w, ofTwoRequests)
		})
	}
	t.Run("whole", func(t *testing.T) {
		w := newWorld(t)
		twoRequestsThen(w, reply{Text: "Done.", Usage: &modelserver.Usage{Input: 7, Output: 1}})
		exits(t, w.Run("consult", "q"), 0, "3007 input (1300 cached) - 131 output")
		wantOneTurnOf(t, w, contract.Usage{Input: 3007, Cached: 1300, Output: 131})
	})
}

func TestFinishedRequestsCountOnceHoweverATurnEnds(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		countsWhatFinished(t, func(t *testing.T) *world.World { return world.New(t, cli) })
		t.Run("crashed", func(t *testing.T) {
			w := world.New(t, cli)
			twoRequestsThen(w, reply{Text: "So far", Fault: modelserver.Crash})
			exits(t, w.Run("consult", "q"), 3, "PROCESS_ERROR", "3000 input (1300 cached) - 130 output")
			wantOneTurnOf(t, w, ofTwoRequests)
		})
	})
}

func TestDailyLimitRefusesTurnsThatCouldNotBeRecorded(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	folder := filepath.Join(w.Data, "state", "usage")
	w.Write(folder, "a file in the folder's place")
	if models.NewLedger(folder).Add(models.Entry{}) == nil {
		t.Fatal("the ledger can still be written")
	}
	exits(t, w.Run("consult", "q"), 0, "usage could not be saved")

	configure(w, `{"governance":{"dailyLimitUsd":5}}`)
	fails(t, w.MCP(world.MCPOptions{}).Call("consult", `{"proposal":"q"}`), "PRICE_LIMIT", "governance.dailyLimitUsd cannot be kept")
	modelCalls(t, w, 1)
	contains(t, w.Run("doctor").Stdout, "governance.dailyLimitUsd cannot be kept")
}
