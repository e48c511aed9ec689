// Package wire is what the adapters share: a contained CLI that speaks one
// JSON object per line, its teardown, and the answer that it streams.
package wire

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/internal/debuglog"
	"coagent8/internal/proc"
	"coagent8/security"
)

const (
	// exitLag is how long an exit may trail the end of the output.
	exitLag = time.Second
	// exitWait is how long a CLI that has answered gets to save its
	// conversation and leave by itself.
	exitWait = time.Second
	// stderrExcerpt bounds what an error message quotes, and stderrLogged what the
	// debug log keeps, in bytes.
	stderrExcerpt = 1000
	stderrLogged  = 3500
)

// Options says how to start a CLI.
type Options struct {
	// Args follow the CLI's own.
	Args []string
	// Dir and Hold are passed to proc.Spec.
	Dir, Hold string
	// Title names the CLI in errors.
	Title string
	// Private are those of Args that the user wrote, for debuglog.Command.
	Private []string
}

// Conn is a running CLI. Its owner must call Finish or Abort; only the first
// such call does anything. Send and CloseInput may be called from any
// goroutine, the other methods from one at a time.
type Conn struct {
	title   string
	process *proc.Process
	input   *outbox
	output  *lineReader
	lines   chan Line
	// unwanted is closed once nobody will call Next again.
	unwanted chan struct{}
	ending   sync.Once
	traffic  *debuglog.Traffic
	// bug is a panic of the reader's. It is set before lines is closed.
	bug error
	// overMemory is the CLI's OverMemory.
	overMemory func(peakMiB int)
}

// Start starts the CLI in a contained process. The context only brings the debug log.
func Start(ctx context.Context, cli backends.CLI, options Options) (*Conn, error) {
	args := slices.Concat(cli.Args, options.Args)
	traffic := debuglog.Start(ctx, debuglog.Command{Path: cli.Path, Dir: options.Dir, Args: args, Env: cli.Env, Private: options.Private})
	process, err := proc.Start(proc.Spec{
		Path:      cli.Path,
		Args:      args,
		Dir:       options.Dir,
		Env:       cli.Env,
		Hold:      options.Hold,
		MemoryMiB: cli.MemoryMiB,
	})
	if err != nil {
		return nil, contract.Errorf(contract.ProcessError,
			"%s could not be started: %v. Check that it runs in a terminal.", options.Title, err)
	}
	c := &Conn{
		title:      options.Title,
		process:    process,
		input:      newOutbox(),
		output:     newLineReader(process.Stdout, maxLine),
		lines:      make(chan Line),
		unwanted:   make(chan struct{}),
		traffic:    traffic,
		overMemory: cli.OverMemory,
	}
	c.input.traffic, c.output.traffic = traffic, traffic
	// Both goroutines end when the process's pipes close.
	go c.input.deliver(process.Stdin)
	go c.read()
	return c, nil
}

// read keeps draining after the last Next, so that a full pipe never stops the
// CLI from leaving.
func (c *Conn) read() {
	defer close(c.lines)
	defer contract.Recover(&c.bug)
	for {
		line, err := c.output.next()
		if err != nil {
			return
		}
		select {
		case c.lines <- line:
		case <-c.unwanted:
		}
	}
}

// Send queues v as one line of JSON, and never waits for the CLI to read it.
// It fails only if v cannot be encoded: a CLI that has gone shows in Next.
func (c *Conn) Send(v any) error { return c.input.add(v) }

// CloseInput closes the CLI's stdin after what is queued.
func (c *Conn) CloseInput() { c.input.close() }

// Next returns the next line that is a JSON object. The error is io.EOF at the
// end of the output, or context.Cause(ctx).
func (c *Conn) Next(ctx context.Context) (Line, error) {
	if ctx.Err() == nil {
		select {
		case line, open := <-c.lines:
			if !open {
				return Line{}, cmp.Or(c.bug, io.EOF)
			}
			return line, nil
		case <-ctx.Done():
		}
	}
	return Line{}, context.Cause(ctx)
}

// Finish ends a CLI that has said all that we need: it closes stdin, waits
// briefly for the exit, then stops the tree, all within grace.
func (c *Conn) Finish(grace time.Duration) {
	c.ending.Do(func() { c.end(time.Now().Add(grace), min(exitWait, grace/2)) })
}

// Abort ends a CLI in the middle of its work, within grace. interrupt, which
// may be nil, is the CLI's own way to stop: it may call Send and Next, and must
// return when its context ends. SIGTERM and the kill follow.
func (c *Conn) Abort(grace time.Duration, interrupt func(ctx context.Context)) {
	c.ending.Do(func() {
		deadline := time.Now().Add(grace)
		if interrupt == nil {
			c.end(deadline, 0)
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), grace/3)
		defer cancel()
		interrupt(ctx)
		var patience time.Duration
		if ctx.Err() == nil {
			// It still listens, so it may leave in good order.
			patience = min(exitWait, grace/6)
		}
		c.end(deadline, patience)
	})
}

func (c *Conn) end(deadline time.Time, patience time.Duration) {
	close(c.unwanted)
	c.CloseInput()
	if !c.exitsWithin(patience) {
		// The rest of the time is for the kill.
		c.process.Stop(max(time.Until(deadline)/2, 0))
	}
	c.process.Close()
	if peak := c.Exit().PeakMiB; peak > 0 && c.overMemory != nil {
		c.overMemory(peak)
	}
	if c.traffic != nil {
		c.traffic.Ended(c.Exit().String(), lastLines(security.Clean(c.Stderr()), stderrLogged))
	}
}

func (c *Conn) exitsWithin(wait time.Duration) bool {
	select {
	case <-c.process.Done():
		return true
	case <-time.After(wait):
		return false
	}
}

// Died describes an output that ended without a result, with the exit status
// and the end of stderr. Call it when Next has returned io.EOF.
func (c *Conn) Died() *contract.Error {
	code, how := contract.ProtocolError, "closed its output"
	if c.exitsWithin(exitLag) {
		switch exit := c.Exit(); {
		case exit.Signal != "":
			code, how = contract.ProcessError, "was ended by a signal ("+exit.Signal+")"
		case exit.Code != 0:
			code, how = contract.ProcessError, "exited with status "+strconv.Itoa(exit.Code)
		default:
			how = "exited with status 0"
		}
	}
	failure := contract.Errorf(code,
		"%s %s before it gave a result. Try again; if it happens again, check that it works in a terminal.", c.title, how)
	if said := lastLines(c.Stderr(), stderrExcerpt); said != "" {
		failure.Message += " Its last output was:\n" + said
	}
	return failure
}

// Stray returns the first line of the output that was no JSON object, or "".
func (c *Conn) Stray() string {
	if line := c.output.stray.Load(); line != nil {
		return *line
	}
	return ""
}

// Stderr returns the end of what the CLI has written to stderr.
func (c *Conn) Stderr() string { return c.process.Stderr() }

// Exit returns how the CLI ended. Call it after Finish or Abort.
func (c *Conn) Exit() proc.Exit { return c.process.Exit() }

// lastLines returns at most limit bytes from the end of text. It cuts only at
// white space, because the tail of a secret would escape redaction.
func lastLines(text string, limit int) string {
	text = strings.TrimSpace(text)
	if len(text) > limit {
		text = text[len(text)-limit:]
		if _, rest, ok := strings.Cut(text, "\n"); ok {
			text = rest
		} else {
			_, text, _ = strings.Cut(text, " ")
		}
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
