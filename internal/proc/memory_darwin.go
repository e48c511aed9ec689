package proc

import (
	"syscall"
	"unsafe"
)

// overrun returns the bytes that the tree takes if they exceed limit, else zero.
func (t *tree) overrun(limit int64, _ strangers) int64 {
	var total int64
	for _, pid := range (&descendants{group: t.child}).survey() {
		total += footprint(pid)
	}
	if total <= limit {
		return 0
	}
	return total
}

// footprint is what Activity Monitor shows as a process's memory, or zero if it has ended. The call is the one
// behind proc_pid_rusage, which cannot be reached without cgo.
func footprint(pid int) int64 {
	const callPIDRusage, version0 = 9, 0
	var usage struct { // rusage_info_v0
		_         [16]byte
		_         [7]uint64
		footprint int64
		_         [2]uint64
	}
	_, _, _ = syscall.Syscall6(syscall.SYS_PROC_INFO, callPIDRusage, uintptr(pid), version0, 0, uintptr(unsafe.Pointer(&usage)), 0)
	return usage.footprint
}
