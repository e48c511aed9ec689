package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"coagent8/fixtures/world"
)

func TestSessionList(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	exits(t, w.Run("session", "list"), 0, "no sessions")
	closed := newSession(t, w, "Is the cache\nsafe?", "--backend", "claude")
	exits(t, w.Run("session", "close", closed), 0)
	ready := newSession(t, w, "Why is it slow?", "--backend", "codex")
	newSession(t, w, "From elsewhere.", "-C", t.TempDir())
	say(w, reply{Stall: never()})
	host := w.MCP(world.MCPOptions{})
	running := startAsync(t, host, "Take your time.")

	want := []listed{
		{Handle: running, Kind: "consult", Title: "Take your time.", State: "running", Backend: "codex"},
		{Handle: ready, Kind: "consult", Title: "Why is it slow?", State: "ready", Backend: "codex"},
		{Handle: closed, Kind: "consult", Title: "Is the cache safe?", State: "finished", Backend: "claude"},
	}
	equal(t, "list", listSessions(t, w), listing{Sessions: want, Warnings: []string{}})
	page := listSessions(t, w, "--limit", "2")
	equal(t, "first page", page.Sessions, want[:2])
	equal(t, "last page", listSessions(t, w, "--cursor", page.Cursor), listing{Sessions: want[2:], Warnings: []string{}})
	exits(t, w.Run("session", "list"), 0, "AGE", closed+"  finished  ", "Is the cache safe?")

	first := succeeds(t, host.Call("session", `{"action":"list","limit":2}`), running, ready)
	lacks(t, first.Text, closed)
	lacks(t, succeeds(t, host.Call("session", args{"action": "list", "cursor": nextCursor(first)}.String()), closed).Text, ready, "cursor=")
}

func TestSessionHistory(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		w.Write("notes.txt", "raw tool output")
		say(w, reply{Read: "notes.txt"}, reply{Text: "First answer."}, reply{UsageLimit: true})
		handle := newSession(t, w, "First question.")
		exits(t, w.Run("consult", "--session", handle, "Second question."), 3)

		events := wholeHistory(t, w, handle)
		equal(t, "in pages of two", wholeHistory(t, w, handle, "--limit", "2"), events)
		equal(t, "the requests and the answer", []string{events[0], events[2], events[3]},
			[]string{"request: First question.", "answer: First answer.", "request: Second question."})
		contains(t, events[1], "activity: ", "notes.txt")
		contains(t, events[len(events)-1], "error: ", "RATE_LIMITED")
		lacks(t, exits(t, w.Run("session", "history", handle), 0, events...), "raw tool output")

		host := w.MCP(world.MCPOptions{})
		first := succeeds(t, host.Call("session", args{"action": "history", "session_handle": handle, "limit": 2}.String()), events[:2]...)
		rest := succeeds(t, host.Call("session", args{"action": "history", "session_handle": handle, "cursor": nextCursor(first)}.String()), events[2:]...)
		lacks(t, first.Text, events[2])
		lacks(t, rest.Text, events[1], "cursor=")
	})
}

func TestSessionWorksWithHistoryOff(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	w.Setenv("COAGENT8_HISTORY", "off")
	say(w, reply{Text: "The answer."})
	handle := newSession(t, w, "q")
	exits(t, w.Run("consult", "--session", handle, "q"), 0)
	exits(t, w.Run("session", "result", handle), 0, "The answer.")
	exits(t, w.Run("session", "history", handle), 0, "There is no history")
}

func TestSessionClose(t *testing.T) {
	type closer func(t *testing.T, w *world.World, handle string, deleteHistory bool)
	forCases(t, map[string]closer{
		"tool": func(t *testing.T, w *world.World, handle string, deleteHistory bool) {
			succeeds(t, w.MCP(world.MCPOptions{}).Call("session", args{"action": "close", "session_handle": handle, "delete_history": deleteHistory}.String()), handle+" (finished)")
		},
		"command": func(t *testing.T, w *world.World, handle string, deleteHistory bool) {
			exits(t, w.Run("session", "close", handle, "--delete-history="+world.JSON(deleteHistory)), 0, handle+" (finished)")
		},
	}, func(t *testing.T, closeSession closer) {
		w := world.New(t, "codex")
		say(w, reply{Text: "It is marzipan."})
		handle := newSession(t, w, "Is it heliotrope?")
		closeSession(t, w, handle, false)
		exits(t, w.Run("consult", "--session", handle, "q"), 3, "Error [SESSION_INVALID]", "closed")
		modelCalls(t, w, 1)
		exits(t, w.Run("session", "result", handle), 0, "marzipan", "(finished)")
		exits(t, w.Run("session", "history", handle), 0, "heliotrope", "marzipan")

		closeSession(t, w, handle, true)
		exits(t, w.Run("session", "result", handle), 3, "Error [SESSION_INVALID]", "deleted")
		exits(t, w.Run("session", "history", handle), 0, "There is no history")
		for name, detail := range world.Digest(t, w.Data) {
			if strings.HasPrefix(detail, "-") {
				lacks(t, w.Read(w.Data+"/"+name), "heliotrope", "marzipan")
			}
		}
	})
}

