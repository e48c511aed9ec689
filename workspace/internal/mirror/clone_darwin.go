package mirror

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone has APFS share a file's blocks until either side writes.
func clone(from *os.File, to string) bool {
	return unix.Fclonefileat(int(from.Fd()), unix.AT_FDCWD, to, 0) == nil
}
