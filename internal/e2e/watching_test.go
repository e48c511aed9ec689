package e2e

import (
	"bufio"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"coagent8/fixtures/world"
	"coagent8/internal/schema"
)

type watchEvent struct {
	Type, Member, Text string
	Result             json.RawMessage
}

// watcher reads `watch --json`, and holds each line against the published schema.
type watcher struct {
	t      *testing.T
	cmd    *exec.Cmd
	schema *schema.Schema
	lines  *bufio.Scanner
	seen   []watchEvent
}

func startWatcher(t *testing.T, w *world.World, handle string) *watcher {
	cmd := w.Command("watch", "--json", handle)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	return &watcher{t: t, cmd: cmd, schema: schema.New([]byte(projectFile(t, "docs/events.schema.json"))), lines: bufio.NewScanner(stdout)}
}

func (w *watcher) until(kind, member string) watchEvent {
	w.t.Helper()
	for {
		if at := slices.IndexFunc(w.seen, func(e watchEvent) bool { return e.Type == kind && e.Member == member }); at >= 0 {
			return w.seen[at]
		}
		if !w.lines.Scan() {
			w.t.Fatalf("no %s of %q in %+v", kind, member, w.seen)
		}
		if faults := w.schema.Check(w.lines.Bytes()); len(faults) > 0 {
			w.t.Fatalf("the published schema rejects %s: %v", w.lines.Text(), faults)
		}
		w.seen = append(w.seen, decode[watchEvent](w.t, w.lines.Text()))
	}
}

func (w *watcher) result(code int) string {
	w.t.Helper()
	last := string(w.until("result", "").Result)
	decodeReport(w.t, last)
	equal(w.t, "a line after the result", w.lines.Scan(), false)
	_ = w.cmd.Wait() // The code is compared.
	equal(w.t, "the exit code", w.cmd.ProcessState.ExitCode(), code)
	return last
}

func (w *watcher) of(member string) string {
	var all strings.Builder
	for _, event := range w.seen {
		if event.Member == member {
			all.WriteString(event.Type + " " + event.Text + "\n")
		}
	}
	return all.String()
}

func TestLateWatchersOfAPanelSeeTheSameAndCollectIt(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	stall := make(chan struct{})
	w.Model.Script(func(r request) reply { return reply{Text: r.CLI + " says\x1b[2J so.\nThe end", Stall: stall} })
	handle := handleIn(exits(t, w.Run("consult", "--detach", "--panel=codex,claude", "q"), 0))
	var watchers []*watcher
	for range 2 {
		late := startWatcher(t, w, handle)
		late.until("text", "codex")
		late.until("text", "claude")
		watchers = append(watchers, late)
	}
	close(stall)
	equal(t, "the results", watchers[0].result(0), watchers[1].result(0))
	for _, member := range []string{"", "codex", "claude"} {
		equal(t, "the events of "+member, watchers[0].of(member), watchers[1].of(member))
	}
	contains(t, watchers[0].of("codex"), "begin q\n", "activity codex: starting", "codex says so.", "end done")
	lacks(t, exits(t, w.Run("watch"), 0, handle), "Pending:", "\x1b")
	equal(t, "a watch of finished work", w.Run("watch", handle).Stdout, w.Run("session", "result", handle).Stdout)
}

func TestAWatchEndsWithItsWorksProcess(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	say(w, reply{Text: "So far, so good", Stall: never()})
	host := w.MCP(world.MCPOptions{})
	watcher := startWatcher(t, w, host.Call("consult", `{"proposal":"q","mode":"async"}`).Handle())
	watcher.until("text", "")
	must(t, host.Process().Kill())
	host.Wait()
	contains(t, watcher.result(3), "ABORTED", "So far")
	contains(t, startWatcher(t, w, "nothing").result(3), "SESSION_INVALID")
}
