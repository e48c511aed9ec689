//go:build unix

package proc

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Shell returns a Spec in which the system's shell runs commandLine. The caller fills in Dir and Env.
func Shell(commandLine string) Spec {
	return Spec{Path: "/bin/sh", Args: []string{"-c", commandLine}}
}

func isAbs(path string) bool { return strings.HasPrefix(path, "/") }

func pipeToChild() (ours, childs *os.File, err error) {
	childs, ours, err = os.Pipe()
	return ours, childs, err
}

func pipeFromChild() (ours, childs *os.File, err error) { return os.Pipe() }

func unreadBytes(fd uintptr) (int, error) { return unix.IoctlGetInt(int(fd), ioctlUnreadBytes) }

// waitPID is wait4, repeated when a signal interrupts it.
func waitPID(pid, options int) (int, syscall.WaitStatus, error) {
	for {
		var status syscall.WaitStatus
		reaped, err := syscall.Wait4(pid, &status, options, nil)
		if !errors.Is(err, syscall.EINTR) {
			return reaped, status, err
		}
	}
}

// retry repeats attempt for about a second while it fails with busy.
func retry(busy syscall.Errno, attempt func() error) error {
	err := attempt()
	for pause := time.Millisecond; errors.Is(err, busy) && pause < time.Second; pause *= 2 {
		time.Sleep(pause)
		err = attempt()
	}
	return err
}
