package proc

import (
	"crypto/rand"
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func pipeToChild() (ours, childs *os.File, err error) {
	return namedPipe(windows.PIPE_ACCESS_OUTBOUND, windows.GENERIC_READ|windows.FILE_WRITE_ATTRIBUTES)
}

func pipeFromChild() (ours, childs *os.File, err error) {
	return namedPipe(windows.PIPE_ACCESS_INBOUND, windows.GENERIC_WRITE|windows.FILE_READ_ATTRIBUTES)
}

// namedPipe stands in for an anonymous pipe, whose reads and writes cannot be interrupted reliably. Our end is
// overlapped; the child's is ordinary and inheritable. The pipe admits one client, so if anyone else connected
// first, this fails.
func namedPipe(ourAccess, childAccess uint32) (ours, childs *os.File, err error) {
	const bufferSize = 64 << 10
	name, err := windows.UTF16PtrFromString(`\\.\pipe\coagent8-` + rand.Text())
	if err != nil {
		return nil, nil, err
	}
	server, err := windows.CreateNamedPipe(name,
		ourAccess|windows.FILE_FLAG_OVERLAPPED|windows.FILE_FLAG_FIRST_PIPE_INSTANCE,
		windows.PIPE_TYPE_BYTE|windows.PIPE_REJECT_REMOTE_CLIENTS, 1, bufferSize, bufferSize, 0, nil)
	if err != nil {
		return nil, nil, os.NewSyscallError("CreateNamedPipe", err)
	}
	inheritable := windows.SecurityAttributes{InheritHandle: 1}
	inheritable.Length = uint32(unsafe.Sizeof(inheritable))
	client, err := windows.CreateFile(name, childAccess, 0, &inheritable, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		closeHandles(server)
		return nil, nil, os.NewSyscallError("CreateFile", err)
	}
	return os.NewFile(uintptr(server), "pipe"), os.NewFile(uintptr(client), "pipe"), nil
}

var peekNamedPipe = windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")

func unreadBytes(handle uintptr) (int, error) {
	var size uint32
	ok, _, err := peekNamedPipe.Call(handle, 0, 0, 0, uintptr(unsafe.Pointer(&size)), 0)
	if ok == 0 && !errors.Is(err, windows.ERROR_BROKEN_PIPE) {
		return 0, os.NewSyscallError("PeekNamedPipe", err)
	}
	return int(size), nil
}

func closeHandles(handles ...windows.Handle) {
	for _, handle := range handles {
		if handle != 0 {
			_ = windows.CloseHandle(handle)
		}
	}
}
