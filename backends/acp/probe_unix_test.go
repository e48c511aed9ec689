//go:build unix

package acp

import (
	"path/filepath"
	"testing"

	"coagent8/backends"
	"coagent8/fixtures/world"
)

func TestEachProbeHasANewPasswordForOpencode(t *testing.T) {
	t.Parallel()
	w := world.New(t, "acp-agent")
	file, last := filepath.Join(w.Home, "password"), ""
	launcher := New("launched", []string{"sh", "-c", `printf %s "$OPENCODE_SERVER_PASSWORD" >"$0" && exec "$1" --acp`, file, w.Path("acp-agent")})
	for range 2 {
		if _, err := launcher.Probe(t.Context(), backends.CLI{Path: "/bin/sh", Env: w.Env}); err != nil {
			t.Fatal(err)
		}
		got := w.Read(file)
		if got == "" || got == last {
			t.Fatalf("the password is %q, after %q", got, last)
		}
		last = got
	}
}
