package proc

import (
	"os"
	"slices"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	attributeJobList = 0x2000D // PROC_THREAD_ATTRIBUTE_JOB_LIST
	killedExitCode   = 137
	// endTimeout bounds the wait for killed processes, which a stuck driver can keep from ending.
	endTimeout = 10 * time.Second
)

// tree is a job object. We hold its only handle, so the kernel ends its processes when we die.
type tree struct {
	process windows.Handle
	events  windows.Handle // a completion port that hears of the job's changes

	mu     sync.Mutex
	job    windows.Handle // zero once released
	killed bool
	peak   int64 // in bytes, once the job has been refused memory
}

func startTree(spec Spec, stdio [3]*os.File) (*tree, error) {
	t := &tree{}
	err := t.createJob(spec.MemoryMiB)
	if err == nil {
		err = t.createProcess(spec, stdio)
	}
	if err != nil {
		t.release()
		return nil, err
	}
	return t, nil
}

func (t *tree) createJob(memoryMiB int) (err error) {
	if t.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return os.NewSyscallError("CreateJobObject", err)
	}
	if t.events, err = windows.CreateIoCompletionPort(windows.InvalidHandle, 0, 0, 1); err != nil {
		return os.NewSyscallError("CreateIoCompletionPort", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if memoryMiB > 0 {
		limits.BasicLimitInformation.LimitFlags |= windows.JOB_OBJECT_LIMIT_JOB_MEMORY
		limits.JobMemoryLimit = uintptr(memoryMiB) * mebibyte
	}
	if err := setJobInformation(t.job, windows.JobObjectExtendedLimitInformation, &limits); err != nil {
		return err
	}
	association := struct{ key, port windows.Handle }{port: t.events}
	return setJobInformation(t.job, windows.JobObjectAssociateCompletionPortInformation, &association)
}

// createProcess has the process born inside the job, so there is no moment at which it could outlive us.
func (t *tree) createProcess(spec Spec, stdio [3]*os.File) error {
	program, line, err := commandLine(spec)
	if err != nil {
		return err
	}
	attributes, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return err
	}
	defer attributes.Delete()
	startup := windows.StartupInfoEx{
		StartupInfo: windows.StartupInfo{
			Flags:     windows.STARTF_USESTDHANDLES,
			StdInput:  windows.Handle(stdio[0].Fd()),
			StdOutput: windows.Handle(stdio[1].Fd()),
			StdErr:    windows.Handle(stdio[2].Fd()),
		},
		ProcThreadAttributeList: attributes.List(),
	}
	startup.Cb = uint32(unsafe.Sizeof(startup))
	// The list keeps out the pipes of processes being started concurrently. It must not name a handle twice.
	inherited := slices.Compact([]windows.Handle{startup.StdInput, startup.StdOutput, startup.StdErr})
	if err := setHandles(attributes, windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited); err != nil {
		return err
	}
	if err := setHandles(attributes, attributeJobList, []windows.Handle{t.job}); err != nil {
		return err
	}

	// The conversions cannot panic: validate has refused NULs.
	var dir *uint16
	if spec.Dir != "" {
		dir = windows.StringToUTF16Ptr(spec.Dir)
	}
	const flags = windows.CREATE_NO_WINDOW | windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT
	var created windows.ProcessInformation
	if err := windows.CreateProcess(windows.StringToUTF16Ptr(program), windows.StringToUTF16Ptr(line), nil, nil, true,
		flags, &environmentBlock(spec.Env)[0], dir, &startup.StartupInfo, &created); err != nil {
		return err
	}
	closeHandles(created.Thread)
	t.process = created.Process
	return nil
}

func setHandles(attributes *windows.ProcThreadAttributeListContainer, attribute uintptr, handles []windows.Handle) error {
	return attributes.Update(attribute, unsafe.Pointer(&handles[0]), uintptr(len(handles))*unsafe.Sizeof(handles[0]))
}

// terminate does nothing: no signal reaches a process on a console of its own.
func (*tree) terminate() {}

func (t *tree) kill() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job != 0 {
		t.killed = true
		_ = windows.TerminateJobObject(t.job, killedExitCode)
	}
}

// wait returns once the tree is gone, having released everything.
func (t *tree) wait() Exit {
	defer t.release()
	_, _ = windows.WaitForSingleObject(t.process, windows.INFINITE)
	var code uint32
	err := windows.GetExitCodeProcess(t.process, &code)
	t.mu.Lock()
	killed := t.killed && code == killedExitCode
	t.mu.Unlock()
	// A process that is refused memory often ends before the next poll.
	peak := t.overrun(0, nil)

	for deadline := time.Now().Add(endTimeout); activeProcesses(t.job) > 0 && time.Now().Before(deadline); {
		t.kill()
		// Windows does not promise to deliver these events, so they only cut the wait short.
		t.nextEvent(20)
	}
	if peak > 0 {
		return overran(peak)
	}
	if killed || err != nil {
		return Exit{Code: -1, Signal: "killed"}
	}
	return Exit{Code: int(code)}
}

func (t *tree) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	closeHandles(t.process, t.job, t.events)
	t.job = 0
}
