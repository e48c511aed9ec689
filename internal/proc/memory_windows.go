package proc

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"
)

const messageJobMemoryLimit = 10 // JOB_OBJECT_MSG_JOB_MEMORY_LIMIT

// overrun returns the job's peak in bytes once it has been refused memory, else zero. The job enforces the limit,
// but ends nothing.
func (t *tree) overrun(int64, strangers) int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.job != 0 && t.peak == 0 {
		event, ok := t.nextEvent(0)
		if !ok {
			break
		}
		if event == messageJobMemoryLimit {
			t.peak = max(peakMemory(t.job), 1)
		}
	}
	return t.peak
}

func (t *tree) nextEvent(milliseconds uint32) (event uint32, ok bool) {
	var key uintptr
	var subject uintptr // a pid, which must not be stored as a pointer
	err := windows.GetQueuedCompletionStatus(t.events, &event, &key, (**windows.Overlapped)(unsafe.Pointer(&subject)), milliseconds)
	return event, err == nil
}

// peakMemory returns zero if the job cannot be queried.
func peakMemory(job windows.Handle) int64 {
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	var pinner runtime.Pinner
	pinner.Pin(limits)
	defer pinner.Unpin()
	_ = windows.QueryInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)), nil)
	return int64(limits.PeakJobMemoryUsed)
}
