//go:build unix

package proc_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"coagent8/internal/proc"
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

// letSupervisorNotice allows for macOS, where only a descendant that a survey has seen is contained.
func letSupervisorNotice() {
	if runtime.GOOS == "darwin" {
		time.Sleep(time.Second)
	}
}

func TestUnusableProgram(t *testing.T) {
	t.Parallel()
	for mode, want := range map[fs.FileMode]error{0o600: fs.ErrPermission, 0o700: syscall.ENOEXEC} {
		path := filepath.Join(t.TempDir(), "text")
		check(os.WriteFile(path, []byte("no program"), mode))
		if _, err := proc.Start(proc.Spec{Path: path}); !errors.Is(err, want) {
			t.Errorf("mode %v: got %v, want %v", mode, err, want)
		}
	}
}

func TestChildLeadsItsOwnSession(t *testing.T) {
	t.Parallel()
	child := awaitPIDs(t, start(t, role("stubborn")).Stdout)[0]
	if session := must(unix.Getsid(child)); session != child {
		t.Errorf("process %d is in session %d", child, session)
	}
}

func TestStopLetsTheChildFinish(t *testing.T) {
	t.Parallel()
	p := start(t, role("polite", filepath.Join(t.TempDir(), "farewell")))
	awaitPIDs(t, p.Stdout)
	p.Stop(time.Hour)
	if got := p.Exit(); got.Code != 7 {
		t.Errorf("got %v, want the exit that follows its cleanup", got)
	}
}

func TestDeathBySignal(t *testing.T) {
	t.Parallel()
	if exit := run(t, proc.Shell("kill -TERM $$"), proc.RunOptions{}).Exit; exit.Code != -1 || exit.String() != "signal: terminated" {
		t.Errorf("got %#v, %q", exit, exit)
	}
}

func TestChildIsWarnedWhenItsOwnerIsKilled(t *testing.T) {
	t.Parallel()
	farewell := filepath.Join(t.TempDir(), "farewell")
	// The grace is short, and a busy machine may not run the child within it.
	eventually(t, "a child has cleaned up", func() bool {
		owner, pids := startOwner(t, "", "polite", farewell)
		check(owner.Process.Kill())
		eventually(t, "the child is gone", func() bool { return !alive(pids[0]) })
		_, err := os.Stat(farewell)
		return err == nil
	})
}

func TestTreeEndsWithItsSupervisor(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			p := start(t, role("family"))
			pids := awaitPIDs(t, p.Stdout)
			bystander := awaitPIDs(t, start(t, role("family")).Stdout)
			check(syscall.Kill(pids[0], signal))
			if got := p.Exit(); got.Code != -1 {
				t.Errorf("got %v", got)
			}
			if runtime.GOOS == "darwin" && signal == syscall.SIGKILL {
				// Only the supervisor knew of the orphan.
				check(syscall.Kill(pids[2], syscall.SIGKILL))
				eventually(t, "launchd has reaped both", func() bool { return !alive(pids[1]) && !alive(pids[2]) })
			}
			wantAlive(t, false, pids...)
			wantAlive(t, true, bystander...)
		})
	}
}

func held(path string) bool {
	lock := flock.New(path)
	defer lock.Close()
	return !must(lock.TryLock())
}

func TestHoldLastsUntilEveryTreeIsGone(t *testing.T) {
	t.Parallel()
	hold := filepath.Join(t.TempDir(), "hold")
	first, second := start(t, withHold(role("cat"), hold)), start(t, withHold(role("cat"), hold))
	if mode := must(os.Stat(hold)).Mode(); mode != 0o600 {
		t.Errorf("mode is %v", mode)
	}
	if first.Stop(0); !held(hold) {
		t.Error("free while a tree lives")
	}
	if second.Stop(0); held(hold) {
		t.Error("held after both trees are gone")
	}
}

func TestHoldOutlastsAKilledOwner(t *testing.T) {
	t.Parallel()
	hold := filepath.Join(t.TempDir(), "hold")
	owner, pids := startOwner(t, hold, "family")
	check(owner.Process.Kill())
	eventually(t, "the hold is free", func() bool { return !held(hold) })
	wantAlive(t, false, pids[1:]...)
}

func TestHoldIsBestEffort(t *testing.T) {
	t.Parallel()
	spec := withHold(role("exit", "0"), filepath.Join(t.TempDir(), "missing", "hold"))
	if output := run(t, spec, proc.RunOptions{}); string(output.Stdout) != "out" {
		t.Errorf("got %+v", output)
	}
}

// BenchmarkRun reports what containment costs, as a multiple of os/exec in the same run.
func BenchmarkRun(b *testing.B) {
	path := must(exec.LookPath("true"))
	var contained, plain time.Duration
	for b.Loop() {
		began := time.Now()
		must(proc.Run(b.Context(), proc.Spec{Path: path}, proc.RunOptions{}))
		between := time.Now()
		must(exec.Command(path).Output())
		contained += between.Sub(began)
		plain += time.Since(between)
	}
	b.ReportMetric(float64(contained.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(contained)/float64(plain), "x-os/exec")
}
