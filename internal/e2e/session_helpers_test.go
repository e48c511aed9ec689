package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

// listing and historyPage are what tests read of --json and of the resources.
type (
	listing struct {
		Sessions []listed
		Cursor   string
		Warnings []string
	}
	listed struct {
		Handle                      string `json:"session_handle"`
		Kind, Title, State, Backend string
		Interrupted                 bool
	}
	historyPage struct {
		Events   []historyEvent
		Cursor   string
		Warnings []string
	}
	historyEvent struct {
		Kind, Text string
		Continued  bool
	}
)

// newSession runs a first turn from the command line, and returns its handle.
func newSession(t *testing.T, w *world.World, prompt string, flags ...string) string {
	t.Helper()
	return decodeReport(t, exits(t, w.Run(append([]string{"consult", "--json", prompt}, flags...)...), 0)).Handle
}

// startAsync returns the handle of work that goes on.
func startAsync(t *testing.T, host *world.Client, prompt string) string {
	t.Helper()
	return succeeds(t, host.Call("consult", args{"proposal": prompt, "mode": "async"}.String()), "(running)").Handle()
}

func followUp(handle, prompt string) string {
	return args{"proposal": prompt, "session_handle": handle}.String()
}

func action(name, handle string) string {
	return args{"action": name, "session_handle": handle}.String()
}

func listSessions(t *testing.T, w *world.World, flags ...string) listing {
	t.Helper()
	return decode[listing](t, exits(t, w.Run(append([]string{"session", "list", "--json"}, flags...)...), 0))
}

// wholeHistory reads every page, and gives each event as "kind: text".
func wholeHistory(t *testing.T, w *world.World, handle string, flags ...string) []string {
	t.Helper()
	var events []string
	for cursor := "0"; cursor != ""; {
		page := decode[historyPage](t, exits(t, w.Run(append([]string{"session", "history", handle, "--json", "--cursor", cursor}, flags...)...), 0))
		for _, event := range page.Events {
			if event.Continued {
				events[len(events)-1] += event.Text
			} else {
				events = append(events, event.Kind+": "+event.Text)
			}
		}
		cursor = page.Cursor
	}
	return events
}

// nextCursor returns the cursor in a result's Notice, or "".
func nextCursor(got world.ToolResult) string {
	_, cursor, _ := strings.Cut(regexp.MustCompile(`(?m)^Notice: .*cursor=\S+$`).FindString(got.Text), "cursor=")
	return cursor
}

func awaitProgress(t *testing.T, call *world.Call, want string) {
	t.Helper()
	world.Eventually(t, "progress says "+want, func() bool { return strings.Contains(strings.Join(call.Progress(), "\n"), want) })
}

func sessionFile(t *testing.T, w *world.World, handle, name string) string {
	t.Helper()
	folders, err := filepath.Glob(filepath.Join(w.Data, "state", "sessions", "*", handle))
	must(t, err)
	equal(t, "folders of "+handle, len(folders), 1)
	return filepath.Join(folders[0], name)
}

// forgetTranscripts removes what a CLI, real or not, keeps in order to resume.
func forgetTranscripts(t *testing.T, w *world.World, cli string) {
	t.Helper()
	folder := filepath.Join(w.Home, map[string]string{
		"codex": ".codex/sessions", "claude": ".claude/projects", "agy": ".gemini/antigravity-cli/conversations",
	}[cli])
	_, err := os.Stat(folder)
	must(t, err)
	must(t, os.RemoveAll(folder))
}

// continuesAfterRestart holds real CLIs and stand-ins to the same story.
func continuesAfterRestart(t *testing.T, w *world.World, cli string) {
	t.Helper()
	say(w, reply{Text: "Noted: marzipan."}, reply{Text: "It was heliotrope."})
	first := w.MCP(world.MCPOptions{})
	handle := succeeds(t, first.Call("consult", `{"proposal":"Remember heliotrope."}`), "(ready)").Handle()
	first.CloseStdin()
	equal(t, "exit code", first.Wait(), 0)

	second := w.MCP(world.MCPOptions{Modern: true})
	succeeds(t, second.Call("consult", followUp(handle, "Which word?")), "It was heliotrope.", handle+" (ready)", "Usage: 100 input")
	resumed := modelCalls(t, w, 2)[1]
	contains(t, resumed.Transcript, "Remember heliotrope.", "Noted: marzipan.", "Which word?")
	lacks(t, resumed.Prompt, "heliotrope")

	forgetTranscripts(t, w, cli)
	fails(t, second.Call("consult", followUp(handle, "And now?")), "SESSION_INVALID", handle+" (finished)")
	exits(t, w.Run("consult", "--session", handle, "And now?"), 3, "Error [SESSION_INVALID]", "could not resume")
	// agy starts afresh by itself, and may have read the prompt before it is stopped.
	if cli != "agy" {
		modelCalls(t, w, 2)
	}
	equal(t, "state in the list", listSessions(t, w).Sessions[0].State, "finished")
}

func handleIn(output string) string { return world.ToolResult{Text: output}.Handle() }

// dropsAnEffort relies on Codex forgetting a thread's effort when a resume names
// the model. usual is what the model then gets.
func dropsAnEffort(t *testing.T, w *world.World, usual string) {
	t.Helper()
	configure(w, `{"governance": {"models": {"allow": ["gpt-5.5"]}}}`)
	handle := newSession(t, w, "q", "--reasoning-effort", "max")
	equal(t, "effort", lastModelCall(t, w)[2], "max")
	exits(t, w.Run("consult", "--session", handle, "--model", "gpt-5.5", "q"), 0)
	equal(t, "on a model without it", lastModelCall(t, w), []string{"codex", "gpt-5.5", usual})
	say(w, reply{Status: 400})
	exits(t, w.Run("consult", "--session", handle, "--reasoning-effort", "xhigh", "q"), 3)
	say(w, reply{Text: "ok"})
	exits(t, w.Run("consult", "--session", handle, "q"), 0)
	equal(t, "after a turn that failed with it", lastModelCall(t, w), []string{"codex", "gpt-5.5", usual})
}
