//go:build !windows

package mirror

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// open follows no link that has taken a file's place. It also spares the five
// system calls with which os.OpenFile tries to poll a file.
func open(path string, flag int, mode fs.FileMode) (*os.File, error) {
	for {
		descriptor, err := unix.Open(path, flag|unix.O_CLOEXEC|unix.O_NOFOLLOW, uint32(mode))
		if err == nil {
			return os.NewFile(uintptr(descriptor), path), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}
