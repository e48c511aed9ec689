//go:build !windows

package checks

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"coagent8/fixtures/world"
)

func wantGone(t *testing.T, options Options) {
	t.Helper()
	if pid := world.PID(t, filepath.Join(options.Dir, "pid")); world.Alive(pid) {
		t.Errorf("process %d outlived Run", pid)
	}
}

func TestSurroundingsOfACheck(t *testing.T) {
	t.Parallel()
	options := inPlace(t, `cat - copy; echo "[$OPENAI_API_KEY$ANTHROPIC_API_KEY$GIT_INDEX_FILE$GIT_DIR]" >&2; echo $KEPT; exit 1`)
	options.Workspace, options.Prepare = t.TempDir(), `cp "$COAGENT8_WORKSPACE/ignored" copy`
	options.Env = append(options.Env, "OPENAI_API_KEY=a", "ANTHROPIC_API_KEY=b", "GIT_INDEX_FILE=c", "GIT_DIR=d", "KEPT=kept")
	if err := os.WriteFile(filepath.Join(options.Workspace, "ignored"), []byte("\x1b[31mred\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := Run(t.Context(), options); len(got) != 1 || got[0].Output != "red\n[]\nkept" {
		t.Errorf("got %+v", got)
	}
}

func TestSecretsAreNeverShown(t *testing.T) {
	t.Parallel()
	options := inPlace(t, "echo ghp_"+strings.Repeat("Zq7X", 9)+" ; exit 1")
	var shown string
	options.Progress = func(line string) { shown += line }
	shown += world.JSON(Run(t.Context(), options))
	if strings.Contains(shown, "Zq7X") || !strings.Contains(shown, "[REDACTED]") {
		t.Errorf("shown: %s", shown)
	}
}

func TestASignalIsAFailure(t *testing.T) {
	t.Parallel()
	wantResults(t, Run(t.Context(), inPlace(t, "kill -9 $$")), Result{Command: "kill -9 $$", Status: Fail, Note: "signal: killed"})
}

func TestADaemonDoesNotHoldUpTheResult(t *testing.T) {
	t.Parallel()
	options := inPlace(t, "trap '' TERM HUP; sleep 600 & echo $! >pid")
	if got := Run(t.Context(), options)[0]; got.Status != Pass || got.DurationMS > 10_000 {
		t.Errorf("got %+v", got)
	}
	wantGone(t, options)
}

func TestADeadlineEndsAFloodThatIgnoresSIGTERM(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	options := inPlace(t, "trap '' TERM; yes flood & echo $! >pid; wait", "exit 0")
	got := Run(ctx, options)
	if output := got[0].Output; len(output) > outputLimit || !strings.HasPrefix(output, cutMark+"\nflood\n") {
		t.Errorf("%d bytes of output: %.40q", len(output), output)
	}
	got[0].Output = ""
	wantResults(t, got,
		Result{Command: options.Commands[0], Status: Fail, Note: "timed out"},
		Result{Command: "exit 0", Status: NotRun, Note: "timed out"})
	wantGone(t, options)
}

func TestACancelledCheckCannotPass(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := inPlace(t, "trap 'exit 0' TERM; sleep 600 & echo $! >pid; wait", "exit 0")
	done := make(chan []Result, 1)
	go func() { done <- Run(ctx, options) }()
	world.PID(t, filepath.Join(options.Dir, "pid"))
	cancel()
	wantResults(t, <-done,
		Result{Command: options.Commands[0], Status: NotRun, Note: "cancelled"},
		Result{Command: "exit 0", Status: NotRun, Note: "cancelled"})
	wantGone(t, options)
}
