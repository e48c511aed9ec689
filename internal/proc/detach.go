package proc

import (
	"errors"
	"io"
	"os/exec"
)

// ErrConfined is for a process that its host keeps from outliving it.
var ErrConfined = errors.New("the host has put this process in a job that nothing may leave")

// Detached is this program, started again as a process that outlives us. It is the one
// kind of child that is not contained, so it must end by itself.
type Detached struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	command *exec.Cmd
}

// Detach starts it with no terminal, outside our process group or job. Where it could not
// otherwise survive the removal of its file, it runs from a link at spare.
func Detach(args, env []string, spare string) (*Detached, error) {
	command, err := detachedCommand(spare)
	if err != nil {
		return nil, err
	}
	command.Args, command.Env = append(command.Args, args...), env
	d := &Detached{command: command}
	if d.Stdin, err = command.StdinPipe(); err != nil {
		return nil, err
	}
	if d.Stdout, err = command.StdoutPipe(); err != nil {
		return nil, err
	}
	return d, startDetached(command)
}

// Kill is for one that never took up its work.
func (d *Detached) Kill() { _ = d.command.Process.Kill() }

// Release closes the pipes. If it ends while we live, it leaves no zombie.
func (d *Detached) Release() {
	_, _ = d.Stdin.Close(), d.Stdout.Close()
	go func() {
		_ = d.command.Wait() // Its result is in its session.
		forgetDetached(d.command.Process.Pid)
	}()
}