func TestSessionMisuse(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	handle := newSession(t, w, "q")
	host := w.MCP(world.MCPOptions{})
	for _, name := range []string{"result", "history", "close"} {
		fails(t, host.Call("session", args{"action": name}.String()), "INPUT_LIMIT", "session_handle")
		fails(t, host.Call("session", action(name, "syn_sess_"+strings.Repeat("0", 24))), "SESSION_INVALID", "no session")
		exits(t, w.Run("session", name), 2)
	}
	for _, name := range []string{"list", "result", "history"} {
		fails(t, host.Call("session", args{"action": name, "session_handle": handle, "cursor": "next"}.String()), "INPUT_LIMIT", "cursor")
	}
	exits(t, w.Run("session", "lst"), 2)
	exits(t, w.Run("session", "list", "--limit", "101"), 2)
	exits(t, w.Run("cancel"), 2)
}

func readResource[T any](t *testing.T, host *world.Client, uri string) T {
	t.Helper()
	response := host.Request("resources/read", args{"uri": uri}.String())
	equal(t, "the error for "+uri, response.Error, nil)
	read := decode[struct {
		Contents []struct{ URI, MIMEType, Text string }
	}](t, string(response.Result))
	equal(t, "contents", len(read.Contents), 1)
	equal(t, "content", []string{read.Contents[0].URI, read.Contents[0].MIMEType}, []string{uri, "application/json"})
	return decode[T](t, read.Contents[0].Text)
}

func TestSessionResources(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := world.New(t, "codex")
		answer, elsewhere := lines(40_000), t.TempDir()
		say(w, reply{Text: answer})
		handle, foreign := newSession(t, w, "Here."), newSession(t, w, "Elsewhere.", "-C", elsewhere)
		rooted := era
		rooted.Dir, rooted.Roots = elsewhere, []string{w.Repo}
		for _, host := range []*world.Client{w.MCP(era), w.MCP(rooted)} {
			contains(t, string(host.Request("resources/list", "").Result), `"coagent8://sessions"`)
			contains(t, string(host.Request("resources/templates/list", "").Result), `"coagent8://sessions/{id}/history`)
			equal(t, "sessions", readResource[listing](t, host, "coagent8://sessions").Sessions,
				[]listed{{Handle: handle, Kind: "consult", Title: "Here.", State: "ready", Backend: "codex"}})

			var said strings.Builder
			uri := "coagent8://sessions/" + handle + "/history"
			for page := readResource[historyPage](t, host, uri); ; page = readResource[historyPage](t, host, uri+"?cursor="+page.Cursor) {
				for _, event := range page.Events {
					said.WriteString(event.Text)
				}
				if page.Cursor == "" {
					break
				}
			}
			equal(t, "history", said.String(), "Here."+answer)

			for _, refused := range []string{foreign + "/history", "nonsense/history", handle} {
				if response := host.Request("resources/read", args{"uri": "coagent8://sessions/" + refused}.String()); response.Error == nil {
					t.Errorf("%s was served: %.300s", refused, response.Result)
				}
			}
		}
	})
}

func TestLargestAnswerPagesBackExactly(t *testing.T) {
	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		answer := lines(1 << 20)
		say(w, reply{Text: answer}, reply{Text: lines(50_000)})
		page := succeeds(t, w.MCP(world.MCPOptions{}).Call("consult", `{"proposal":"q"}`))
		handle, firstCursor := page.Handle(), nextCursor(page)
		other := w.MCP(world.MCPOptions{Modern: true})
		from := func(cursor string) world.ToolResult {
			return other.Call("session", args{"action": "result", "session_handle": handle, "cursor": cursor}.String())
		}
		var paged strings.Builder
		for ; ; page = succeeds(t, from(nextCursor(page))) {
			if size := len(utf16.Encode([]rune(page.Text))); size > 24_000 {
				t.Fatalf("a page has %d characters", size)
			}
			body, _, _ := strings.Cut(page.Text, "\n\nCoAgent8: ")
			if paged.WriteString(body); nextCursor(page) == "" {
				break
			}
		}
		equal(t, "the pages", paged.String(), answer)
		equal(t, "the command's answer", decodeReport(t, exits(t, w.Run("session", "result", "--json", handle), 0)).Answer, answer)
		modelCalls(t, w, 1)

		succeeds(t, other.Call("consult", followUp(handle, "q")))
		fails(t, from(firstCursor), "INPUT_LIMIT", "another result")
	})
}

func TestWorkOutlastsItsFolder(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	say(w, reply{Text: "Paid for."}, reply{Stall: never()})
	folder := filepath.Join(filepath.Dir(w.Repo), "gone")
	must(t, os.Mkdir(folder, 0o700))
	handle := newSession(t, w, "q", "-C", folder)
	// Windows cannot remove the folder of a running process.
	if runtime.GOOS != "windows" {
		succeeds(t, w.MCP(world.MCPOptions{}).Call("consult", args{"proposal": "q", "session_handle": handle, "workspace_path": folder, "mode": "async"}.String()))
		world.Eventually(t, "the turn is under way", func() bool { return len(w.Model.Requests()) == 2 })
	}
	must(t, os.Remove(folder))
	exits(t, w.Run("cancel", handle, "-C", folder), 0)
	exits(t, w.Run("session", "result", handle, "-C", folder, "--cursor", "1-0"), 0, "Paid for.", "(ready)")
	exits(t, w.Run("session", "list", "-C", folder+"-never"), 3, "WORKSPACE_INVALID")
}

func TestListTakesItsCursorAsANumber(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	first := newSession(t, w, "q")
	newSession(t, w, "q")
	host := w.MCP(world.MCPOptions{})
	succeeds(t, host.Call("session", `{"action":"list","cursor":1}`), first)
	fails(t, host.Call("session", `{"action":"list","cursor":2}`), "INPUT_LIMIT", "ends before")
}
