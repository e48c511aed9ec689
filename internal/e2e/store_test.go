package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"coagent8/fixtures/world"
)

// storeSession consults once, and returns the new session's handle.
func storeSession(t *testing.T, w *world.World, question string) string {
	t.Helper()
	got := decodeReport(t, exits(t, w.Run("consult", "--json", question), 0))
	equal(t, "state", got.State, "ready")
	return got.Handle
}

func storedFile(t *testing.T, w *world.World, handle, name string) string {
	t.Helper()
	folders, err := filepath.Glob(filepath.Join(w.Data, "state", "sessions", "*", handle))
	must(t, err)
	equal(t, "folders of "+handle, len(folders), 1)
	return filepath.Join(folders[0], name)
}

// everyUse lists the commands that need a session's record.
func everyUse(handle string) [][]string {
	return [][]string{{"consult", "--session", handle, "q"}, {"session", "result", handle}, {"session", "close", "--delete-history", handle}}
}

func TestUnwritableDataFolderCostsOnlyTheSession(t *testing.T) {
	// A file in a folder's place stops root too, as permissions would not.
	forCases(t, map[string]string{"state": "state", "sessions": "state/sessions"}, func(t *testing.T, blocked string) {
		w := world.New(t, "codex")
		w.Write(filepath.Join(w.Data, blocked), "in the way")
		say(w, reply{Text: "The paid answer."})
		exits(t, w.Run("consult", "q"), 0, "The paid answer.", "(finished)", "Warning: The session could not be saved")

		host := w.MCP(world.MCPOptions{})
		handle := succeeds(t, host.Call("consult", `{"proposal":"q","mode":"async"}`)).Handle()
		succeeds(t, host.Call("session", args{"action": "result", "session_handle": handle}.String()), "The paid answer.", "(finished)")
		fails(t, host.Call("consult", args{"proposal": "q", "session_handle": handle}.String()), "SESSION_INVALID", "could not be saved")
		modelCalls(t, w, 2)
	})
}

func TestUnwritableHistoryCostsAWarning(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	say(w, reply{Text: "first"}, reply{Text: "second"})
	handle := storeSession(t, w, "q")
	history := storedFile(t, w, handle, "history.jsonl")
	must(t, os.Remove(history))
	must(t, os.Mkdir(history, 0o700))
	exits(t, w.Run("consult", "--session", handle, "q"), 0, "second", "(ready)", "Warning: The history is incomplete")
	exits(t, w.Run("session", "history", handle), 3, "Error [HISTORY_ERROR")
	exits(t, w.Run("session", "result", handle), 0, "second")
}

func TestTornLineCostsOnlyThatLine(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	say(w, reply{Text: "first answer"}, reply{Text: "second answer"})
	handle := storeSession(t, w, "first question")
	history := storedFile(t, w, handle, "history.jsonl")
	w.Write(history, w.Read(history)+`{"format":1,"kind":"answer","text":"torn of`)
	w.Write(storedFile(t, w, handle, "live.jsonl"), `{"format":1,"kind":"begin","run":2,"at":`+world.JSON(time.Now())+"}\n"+
		`{"format":1,"kind":"text","text":"half an ans","at":`+world.JSON(time.Now())+"}\n"+`{"format":1,"kind":"text","text":"torn of`)

	exits(t, w.Run("session", "result", handle), 3, "interrupted", "half an ans", "(ready)")
	exits(t, w.Run("session", "history", handle), 0, "first question", "first answer")
	lacks(t, exits(t, w.Run("consult", "--session", handle, "second question"), 0, "second answer"), "Warning:")
	shown := exits(t, w.Run("session", "history", handle), 0, "first answer", "second question", "second answer", "Warning: Skipped 1 line")
	lacks(t, shown, "torn of")
}

