package proc

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"
)

// The job calls take their buffers as integers. Pinning keeps those off the stack, which can move during a call.

func setJobInformation[T any](job windows.Handle, class uint32, information *T) error {
	var pinner runtime.Pinner
	pinner.Pin(information)
	defer pinner.Unpin()
	_, err := windows.SetInformationJobObject(job, class, uintptr(unsafe.Pointer(information)), uint32(unsafe.Sizeof(*information)))
	return os.NewSyscallError("SetInformationJobObject", err)
}

// jobAccounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type jobAccounting struct {
	_               [4]int64
	_               [2]uint32
	activeProcesses uint32
	_               uint32
}

// activeProcesses returns zero if the job cannot be queried; closing it ends its processes anyway.
func activeProcesses(job windows.Handle) uint32 {
	accounting := new(jobAccounting)
	var pinner runtime.Pinner
	pinner.Pin(accounting)
	defer pinner.Unpin()
	_ = windows.QueryInformationJobObject(job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(accounting)), uint32(unsafe.Sizeof(*accounting)), nil)
	return accounting.activeProcesses
}
