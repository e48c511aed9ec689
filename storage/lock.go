package storage

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	longestLockPause = 25 * time.Millisecond
	probePatience    = 2 * time.Second
)

// ErrLocked reports a lock that someone else holds.
var ErrLocked = errors.New("the lock is held by another call")

// Held is an exclusive lock, against other processes and other calls in this
// one. It ends with its process. Keep it reachable until Release, since the
// garbage collector would close its file.
//
// A lock file holds no data and must never be deleted: a second holder would
// get in through a new file of the same name.
type Held struct {
	lock *flock.Flock
}

// Release frees the lock. Calling it again does nothing.
func (h *Held) Release() error { return h.lock.Unlock() }

// Lock waits for the lock at path until ctx ends, and then returns ctx's error.
// The file and its folders are made if missing.
func Lock(ctx context.Context, path string) (*Held, error) {
	for pause := time.Millisecond; ctx.Err() == nil; pause = min(2*pause, longestLockPause) {
		if held, err := tryExclusive(path); !errors.Is(err, ErrLocked) {
			return held, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return nil, ctx.Err()
}

// TryLock takes the lock at path, or gives ErrLocked if it has a holder.
func TryLock(path string) (*Held, error) {
	deadline := time.Now().Add(probePatience)
	for {
		// What stood in the way may have been only an IsLocked call, soon gone.
		held, err := tryExclusive(path)
		if !errors.Is(err, ErrLocked) || IsLocked(path) || time.Now().After(deadline) {
			return held, err
		}
		time.Sleep(rand.N(time.Millisecond))
	}
}

// IsLocked reports whether the lock at path has a holder. It creates nothing,
// and probes with a shared lock, so that probes do not see each other.
func IsLocked(path string) bool {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	free, err := probe.TryRLock()
	_ = probe.Unlock() // At worst the collector closes the file.
	return err == nil && !free
}

// IsHeld reports whether the lock at path has a holder of any kind, a shared one
// included. It creates nothing. Another IsHeld may briefly pass for a holder.
func IsHeld(path string) bool {
	probe := flock.New(path, flock.SetFlag(os.O_RDWR))
	free, err := probe.TryLock()
	_ = probe.Unlock() // At worst the collector closes the file.
	return err == nil && !free
}

func tryExclusive(path string) (*Held, error) {
	if err := os.MkdirAll(filepath.Dir(path), privateFolder); err != nil {
		return nil, err
	}
	// Every attempt has its own Flock, because one that is shared lets all its
	// users in. NFS grants an exclusive lock only on a file open for writing.
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(privateFile))
	taken, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !taken {
		return nil, &fs.PathError{Op: "lock", Path: path, Err: ErrLocked}
	}
	return &Held{lock: lock}, nil
}
