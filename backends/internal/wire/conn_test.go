package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/security"
)

type note struct {
	Text string `json:"text"`
}

// TestMain lets the test binary play the CLI.
func TestMain(m *testing.M) {
	switch os.Getenv("WIRE_ROLE") {
	case "":
		goleak.VerifyTestMain(m)
	case "echo":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	case "farewell":
		_, _ = io.Copy(io.Discard, os.Stdin)
		fmt.Print(strings.Repeat("{}\n", 100_000))
	case "deaf":
		signal.Ignore(syscall.SIGTERM)
		fmt.Println("{}")
		time.Sleep(time.Hour)
	case "crash":
		fmt.Fprintln(os.Stderr, strings.Repeat("noise\n", 5000)+"out of cheese")
		os.Exit(3)
	}
}

func start(t *testing.T, role string) *Conn {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	env := security.Env{"WIRE_ROLE=" + role, "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + t.TempDir()}
	conn, err := Start(t.Context(), backends.CLI{Path: self, Env: env}, Options{Title: "Example"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Abort(0, nil) })
	return conn
}

func send(t *testing.T, conn *Conn, text string) {
	t.Helper()
	if err := conn.Send(note{text}); err != nil {
		t.Fatal(err)
	}
}

func TestQueuedLinesArriveInOrderBeforeInputCloses(t *testing.T) {
	t.Parallel()
	conn := start(t, "echo")
	texts := []string{strings.Repeat("<é>\n", 300_000), "second", "third"}
	for _, text := range texts {
		send(t, conn, text)
	}
	conn.CloseInput()
	for i, text := range texts {
		if line, err := conn.Next(t.Context()); err != nil || line.Peek("text") != text {
			t.Fatalf("line %d came back changed: %v", i, err)
		}
	}
	if _, err := conn.Next(t.Context()); !errors.Is(err, io.EOF) {
		t.Errorf("after the last line: %v", err)
	}
}

func TestFinishLetsATalkativeCLILeaveByItself(t *testing.T) {
	t.Parallel()
	conn := start(t, "farewell")
	conn.Finish(time.Minute)
	if exit := conn.Exit(); exit.Code != 0 {
		t.Errorf("ended with %v", exit)
	}
}

func TestACLIThatReadsNothingIsStillEnded(t *testing.T) {
	t.Parallel()
	conn := start(t, "deaf")
	send(t, conn, strings.Repeat("x", 1<<20))
	if _, err := conn.Next(t.Context()); err != nil {
		t.Fatal(err)
	}
	cause := errors.New("budget spent")
	ctx, cancel := context.WithCancelCause(t.Context())
	go cancel(cause)
	if _, err := conn.Next(ctx); !errors.Is(err, cause) {
		t.Errorf("Next gave %v, want the context's cause", err)
	}
	var waited error
	conn.Abort(100*time.Millisecond, func(ctx context.Context) { _, waited = conn.Next(ctx) })
	if !errors.Is(waited, context.DeadlineExceeded) || conn.Exit().Signal == "" {
		t.Errorf("the interrupt ended with %v and the CLI with %v", waited, conn.Exit())
	}
}

func TestInterruptCanTalkToTheCLI(t *testing.T) {
	t.Parallel()
	conn := start(t, "echo")
	var reply Line
	conn.Abort(time.Minute, func(ctx context.Context) {
		send(t, conn, "stop")
		reply, _ = conn.Next(ctx)
	})
	if reply.Peek("text") != "stop" {
		t.Errorf("the interrupt read %q", reply.Data)
	}
}

func TestDiedSaysHowAndWhy(t *testing.T) {
	t.Parallel()
	for role, want := range map[string]struct {
		code        contract.Code
		status, end string
	}{
		"crash":  {contract.ProcessError, "Example exited with status 3", "noise\nout of cheese"},
		"silent": {contract.ProtocolError, "Example exited with status 0", "in a terminal."},
	} {
		conn := start(t, role)
		if _, err := conn.Next(t.Context()); !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
		got := conn.Died()
		if got.Code != want.code || !strings.HasPrefix(got.Message, want.status) ||
			!strings.HasSuffix(got.Message, want.end) || len(got.Message) > 2*stderrExcerpt {
			t.Errorf("%s: %v", role, got)
		}
	}
}

func TestStartNamesTheCLIThatFailed(t *testing.T) {
	t.Parallel()
	_, err := Start(t.Context(), backends.CLI{Path: filepath.Join(t.TempDir(), "missing")}, Options{Title: "Example"})
	if !contract.HasCode(err, contract.ProcessError) || !strings.Contains(err.Error(), "Example could not be started") {
		t.Error(err)
	}
}
