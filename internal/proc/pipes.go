package proc

import (
	"errors"
	"io"
	"os"
	"time"
)

// pipes holds both ends of a process's standard streams. Our ends support deadlines on every system.
type pipes struct {
	stdin, stdout *os.File
	stderr        *os.File // nil when merged into stdout
	child         [3]*os.File
}

func openPipes(mergeStderr bool) (*pipes, error) {
	var p pipes
	var err error
	p.stdin, p.child[0], err = pipeToChild()
	if err == nil {
		p.stdout, p.child[1], err = pipeFromChild()
		p.child[2] = p.child[1]
	}
	if err == nil && !mergeStderr {
		p.stderr, p.child[2], err = pipeFromChild()
	}
	if err != nil {
		closeFiles(p.child[:]...)
		p.close()
		return nil, err
	}
	return &p, nil
}

func (p *pipes) close() { closeFiles(p.stdin, p.stdout, p.stderr) }

// input is our end of standard input.
type input struct{ pipe *os.File }

func (in input) Write(data []byte) (int, error) { return in.pipe.Write(data) }

// Close never fails, so that a caller need not care whether the tree's end closed the pipe first.
func (in input) Close() error {
	closeFiles(in.pipe)
	return nil
}

// output reads a pipe until finishOutput is called on it, and then only what the pipe already holds. Waiting for a
// real EOF would hang on a writer outside the tree.
type output struct {
	pipe *os.File
	rest io.Reader
}

// finishOutput accepts nil files. It tells the reader through an expired deadline, which also wakes a blocked Read.
func finishOutput(files ...*os.File) {
	for _, file := range files {
		_ = file.SetReadDeadline(time.Unix(1, 0))
	}
}

func (out *output) Read(data []byte) (int, error) {
	if out.rest == nil {
		n, err := out.pipe.Read(data)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		if n > 0 {
			return n, nil
		}
		if out.rest, err = remainder(out.pipe); err != nil {
			return 0, err
		}
	}
	return out.rest.Read(data)
}

func remainder(pipe *os.File) (io.Reader, error) {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return nil, os.ErrClosed
	}
	var size int
	var sizeErr error
	if conn.Control(func(fd uintptr) { size, sizeErr = unreadBytes(fd) }) != nil || pipe.SetReadDeadline(time.Time{}) != nil {
		return nil, os.ErrClosed
	}
	if sizeErr != nil {
		return nil, sizeErr
	}
	return io.LimitReader(pipe, int64(size)), nil
}
