package proc_test

import (
	"testing"

	"coagent8/internal/proc"
)

// Wine accepts a job's memory limit, but does not enforce it.
func TestMemoryCapLeavesAModestJobAlone(t *testing.T) {
	spec := role("exit", "3")
	spec.MemoryMiB = 512
	if exit := run(t, spec, proc.RunOptions{}).Exit; exit != (proc.Exit{Code: 3}) {
		t.Errorf("exit is %#v, want 3", exit)
	}
}
