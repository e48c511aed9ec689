//go:build !windows

package proc_test

import (
	"testing"

	"coagent8/internal/proc"
)

func TestMemoryCapStopsTheWholeTree(t *testing.T) {
	spec := proc.Shell(`"$SELF" -play hog & "$SELF" -play hog & wait`)
	spec.Env, spec.MemoryMiB = []string{"SELF=" + role("hog").Path}, 100
	if exit := run(t, spec, proc.RunOptions{}).Exit; exit.PeakMiB <= 100 || exit.PeakMiB > 500 || exit.Code != -1 {
		t.Errorf("exit is %#v, want a kill a little above 100 MiB", exit)
	}
}

func TestMemoryCapLeavesAModestTreeAlone(t *testing.T) {
	spec := role("exit", "3")
	spec.MemoryMiB = 100
	if exit := run(t, spec, proc.RunOptions{}).Exit; exit != (proc.Exit{Code: 3}) {
		t.Errorf("exit is %#v, want 3", exit)
	}
}
