//go:build unix

package proc

import (
	"errors"
	"os"
	"syscall"
)

// tree is the owner's side of a supervisor.
type tree struct {
	supervisor, child      int
	lifeline, report, hold *os.File
}

func startTree(spec Spec, stdio [3]*os.File) (*tree, error) {
	t := &tree{hold: acquireHold(spec.Hold)}
	if err := t.startSupervisor(stdio); err != nil {
		t.release()
		// The cause is not wrapped, or a fault of our own program would pass for a missing spec.Path.
		return nil, errors.New("cannot start its supervisor: " + err.Error())
	}
	if err := t.startChild(spec); err != nil {
		t.kill()
		t.wait()
		return nil, err
	}
	return t, nil
}

func (t *tree) startSupervisor(stdio [3]*os.File) (err error) {
	var lifeline, report *os.File
	defer func() { closeFiles(lifeline, report) }()
	if t.lifeline, lifeline, err = pipeToChild(); err != nil {
		return err
	}
	if t.report, report, err = pipeFromChild(); err != nil {
		return err
	}
	// Fd also puts these ends in blocking mode, which programs expect of their standard streams.
	files := []uintptr{stdio[0].Fd(), stdio[1].Fd(), stdio[2].Fd(), lifeline.Fd(), report.Fd()}
	if t.hold != nil {
		files = append(files, t.hold.Fd())
	}
	t.supervisor, err = forkSupervisor(&syscall.ProcAttr{
		Env:   []string{"GOMAXPROCS=1"},
		Files: files,
		Sys:   &syscall.SysProcAttr{Setsid: true}, // out of reach of a signal to our group
	})
	return err
}

var errSupervisorDied = errors.New("its supervisor ended unexpectedly")

func (t *tree) startChild(spec Spec) error {
	if _, err := t.lifeline.Write(encodeStart(spec)); err != nil {
		return errSupervisorDied
	}
	errno, err := readNumber(t.report)
	if err != nil {
		return errSupervisorDied
	}
	pid, err := readNumber(t.report)
	if err != nil {
		return errSupervisorDied
	}
	if errno != 0 {
		return syscall.Errno(errno)
	}
	t.child = int(pid)
	return nil
}

// An order can only fail when the supervisor is gone, and wait deals with that.
func (t *tree) terminate() { _, _ = t.lifeline.Write([]byte{orderTerminate}) }
func (t *tree) kill()      { _, _ = t.lifeline.Write([]byte{orderKill}) }

// wait returns once the tree is gone, having released everything.
func (t *tree) wait() Exit {
	defer t.release()
	number, err := readNumber(t.report)
	if err != nil {
		t.replaceSupervisor()
		return Exit{Code: -1, Signal: syscall.SIGKILL.String()}
	}
	reapSupervisor(t.supervisor)
	status := syscall.WaitStatus(number)
	if status.Signaled() {
		return Exit{Code: -1, Signal: status.Signal().String()}
	}
	return Exit{Code: status.ExitStatus()}
}

func (t *tree) release() {
	closeFiles(t.lifeline, t.report)
	releaseHold(t.hold)
}
