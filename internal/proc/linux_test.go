//go:build linux

package proc_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/internal/proc"
)

// descriptors returns what each open descriptor of a process refers to.
func descriptors(pid int) map[string]string {
	dir := fmt.Sprintf("/proc/%d/fd", pid)
	targets := make(map[string]string)
	for _, entry := range must(os.ReadDir(dir)) {
		if target, err := os.Readlink(filepath.Join(dir, entry.Name())); err == nil {
			targets[entry.Name()] = target
		}
	}
	return targets
}

// Not parallel: it counts the descriptors of the whole test process.
func TestNoDescriptorIsLeft(t *testing.T) {
	hold := filepath.Join(t.TempDir(), "hold")
	exercise := func() {
		run(t, withHold(role("exit", "0"), hold), proc.RunOptions{})
		start(t, withHold(role("cat"), hold)).Close()
		if _, err := proc.Start(proc.Spec{Path: hold + ".missing", Hold: hold}); err == nil {
			t.Error("a missing program started")
		}
	}
	exercise() // the runtime opens its poller on first use
	before := descriptors(os.Getpid())
	exercise()
	if after := descriptors(os.Getpid()); len(after) != len(before) {
		t.Errorf("before: %v\nafter: %v", before, after)
	}
}

func TestChildInheritsNothingOfTheSupervisor(t *testing.T) {
	t.Parallel()
	hold := filepath.Join(t.TempDir(), "hold")
	pids := awaitPIDs(t, start(t, withHold(role("family"), hold)).Stdout)
	supervisor, child := descriptors(pids[0]), descriptors(pids[1])
	for _, private := range []string{supervisor["3"], supervisor["4"], supervisor["5"]} {
		if private != hold && !strings.HasPrefix(private, "pipe:") {
			t.Fatalf("the supervisor has %v", supervisor)
		}
		for fd, target := range child {
			if target == private {
				t.Errorf("the child has %s as descriptor %s", target, fd)
			}
		}
	}
}

func TestStartAfterOurFileIsReplaced(t *testing.T) {
	t.Parallel()
	spec := role("late-owner")
	program := must(os.ReadFile(spec.Path))
	spec.Path = filepath.Join(t.TempDir(), "copy")
	check(os.WriteFile(spec.Path, program, 0o700))
	p := start(t, spec)
	awaitPIDs(t, p.Stdout)
	check(os.Remove(spec.Path))
	check(os.WriteFile(spec.Path, []byte("#!/bin/sh\nexit 1\n"), 0o700))
	check(p.Stdin.Close())
	if got := must(io.ReadAll(p.Stdout)); string(got) != "started\n" {
		t.Errorf("got %q, %v, %s", got, p.Exit(), p.Stderr())
	}
}
