//go:build !windows

package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"coagent8/fixtures/world"
)

// unpackHome fills a world's home from a sample that an earlier coagent8 left, as
// if it had been made here and now. A sample is never edited or made again.
func unpackHome(t *testing.T, w *world.World, sample string) {
	t.Helper()
	here := strings.NewReplacer("{root}", filepath.Dir(w.Home), "{today}", time.Now().Format(time.DateOnly),
		"{shelf}", fmt.Sprintf("%.8x", sha256.Sum256([]byte(w.Repo))))
	times := regexp.MustCompile(`"\d{4}-\d\d-\d\dT[\d:.]+Z"`)
	for name, content := range decode[map[string]string](t, projectFile(t, "internal/e2e/testdata/"+sample)) {
		path := filepath.Join(w.Home, here.Replace(name))
		if encoded, binary := strings.CutPrefix(content, "base64:"); binary {
			decoded, err := base64.StdEncoding.DecodeString(encoded)
			must(t, err)
			w.Write(path, string(decoded))
		} else if strings.HasSuffix(name, "/") {
			must(t, os.MkdirAll(path, 0o700))
		} else {
			w.Write(path, times.ReplaceAllString(here.Replace(content), world.JSON(time.Now())))
		}
	}
}

func TestFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	unpackHome(t, w, "format1.json")
	list := exits(t, w.Run("session", "list"), 0)
	lacks(t, list, "Warning:")
	equal(t, "sessions", strings.Count(list, "syn_sess_"), 7)
	handle := func(about string) string {
		t.Helper()
		return handleIn(regexp.MustCompile(`.*` + about + `.*`).FindString(list))
	}
	exits(t, w.Run("usage"), 0, "gpt-6.3-astra", "gpt-6-luna")

	consult := handle("Is the backoff right")
	exits(t, w.Run("session", "result", consult), 0, "Use jitter.", "Usage: 100 input (40 cached)", "Price: 10 USD")
	exits(t, w.Run("session", "history", consult), 0, "request: Is the backoff right?", "answer: Use jitter.")
	exits(t, w.Run("session", "result", handle("interrupted")), 3, "interrupted", "Half of an answer.")
	exits(t, w.Run("session", "result", handle(" panel ")), 0, "Member: codex:gpt-6-luna", "Panel view.")
	exits(t, w.Run("session", "result", handle(" review ")), 1, "[P2] app.txt:1", "Check: PASS true")
	// The command was approved for good, and the review is there to be repeated.
	succeeds(t, w.MCP(world.MCPOptions{}).Call("review", `{"checks":["true"]}`), noTurn, "[P2] app.txt:1", "Check: PASS true")
	modelCalls(t, w, 0)

	exits(t, w.Run("consult", "--session", consult, "And then?"), 0)
	contains(t, modelCalls(t, w, 1)[0].Transcript, "Use jitter.")
	delegation := handle("Add new.txt")
	exits(t, w.Run("diff", delegation), 0, "+made by the worker")
	exits(t, w.Run("apply", delegation), 0, "A new.txt")
	equal(t, "the applied file", w.Read("new.txt"), "made by the worker\n")
	exits(t, w.Run("delegate", "--session", delegation, "Anything else?"), 1, "Outcome: no_changes")

	exits(t, w.Run("repair"), 0)
	lacks(t, w.Read(filepath.Join(w.Home, ".codex", "config.toml")), "/opt/former")
	exits(t, w.Run("skills", "enable", "--skills=issue", "--yes"), 0, "enable")
	exits(t, w.Run("cleanup", "--yes"), 0, "remove 2 skills", "remove the server")
	equal(t, "Codex's configuration", w.Read(filepath.Join(w.Home, ".codex", "config.toml")), "# Mine.\nmodel = \"gpt-6.3-astra\"\n")
}
