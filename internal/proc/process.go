// Package proc is the one way to start a process. Whatever the process starts in turn, its tree, ends when it
// exits, when it is stopped, and when we die in any way.
//
// On Linux each process runs under a supervisor: this program, executed again, as a subreaper. The guarantee stops
// at processes that change user, work handed to an outside daemon, and a SIGKILL of both us and the supervisor.
// On macOS the supervisor ends the process group and the descendants it has seen, so a quick double fork into a
// new session escapes. On Windows the tree is a job object.
//
// The supervisor takes over in this package's init. Go initializes a package as soon as its imports are ready, so
// every import added here can delay each start by other packages' init work.
package proc

import (
	"io"
	"os"
	"time"
)

// Process is a started process and its tree. Its methods may be called concurrently. Call Close when done with it.
type Process struct {
	// Stdin feeds the process. A blocked Write fails once Stdin is closed or the tree is gone.
	Stdin io.WriteCloser
	// Stdout reaches EOF, at the latest, once the tree is gone and its output has been read. One goroutine at a
	// time may read it. After Close, reads fail with fs.ErrClosed.
	Stdout io.Reader

	tree   *tree
	pipes  *pipes
	stderr tail
	exit   Exit
	done   chan struct{}
}

// Start starts a contained process. If the program cannot be executed, the error is an *fs.PathError around the
// system's reason; its Op is "chdir" when Dir is at fault.
func Start(spec Spec) (*Process, error) {
	if err := spec.validate(); err != nil {
		return nil, err
	}
	spec.Env = uniqueEnv(spec.Env)

	pipes, err := openPipes(spec.MergeStderr)
	if err != nil {
		return nil, spec.startError(err)
	}
	tree, err := startTree(spec, pipes.child)
	closeFiles(pipes.child[:]...)
	if err != nil {
		pipes.close()
		return nil, spec.startError(err)
	}
	p := &Process{
		Stdin:  input{pipes.stdin},
		Stdout: &output{pipe: pipes.stdout},
		tree:   tree,
		pipes:  pipes,
		done:   make(chan struct{}),
	}
	go p.watch(spec.MemoryMiB)
	return p, nil
}

func (p *Process) watch(memoryMiB int) {
	stderrRead := make(chan struct{})
	go func() {
		defer close(stderrRead)
		if p.pipes.stderr != nil {
			p.stderr.fill(&output{pipe: p.pipes.stderr})
		}
	}()
	p.exit = p.tree.waitWithin(memoryMiB)
	closeFiles(p.pipes.stdin)
	finishOutput(p.pipes.stdout, p.pipes.stderr)
	<-stderrRead
	close(p.done)
}

// Done is closed once the process has exited and its whole tree is gone.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exit waits for Done and says how the process ended.
func (p *Process) Exit() Exit {
	<-p.done
	return p.exit
}

// Stop sends SIGTERM to the process's group, waits at most grace for the process to exit, kills the tree, and
// returns when it is gone. A grace of zero kills at once. Windows has no SIGTERM, so there Stop only waits and kills.
func (p *Process) Stop(grace time.Duration) {
	if grace > 0 {
		p.tree.terminate()
		select {
		case <-p.done:
		case <-time.After(grace):
		}
	}
	p.tree.kill()
	<-p.done
}

// Close kills the tree and releases every descriptor and goroutine. Unread output is lost.
func (p *Process) Close() {
	p.Stop(0)
	p.pipes.close()
}

// Stderr returns the last 8 KiB of standard error so far, as valid UTF-8. It is complete once Done is closed.
func (p *Process) Stderr() string { return p.stderr.String() }

// closeFiles accepts files that are nil or closed already. None of them has anything to flush.
func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
