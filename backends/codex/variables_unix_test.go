//go:build unix

package codex

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/security"
)

func TestOnlyACommandsShellGetsTheVariablesThatChooseCode(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	turn := backends.Turn{Scratch: filepath.Join(home, "a $b `c` \"d\" \\e"), Env: []string{
		"PATH=/checkout/bin", "LD_LIBRARY_PATH=/checkout/lib", "VIRTUAL_ENV=/checkout/it's", "OPENAI_API_KEY=key",
	}}
	own, wrapper := filepath.Join(home, "own.sh"), filepath.Join(home, "wrapper.sh")
	const show = `echo "$PATH|$LD_LIBRARY_PATH|$VIRTUAL_ENV|$OPENAI_API_KEY|$OWN"`
	writeFile(t, own, "OWN=read PATH=/reset")
	writeFile(t, wrapper, show)
	if err := os.Mkdir(turn.Scratch, 0o700); err != nil {
		t.Fatal(err)
	}
	worker, err := wire.NewWorker(turn)
	if err != nil {
		t.Fatal(err)
	}
	env := security.Env{"PATH=/usual", "HOME=" + home, "BASH_ENV=" + own, "OPENAI_API_KEY=key"}
	params := readOnlyThread(turn, settings{}, env, false)
	if err := params.setVariables(worker, turn, env); err != nil {
		t.Fatal(err)
	}
	for name, value := range params.Config.ShellEnvironment.Set {
		env = env.With(name, value)
	}
	for want, args := range map[string][]string{
		"/checkout/bin:/reset|/checkout/lib|/checkout/it's||read": {"-c", show},
		"/usual||/checkout/it's||":                                {wrapper},
	} {
		shell := exec.Command("bash", args...)
		shell.Env = env
		if got, err := shell.CombinedOutput(); strings.TrimSpace(string(got)) != want {
			t.Errorf("bash %q printed %q (%v), want %q", args, got, err, want)
		}
	}
}
