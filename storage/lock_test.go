package storage_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"coagent8/storage"
)

const holdVariable = "STORAGE_TEST_HOLD"

// TestMain doubles as another process that holds a lock until its input ends.
func TestMain(m *testing.M) {
	path := os.Getenv(holdVariable)
	if path == "" {
		os.Exit(m.Run())
	}
	held, err := storage.TryLock(path)
	if err != nil {
		panic(err)
	}
	_, _ = os.Stdout.WriteString("held\n")
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = held.Release()
}

func TestLockEndsWithItsProcess(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "folder", "lock")
	self, err := os.Executable()
	must(t, err)
	holder := exec.CommandContext(t.Context(), self)
	holder.Env = []string{holdVariable + "=" + path}
	_, err = holder.StdinPipe()
	must(t, err)
	output, err := holder.StdoutPipe()
	must(t, err)
	must(t, holder.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	must(t, err)

	if _, err := storage.TryLock(path); !errors.Is(err, storage.ErrLocked) || !storage.IsLocked(path) {
		t.Errorf("the holder was not seen: %v", err)
	}
	brief, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := storage.Lock(brief, path); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("waiting gave %v", err)
	}

	must(t, holder.Process.Kill())
	held, err := storage.Lock(t.Context(), path)
	must(t, err)
	_ = holder.Wait() // It was killed.
	must(t, held.Release())
	must(t, held.Release())
	if storage.IsLocked(path) {
		t.Error("a released lock is held")
	}
}

func TestLockExcludesGoroutines(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	counter := filepath.Join(folder, "counter")
	must(t, storage.Write(counter, nil, storage.WriteOptions{}))
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			held, err := storage.Lock(t.Context(), filepath.Join(folder, "lock"))
			if err != nil {
				t.Error(err)
				return
			}
			count, err := storage.Read(counter, 8)
			if err := errors.Join(err, storage.Write(counter, append(count, 'x'), storage.WriteOptions{}), held.Release()); err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	wantContent(t, counter, "xxxxxxxx")
}

func TestIsLockedCreatesNothing(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "lock")
	locked := storage.IsLocked(path)
	if _, err := os.Stat(path); locked || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("locked: %v; stat: %v", locked, err)
	}
}

func TestAProbeIsNotAHolder(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "lock")
	probe := flock.New(path)
	must(t, probe.RLock())
	if storage.IsLocked(path) {
		t.Error("a probe passed for a holder")
	}
	time.AfterFunc(10*time.Millisecond, func() { _ = probe.Unlock() })
	held, err := storage.TryLock(path)
	must(t, err)
	must(t, held.Release())
}
