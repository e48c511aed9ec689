package proc

import (
	"math"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func detachedCommand(string) (*exec.Cmd, error) {
	// A pipe that we have inherited would keep whoever reads it waiting. Before Linux 5.11, it does.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	return &exec.Cmd{Path: "/proc/self/exe", Args: os.Args[:1:1], SysProcAttr: &syscall.SysProcAttr{Setsid: true}}, nil
}

// startDetached keeps a sweep from taking the process for a dead supervisor's orphan.
func startDetached(command *exec.Cmd) error {
	supervisors.sweep.RLock()
	defer supervisors.sweep.RUnlock()
	err := command.Start()
	if err == nil {
		supervisors.pids.Store(command.Process.Pid, nil)
	}
	return err
}

func forgetDetached(pid int) { supervisors.pids.Delete(pid) }