func TestUnreadableRecordCostsOnlyItsSession(t *testing.T) {
	type damage struct {
		edit  func(record string) string
		wants string
	}
	forCases(t, map[string]damage{
		"empty":      {func(string) string { return "" }, "cannot be read"},
		"cut short":  {func(r string) string { return r[:len(r)/2] }, "cannot be read"},
		"zeroed":     {func(r string) string { return strings.Repeat("\x00", len(r)) }, "cannot be read"},
		"no members": {func(string) string { return `{"format":1}` }, "cannot be read"},
		"newer":      {func(r string) string { return strings.Replace(r, `"format":1`, `"format":2`, 1) }, "newer coagent8"},
	}, func(t *testing.T, c damage) {
		w := world.New(t, "codex")
		broken, sound := storeSession(t, w, "broken one"), storeSession(t, w, "sound one")
		record := storedFile(t, w, broken, "session.json")
		w.Write(record, c.edit(w.Read(record)))
		before := world.Digest(t, filepath.Dir(record))
		for _, command := range everyUse(broken) {
			exits(t, w.Run(command...), 3, "Error [SESSION_INVALID]", c.wants)
		}
		exits(t, w.Run("session", "list"), 0, sound, "sound one", "Warning: The session "+broken, c.wants)
		exits(t, w.Run("consult", "--session", sound, "q"), 0, "(ready)")
		equal(t, "the session's files", world.Digest(t, filepath.Dir(record)), before)
		modelCalls(t, w, 3)
	})
}

func TestWhatIsNoHandleIsRefused(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	handle := storeSession(t, w, "q")
	before := world.Digest(t, w.Data)
	host := w.MCP(world.MCPOptions{})
	for _, bad := range []string{"../x", `..\x`, "x/../" + handle, handle + "/.", handle[:len("syn_sess_")+5], handle + "0", handle[:len(handle)-1] + "g", "syn_sess_0/../../../../../../../0"} {
		fails(t, host.Call("consult", args{"proposal": "q", "session_handle": bad}.String()), "SESSION_INVALID", "not a session handle")
		fails(t, host.Call("cancel", args{"session_handle": bad}.String()), "SESSION_INVALID", "not a session handle")
		for _, action := range []string{"result", "history", "close"} {
			fails(t, host.Call("session", args{"action": action, "session_handle": bad}.String()), "SESSION_INVALID", "not a session handle")
		}
	}
	for _, command := range everyUse("../x") {
		exits(t, w.Run(command...), 3, "Error [SESSION_INVALID]", "not a session handle")
	}
	equal(t, "the data folder", world.Digest(t, w.Data), before)
	modelCalls(t, w, 1)
}

func TestHandleOfAnotherWorkspaceIsRefused(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	say(w, reply{Text: "for this project only"})
	handle := storeSession(t, w, "q")
	elsewhere := t.TempDir()
	for _, command := range append(everyUse(handle), []string{"session", "history", handle}, []string{"cancel", handle}) {
		shown := exits(t, w.Run(append(command, "--workspace-path", elsewhere)...), 3, "Error [SESSION_INVALID]", "another workspace")
		lacks(t, shown, "for this project only")
	}
	exits(t, w.Run("session", "list", "--workspace-path", elsewhere), 0, "no sessions")
	exits(t, w.Run("session", "result", handle), 0, "for this project only", "(ready)")
	modelCalls(t, w, 1)
}

func TestTurnEvictsExpiredSessionsButNoRunningOne(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	release := make(chan struct{})
	say(w, reply{Text: "old"}, reply{Text: "slow", Stall: release}, reply{Text: "new"})
	expired := storeSession(t, w, "q")
	host := w.MCP(world.MCPOptions{})
	running := succeeds(t, host.Call("consult", `{"proposal":"q","mode":"async"}`)).Handle()
	awaitModelCalls(t, w, 2)
	live := storedFile(t, w, running, "live.jsonl")
	world.Eventually(t, "the run has gone quiet", func() bool { return strings.Contains(w.Read(live), "writing") })
	for _, path := range []string{
		storedFile(t, w, expired, "session.json"), storedFile(t, w, running, "session.json"), live,
		filepath.Join(w.Data, "state", "sessions", "swept"),
	} {
		must(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -8)))
	}
	storeSession(t, w, "q")
	exits(t, w.Run("session", "result", expired), 3, "Error [SESSION_INVALID]", "7 days")
	close(release)
	exits(t, w.Run("session", "result", running), 0, "slow", "(ready)")
}
