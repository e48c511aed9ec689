package e2e

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

// storedBytes joins the content of every file in the data folder. Windows cannot
// read a held lock.
func storedBytes(t *testing.T, w *world.World) string {
	t.Helper()
	var all strings.Builder
	must(t, filepath.WalkDir(w.Data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || strings.HasSuffix(path, "lock") {
			return err
		}
		content, err := os.ReadFile(path)
		all.Write(content)
		return err
	}))
	return all.String()
}

func TestSplitCredentialReachesNeitherResultNorDisk(t *testing.T) {
	const code = "func key(token string) string { return os.Getenv(\"API_KEY\") + token }\n"
	// The mark is no hex, so that no handle or digest can hold it.
	const mark = "qZ7x"
	secret := strings.Repeat(mark, 9)
	key := "sk-ant-api03-" + secret
	credentials := key + "\nghp_" + secret + "\nAuthorization: Bearer " + secret + "\npostgres://user:" + secret + "@localhost/db\n"

	forEach(t, everyCLI, func(t *testing.T, cli string) {
		w := world.New(t, cli)
		random := rand.New(rand.NewPCG(3, 6))
		// Every cut of one key, then pieces of random length.
		var fragments []string
		for cut := range len(key) {
			fragments = append(fragments, " "+key[:cut], key[cut:]+"\n")
		}
		for _, longest := range []int{1, 3, 10, 40} {
			for rest := code + credentials; rest != ""; {
				cut := min(len(rest), 1+random.IntN(longest))
				fragments, rest = append(fragments, rest[:cut]), rest[cut:]
			}
		}
		fragments = append(fragments, "That is all. ", strings.Repeat("Padding. ", 200))
		check := func(shown string) {
			t.Helper()
			equal(t, "copies of the code", strings.Count(shown, code), 4)
			equal(t, "redactions", strings.Count(shown, "[REDACTED]"), len(key)+4*4)
			lacks(t, shown, mark)
			lacks(t, storedBytes(t, w), mark)
		}

		say(w, reply{Fragments: fragments})
		got := decodeReport(t, exits(t, w.Run("consult", "--json", "Is "+key+" safe?"), 0))
		check(got.Answer)
		lacks(t, exits(t, w.Run("session", "history", got.Handle), 0, code), mark)

		say(w, reply{Fragments: fragments, Fault: modelserver.Crash})
		check(exits(t, w.Run("consult", "q"), 3, "Error [PROCESS_ERROR"))

		// A killed server leaves only what it had saved as the text arrived. The key
		// opens a message, right after one that ends in a letter.
		fragments[0] = ""
		say(w, reply{Text: "Let me look", Read: "README.md"}, reply{Fragments: fragments, Stall: never()})
		host := w.MCP(world.MCPOptions{})
		handle := succeeds(t, host.Call("consult", `{"proposal":"q","mode":"async"}`)).Handle()
		live := storedFile(t, w, handle, "live.jsonl")
		world.Eventually(t, "the text is saved", func() bool { return strings.Contains(w.Read(live), "Padding.") })
		must(t, host.Process().Kill())
		host.Wait()
		check(exits(t, w.Run("session", "result", handle), 3, "interrupted"))
	})
}

func TestHistoryCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	w.Setenv("COAGENT8_HISTORY", "off")
	say(w, reply{Text: "first answer"}, reply{Text: "second answer"})
	handle := storeSession(t, w, "q")
	lacks(t, exits(t, w.Run("consult", "--session", handle, "second question"), 0, "(ready)"), "Warning:")
	exits(t, w.Run("session", "history", handle), 0, "There is no history")
	exits(t, w.Run("session", "result", handle), 0, "second answer")
	lacks(t, storedBytes(t, w), "first answer", "second question")
}

func TestHistoryPagesBackExactly(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	answer := lines(60_000)
	say(w, reply{Text: answer})
	handle := storeSession(t, w, "the question")
	host := w.MCP(world.MCPOptions{})
	for limit, most := range map[string]int{"2": 2, "100": 100} {
		texts := map[string]string{}
		for cursor := new(""); cursor != nil; {
			shown := succeeds(t, host.Call("session", args{"action": "history", "session_handle": handle, "cursor": *cursor, "limit": most}.String()))
			page := decode[struct {
				Events []struct{ Kind, Text string }
				Cursor *string
			}](t, exits(t, w.Run("session", "history", "--json", "--limit", limit, "--cursor", *cursor, handle), 0))
			if len(page.Events) == 0 || len(page.Events) > most {
				t.Fatalf("a page of %d events, with a limit of %d", len(page.Events), most)
			}
			for _, event := range page.Events {
				texts[event.Kind] += event.Text
				contains(t, shown.Text, strings.TrimSpace(event.Text))
			}
			if cursor = page.Cursor; cursor != nil {
				contains(t, shown.Line("Notice:"), "cursor="+*cursor)
			}
		}
		equal(t, "answer", texts["answer"], answer)
		contains(t, texts["request"], "the question")
	}
	for _, cursor := range []string{"soon", "-1", "5", "99999999"} {
		fails(t, host.Call("session", args{"action": "history", "session_handle": handle, "cursor": cursor}.String()), "INPUT_LIMIT", "cursor")
	}
}

func TestFullHistoryCostsAWarning(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	say(w, reply{Text: "first"}, reply{Text: "second"})
	handle := storeSession(t, w, "q")
	history := storedFile(t, w, handle, "history.jsonl")
	must(t, os.Truncate(history, 10<<20))
	exits(t, w.Run("consult", "--session", handle, "q"), 0, "second", "(ready)", "Warning: ", "10 MiB")
	equal(t, "size", len(w.Read(history)), 10<<20)
	exits(t, w.Run("session", "result", handle), 0, "second")
}
