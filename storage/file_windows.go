package storage

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

const sharingPatience = 2 * time.Second

func openToRead(path string) (file *os.File, err error) {
	err = retryWhileShared(func() error {
		file, err = os.Open(path)
		return err
	})
	return file, err
}

func rename(from, to string) error {
	return retryWhileShared(func() error { return os.Rename(from, to) })
}

// replaceDurably syncs only the file: Windows has no way to sync a folder.
func replaceDurably(path string, data []byte, mode fs.FileMode) error {
	return replace(path, data, mode, true)
}

// retryWhileShared outlasts a reader, a rename or a virus scanner that has the
// file open, which Windows reports as a denial.
func retryWhileShared(attempt func() error) error {
	deadline := time.Now().Add(sharingPatience)
	for {
		err := attempt()
		shared := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !shared || time.Now().After(deadline) {
			return err
		}
		time.Sleep(time.Millisecond + rand.N(10*time.Millisecond))
	}
}

// Remove deletes a file, outlasting a reader that has it open.
func Remove(path string) error {
	return retryWhileShared(func() error { return os.Remove(path) })
}

// lockForAppend makes appenders take turns, since not every file system that
// Windows programs meet appends atomically. The byte is beyond any content, so
// readers are not held up.
func lockForAppend(file *os.File) (unlock func()) {
	handle, far := windows.Handle(file.Fd()), &windows.Overlapped{OffsetHigh: 1 << 30}
	_ = windows.LockFileEx(handle, windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, far) // Appending is worth a try without it.
	return func() { _ = windows.UnlockFileEx(handle, 0, 1, 0, far) }
}
