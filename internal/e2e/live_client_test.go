//go:build live

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/pinned"
	"coagent8/fixtures/world"
)

func TestLiveTypeScriptClient(t *testing.T) {
	script, err := pinned.Client()
	must(t, err)
	t.Run("types", func(t *testing.T) {
		t.Parallel()
		check := exec.Command("node", "node_modules/typescript/bin/tsc", "--noEmit", "--allowJs", "--strict", "--skipLibCheck",
			"--module", "nodenext", "--types", "node", script)
		check.Dir = filepath.Dir(script)
		if output, err := check.CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	})
	forCases(t, map[string]string{"classic": "2025-11-25", "modern": "2026-07-28"}, func(t *testing.T, protocol string) {
		w := world.Live(t, "claude")
		say(w, reply{Text: "The second opinion."}, reply{Text: "so far", Stall: never()})
		seen := decode[struct {
			Protocol, Answer, Progress, Rejection, Stored string
			Tools, Errors                                 []string
		}](t, exits(t, w.RunCLI("node", script, world.Binary(t), filepath.Base(t.Name())), 0))
		equal(t, "protocol", seen.Protocol, protocol)
		contains(t, strings.Join(seen.Tools, " "), "consult", "review", "delegate", "session", "cancel", "doctor", "issue")
		contains(t, seen.Answer, "The second opinion.")
		contains(t, seen.Progress, "writing")
		contains(t, seen.Rejection, "enough")
		contains(t, seen.Stored, "Error [ABORTED]", "so far")
		equal(t, "the client's errors", seen.Errors, []string{})
	})
}
