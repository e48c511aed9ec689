//go:build unix

package proc

import (
	"os"
	"syscall"
)

// acquireHold returns the file at path under a shared lock, or nil if there is none to be had.
func acquireHold(path string) *os.File {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil
	}
	// Whoever checks that earlier trees are gone has the lock exclusively for a moment. Start has no context, so
	// it does not wait without end.
	if retry(syscall.EWOULDBLOCK, func() error { return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) }) != nil {
		closeFiles(file)
		return nil
	}
	return file
}

func releaseHold(file *os.File) {
	if file == nil {
		return
	}
	// Closing is not enough: a process that another goroutine has just forked shares the lock until it executes.
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
	closeFiles(file)
}
