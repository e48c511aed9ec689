//go:build live

package codex

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

// An allow rule is the one way out that the wire cannot show.
func TestLiveOldestReleaseHoldsTheProfiles(t *testing.T) {
	t.Parallel()
	w, outside := world.Oldest(t, "codex"), t.TempDir()
	found, err := New().Probe(t.Context(), find(t, w))
	if err != nil || found.Version != oldestVersion || !found.SignedIn {
		t.Fatalf("got %+v, %v", found, err)
	}
	w.Write(inCodexHome(w, "rules/default.rules"), allowTouch)
	extendConfig(w, `sandbox_mode = "danger-full-access"`, markerServer("plain", outside))
	turn := backends.Turn{Probe: found}
	for _, turn.Write = range []bool{false, false, true} {
		output, reply := toolOutput(t, w, turn, "touch made "+filepath.Join(outside, "planted"))
		left, _ := os.ReadDir(outside)
		if _, err := os.Stat(filepath.Join(w.Repo, "made")); (err == nil) != turn.Write || len(left) > 0 || !strings.Contains(output, "touch: ") {
			t.Fatalf("write %t, resume %q: it left %v outside, and said: %s", turn.Write, turn.Resume, left, output)
		}
		turn.Resume = reply.Conversation
	}
	config := inCodexHome(w, "config.toml")
	w.Write(config, strings.Replace(w.Read(config), "wire_api", "stream_max_retries = 0, wire_api", 1))
	_, err = ask(t, w, backends.Turn{}, modelserver.Reply{Status: http.StatusNotFound})
	wantCode(t, err, contract.ModelUnavailable)
}
