package e2e

import "golang.org/x/sys/unix"

// canConfine asks the kernel itself for the Landlock of Linux 6.2.
func canConfine() bool {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return errno == 0 && version >= 3
}
