package checks

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"coagent8/security"
)

func inPlace(t *testing.T, commands ...string) Options {
	t.Helper()
	dir := t.TempDir()
	env := security.Env(os.Environ()).Only("PATH", "SystemRoot")
	return Options{Dir: dir, Workspace: dir, Env: env, Grace: 400 * time.Millisecond, Commands: commands}
}

func wantResults(t *testing.T, got []Result, want ...Result) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(Result{}, "DurationMS")); diff != "" {
		t.Errorf("results (-want +got):\n%s", diff)
	}
}

func TestEveryCommandRunsInOrder(t *testing.T) {
	t.Parallel()
	options := inPlace(t, "echo bad&& exit 3", "echo good")
	var lines []string
	options.Progress = func(line string) { lines = append(lines, line) }
	wantResults(t, Run(t.Context(), options),
		Result{Command: "echo bad&& exit 3", Status: Fail, ExitCode: new(3), Output: "bad"},
		Result{Command: "echo good", Status: Pass, ExitCode: new(0)})
	if got := strings.Join(lines, "; "); got != "checking: echo bad&& exit 3; checking: echo good" {
		t.Errorf("progress = %q", got)
	}
}

func TestPrivateCheckout(t *testing.T) {
	t.Parallel()
	options := inPlace(t, "exit 1")
	options.Workspace = t.TempDir()
	wantResults(t, Run(t.Context(), options), Result{Command: "exit 1", Status: Fail, ExitCode: new(1), Note: notePrivate})

	options.Prepare = "exit 0"
	wantResults(t, Run(t.Context(), options), Result{Command: "exit 1", Status: Fail, ExitCode: new(1)})

	options.Prepare = "exit 2"
	wantResults(t, Run(t.Context(), options),
		Result{Command: "exit 2", Status: Fail, ExitCode: new(2), Note: "prepare"},
		Result{Command: "exit 1", Status: NotRun, Note: noteUnprepared})
}

func TestNothingStartsAfterTheContextHasEnded(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	options := inPlace(t, "exit 0")
	options.Prepare = "exit 0"
	wantResults(t, Run(ctx, options), Result{Command: "exit 0", Status: NotRun, Note: "cancelled"})
}

func TestACommandThatCannotStartIsNotRun(t *testing.T) {
	t.Parallel()
	options := inPlace(t, "exit 0")
	options.Dir = filepath.Join(options.Dir, "missing")
	if got := Run(t.Context(), options)[0]; got.Status != NotRun || !strings.Contains(got.Note, "could not be started") {
		t.Errorf("got %+v", got)
	}
}
