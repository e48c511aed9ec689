package storage

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// abandonedAfter covers the moment between making a folder and locking it, and
// the one in which a dead owner's children are still being stopped.
const abandonedAfter = 5 * time.Second

const (
	scratchPrefix = "coagent8-"
	ownerFile     = "owner.lock"
)

// Scratch is a private temporary folder. If its owner dies, the next NewScratch
// in the same place removes it.
type Scratch struct {
	// Dir is empty at first. Its path has no links.
	Dir string

	top   string
	owner *Held
}

// NewScratch makes a folder under parent or, where that cannot be written, in
// the system's temporary folder.
func NewScratch(parent string) (*Scratch, error) {
	sweep(parent)
	_ = os.MkdirAll(parent, 0o700) // A failure shows in the next step.
	scratch, err := makeScratch(parent)
	if err != nil {
		return makeScratch(os.TempDir())
	}
	return scratch, nil
}

func makeScratch(parent string) (*Scratch, error) {
	parent, err := filepath.EvalSymlinks(parent)
	if err != nil {
		return nil, err
	}
	top, err := os.MkdirTemp(parent, scratchPrefix)
	if err != nil {
		return nil, err
	}
	scratch := &Scratch{Dir: filepath.Join(top, "d"), top: top}
	if scratch.owner, err = TryLock(filepath.Join(top, ownerFile)); err == nil {
		err = os.Mkdir(scratch.Dir, 0o700)
	}
	if err != nil {
		scratch.Remove()
		return nil, err
	}
	return scratch, nil
}

// Remove deletes the folder. What it cannot delete is left to a later sweep.
func (s *Scratch) Remove() {
	_ = RemoveTree(s.Dir)
	if s.owner != nil {
		_ = s.owner.Release()
	}
	_ = RemoveTree(s.top)
}

// sweep removes only what makeScratch made: parent may be shared, as /tmp is.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		owner := filepath.Join(parent, entry.Name(), ownerFile)
		if _, err := os.Lstat(owner); err != nil {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter && !IsLocked(owner) {
			_ = RemoveTree(filepath.Dir(owner))
		}
	}
}

// RemoveTree is os.RemoveAll that also copes with read-only folders, which
// build tools leave behind.
func RemoveTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700) // RemoveAll reports what stays.
		}
		return nil
	})
	return os.RemoveAll(path)
}
