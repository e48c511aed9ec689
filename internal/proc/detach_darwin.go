package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// detachedCommand runs spare, since each supervisor is started from the program's path.
func detachedCommand(spare string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return nil, err
	}
	_ = os.Remove(spare) // A crash may have left one.
	if os.Link(self, spare) != nil {
		program, err := os.ReadFile(self)
		if err == nil {
			err = os.WriteFile(spare, program, 0o700)
		}
		if err != nil {
			return nil, err
		}
	}
	return &exec.Cmd{Path: spare, Args: []string{self}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}, nil
}

func startDetached(command *exec.Cmd) error { return command.Start() }

func forgetDetached(int) {}
