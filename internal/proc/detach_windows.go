package proc

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

func detachedCommand(string) (*exec.Cmd, error) {
	self, err := os.Executable()
	const flags = windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_BREAKAWAY_FROM_JOB
	return &exec.Cmd{Path: self, Args: []string{self}, SysProcAttr: &syscall.SysProcAttr{CreationFlags: flags}}, err
}

func startDetached(command *exec.Cmd) error {
	err := command.Start()
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		return ErrConfined
	}
	return err
}

func forgetDetached(int) {}
