package proc

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// landlockABI returns the version of the kernel's Landlock, or 0.
func landlockABI() uintptr {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return abi
}

// ruleset is the descriptor of a Landlock ruleset.
type ruleset uintptr

// restrict takes the handled rights away wherever grant does not allow them. It binds the calling thread, and
// whatever it executes, for good. Each call adds a layer, and an access must pass them all.
func restrict(handled uint64, grant func(ruleset) error) error {
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: handled}
	rules, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return errno
	}
	defer func() { _ = syscall.Close(int(rules)) }()
	if err := grant(ruleset(rules)); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, rules, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// allow grants rights to the file that fd stands for, or to everything beneath the folder.
func (r ruleset) allow(fd int, rights uint64) error {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		uintptr(r), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
