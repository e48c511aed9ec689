//go:build unix

package storage

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// openToRead does not wait for a FIFO's writer or adopt a terminal.
func openToRead(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
}

func rename(from, to string) error { return os.Rename(from, to) }

func replaceDurably(path string, data []byte, mode fs.FileMode) error {
	folder := filepath.Dir(path)
	// renameio.WriteFile would keep an existing file's mode.
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(folder), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }() // It has work only after a failure, which is reported.
	if _, err := pending.Write(data); err != nil {
		return err
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return syncFolder(folder)
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	err = folder.Sync()
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil // Some network file systems cannot sync a folder.
	}
	return cmp.Or(err, folder.Close())
}

// Remove deletes a file.
func Remove(path string) error { return os.Remove(path) }

// lockForAppend has nothing to do: an append is atomic here.
func lockForAppend(*os.File) (unlock func()) { return func() {} }
