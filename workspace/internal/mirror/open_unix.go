//go:build !windows

package mirror

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"coagent8/workspace/internal/stamp"
)

// open follows no link that has taken a file's place. It also spares the five
// system calls with which os.OpenFile tries to poll a file.
func open(at stamp.Place, flag int, mode fs.FileMode) (*os.File, error) {
	folder, name := at.At()
	for {
		descriptor, err := unix.Openat(folder, name, flag|unix.O_CLOEXEC|unix.O_NOFOLLOW, uint32(mode))
		if err == nil {
			return os.NewFile(uintptr(descriptor), at.Path), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: at.Path, Err: err}
		}
	}
}

func setModified(at stamp.Place, modified time.Time) error {
	folder, name := at.At()
	times := []unix.Timespec{unix.NsecToTimespec(time.Now().UnixNano()), unix.NsecToTimespec(modified.UnixNano())}
	if err := unix.UtimesNanoAt(folder, name, times, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return &fs.PathError{Op: "chtimes", Path: at.Path, Err: err}
	}
	return nil
}
