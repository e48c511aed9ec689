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
