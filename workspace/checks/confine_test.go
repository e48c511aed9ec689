package checks

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASystemThatCannotConfineSaysSo(t *testing.T) {
	t.Parallel()
	options := inPlace(t, "echo x> ../outside")
	options.Confine = &Confinement{Temp: filepath.Join(t.TempDir(), "temp")}
	wantResults(t, runConfined(t.Context(), options, false),
		Result{Command: options.Commands[0], Status: Pass, ExitCode: new(0), Note: noteUnconfined, Confined: new(false)})
	for _, path := range []string{options.Confine.Temp, filepath.Join(options.Dir, "../outside")} {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
}

func TestNothingRunsWithoutItsTemporaryFolder(t *testing.T) {
	t.Parallel()
	options := inPlace(t, "exit 0")
	options.Confine = &Confinement{}
	if got := Run(t.Context(), options); len(got) != 1 || got[0].Status != NotRun || !strings.Contains(got[0].Note, "temporary folder") {
		t.Errorf("got %+v", got)
	}
}

func TestPrepareAlone(t *testing.T) {
	t.Parallel()
	options := inPlace(t)
	options.Prepare = "echo x> made"
	if got := Run(t.Context(), options); len(got) != 0 {
		t.Errorf("got %+v", got)
	}
	if _, err := os.Stat(filepath.Join(options.Dir, "made")); err != nil {
		t.Error(err)
	}
	options.Prepare = "exit 2"
	wantResults(t, Run(t.Context(), options), Result{Command: "exit 2", Status: Fail, ExitCode: new(2), Note: "prepare"})

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantResults(t, Run(ctx, options), Result{Command: "exit 2", Status: NotRun, Note: "prepare: cancelled"})
}
