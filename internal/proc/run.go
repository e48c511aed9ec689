package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"
)

const (
	defaultMaxStdout = 16 << 20
	// briefGrace lets a program such as Git remove its lock files when nobody is waiting for its result.
	briefGrace = 200 * time.Millisecond
)

// ErrOutputLimit means that a process wrote more than RunOptions.MaxStdout and was killed.
var ErrOutputLimit = errors.New("the process wrote more output than allowed")

// RunOptions connects the streams of a process started by Run.
type RunOptions struct {
	// Stdin is the input; nil means none. Run waits for a Read in progress, unless its context ends.
	Stdin io.Reader
	// Stdout, if set, receives the output as it arrives, and Output.Stdout stays empty.
	Stdout io.Writer
	// MaxStdout bounds the output, streamed or not. Zero means 16 MiB and a negative number means no bound.
	MaxStdout int
}

// Output is what a finished process left.
type Output struct {
	Stdout []byte
	// Stderr is the last 8 KiB of standard error.
	Stderr string
	Exit   Exit
}

// Run starts a process and waits until its tree is gone. A non-zero exit is not an error. When ctx ends, the process
// gets a brief grace, and the error is context.Cause(ctx). A failure of options' reader or writer kills the tree and
// is returned. Along with any error after the start, Output holds what had arrived.
func Run(ctx context.Context, spec Spec, options RunOptions) (Output, error) {
	if ctx.Err() != nil {
		return Output{}, context.Cause(ctx)
	}
	p, err := Start(spec)
	if err != nil {
		return Output{}, err
	}
	defer p.Close()
	stopWatching := context.AfterFunc(ctx, func() { p.Stop(briefGrace) })
	defer stopWatching()

	fed := make(chan error, 1)
	go func() { fed <- feed(p, options.Stdin) }()

	var collected bytes.Buffer
	destination := options.Stdout
	if destination == nil {
		destination = &collected
	}
	if err = copyBounded(destination, p.Stdout, options.MaxStdout); err != nil {
		p.Stop(0)
	}
	<-p.Done()
	select {
	case feedErr := <-fed:
		if err == nil {
			err = feedErr
		}
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return Output{Stdout: collected.Bytes(), Stderr: p.Stderr(), Exit: p.Exit()}, err
}

// feed copies source to the process and closes its input. A process is free to stop reading, so only an error from
// source counts.
func feed(p *Process, source io.Reader) error {
	defer p.Stdin.Close()
	if source == nil {
		return nil
	}
	chunk := make([]byte, 32<<10)
	for {
		n, err := source.Read(chunk)
		if n > 0 {
			if _, writeErr := p.Stdin.Write(chunk[:n]); writeErr != nil {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			p.Stop(0) // before the pipe closes, or the process would take cut input for the whole
			return err
		}
	}
}

func copyBounded(destination io.Writer, source io.Reader, limit int) error {
	if limit < 0 {
		_, err := io.Copy(destination, source)
		return err
	}
	if limit == 0 {
		limit = defaultMaxStdout
	}
	if _, err := io.Copy(destination, io.LimitReader(source, int64(limit))); err != nil {
		return err
	}
	_, err := io.ReadFull(source, make([]byte, 1))
	switch {
	case err == nil:
		return ErrOutputLimit
	case errors.Is(err, io.EOF):
		return nil
	default:
		return err
	}
}
