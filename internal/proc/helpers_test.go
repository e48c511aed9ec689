package proc_test

import (
	"io"
	"os/exec"
	"testing"
	"time"

	"coagent8/internal/proc"
)

func start(t *testing.T, spec proc.Spec) *proc.Process {
	t.Helper()
	p, err := proc.Start(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func run(t *testing.T, spec proc.Spec, options proc.RunOptions) proc.Output {
	t.Helper()
	output, err := proc.Run(t.Context(), spec, options)
	if err != nil {
		t.Fatalf("Run: %v; stderr: %s", err, output.Stderr)
	}
	return output
}

// awaitPIDs waits for a role to say that it is ready.
func awaitPIDs(t *testing.T, source io.Reader) []int {
	t.Helper()
	pids, err := readPIDs(source)
	if err != nil {
		t.Fatalf("the role never became ready: %v", err)
	}
	return pids
}

// startOwner starts another process that plays a role through this package, and returns the pids the role prints.
func startOwner(t *testing.T, hold string, roleAndArgs ...string) (*exec.Cmd, []int) {
	t.Helper()
	owner := command("owner", append([]string{hold}, roleAndArgs...)...)
	stdout := must(owner.StdoutPipe())
	check(owner.Start())
	t.Cleanup(func() {
		_ = owner.Process.Kill() // the test may have done so
		_ = owner.Wait()
	})
	return owner, awaitPIDs(t, stdout)
}

func wantAlive(t *testing.T, want bool, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if got := alive(pid); got != want {
			t.Errorf("process %d of %v: alive is %t, want %t", pid, pids, got, want)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
