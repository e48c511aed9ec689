package proc_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"coagent8/internal/proc"
)

var errTest = errors.New("the test's own error")

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestRunCarriesLargeStreams(t *testing.T) {
	t.Parallel()
	data := bytes.Repeat([]byte("0123456789"), 200_000)
	if got := run(t, role("cat"), proc.RunOptions{Stdin: bytes.NewReader(data)}).Stdout; !bytes.Equal(got, data) {
		t.Errorf("collected %d bytes of %d", len(got), len(data))
	}
	var streamed bytes.Buffer
	output := run(t, role("cat"), proc.RunOptions{Stdin: bytes.NewReader(data), Stdout: &streamed, MaxStdout: -1})
	if !bytes.Equal(streamed.Bytes(), data) || len(output.Stdout) != 0 {
		t.Errorf("streamed %d bytes of %d, and collected %d", streamed.Len(), len(data), len(output.Stdout))
	}
}

func TestRunAcceptsFailureAndUnreadInput(t *testing.T) {
	t.Parallel()
	output := run(t, role("exit", "9"), proc.RunOptions{Stdin: bytes.NewReader(make([]byte, 4<<20))})
	if output.Exit.Code != 9 || string(output.Stdout) != "out" || output.Stderr != "err" {
		t.Errorf("got %+v", output)
	}
}

func TestRunBoundsOutput(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		spec        proc.Spec
		limit, size int
		want        error
	}{
		"at the limit":  {role("exit", "0"), 3, 3, nil},
		"one byte over": {role("exit", "0"), 2, 2, proc.ErrOutputLimit},
		"endless":       {role("flood"), 0, 16 << 20, proc.ErrOutputLimit},
	} {
		output, err := proc.Run(t.Context(), test.spec, proc.RunOptions{MaxStdout: test.limit})
		if !errors.Is(err, test.want) || len(output.Stdout) != test.size {
			t.Errorf("%s: got %d bytes and %v, want %d and %v", name, len(output.Stdout), err, test.size, test.want)
		}
	}
}

func TestRunEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	stalled, _ := io.Pipe()
	defer stalled.Close()
	var stdout bytes.Buffer
	_, err := proc.Run(ctx, role("family"), proc.RunOptions{Stdin: stalled, Stdout: writerFunc(func(data []byte) (int, error) {
		cancel(errTest)
		return stdout.Write(data)
	})})
	if !errors.Is(err, errTest) {
		t.Errorf("got %v, want the context's cause", err)
	}
	wantAlive(t, false, awaitPIDs(t, &stdout)[1:]...)

	if _, err := proc.Run(ctx, proc.Spec{}, proc.RunOptions{}); !errors.Is(err, errTest) {
		t.Errorf("with an ended context got %v, want its cause and no attempt to start", err)
	}
}

func TestRunReportsBrokenStreams(t *testing.T) {
	t.Parallel()
	cut := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errTest))
	if output, err := proc.Run(t.Context(), role("cat"), proc.RunOptions{Stdin: cut}); !errors.Is(err, errTest) || output.Exit.Code != -1 {
		t.Errorf("with broken input got %v and %v", err, output.Exit)
	}
	full := writerFunc(func([]byte) (int, error) { return 0, errTest })
	if _, err := proc.Run(t.Context(), role("flood"), proc.RunOptions{Stdout: full}); !errors.Is(err, errTest) {
		t.Errorf("with broken output got %v", err)
	}
}
