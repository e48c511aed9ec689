package box

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"modernc.org/quickjs"
)

//go:embed prelude.js
var prelude string

const (
	// maxFrames costs about 5 MiB outside the memory limit.
	maxFrames = 1000
	// ownLines come before the script, so that a line in a stack tells its frames from the prelude's.
	ownLines = 1000
	// bridge is the global through which the prelude reaches us, until it hides that.
	bridge = "__coagent8"
)

// Taking over here lets any program that links the engine be a box, a test's too.
func init() {
	if len(os.Args) == 2 && os.Args[1] == Argument {
		if err := serve(os.Stdin, os.Stdout); err != nil && !errors.Is(err, io.EOF) {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

type box struct {
	vm     *quickjs.VM
	out    *json.Encoder
	limits Limits
	// left is JavaScript's remaining time.
	left time.Duration
	// last is the message that ends the script, once there is one.
	last *Message
}

func serve(in io.Reader, out io.Writer) error {
	orders := json.NewDecoder(in)
	var start Start
	if err := orders.Decode(&start); err != nil {
		return err
	}
	vm, err := quickjs.NewVM()
	if err != nil {
		return err
	}
	vm.SetMemoryLimit(uintptr(start.Limits.MemoryBytes))
	vm.SetMaxStackSize(maxFrames)
	b := &box{vm: vm, out: json.NewEncoder(out), limits: start.Limits, left: start.Limits.Time()}
	// The script keeps its own first line. It can close this wrapper, so all is hardened before it runs.
	wrapped := strings.Repeat("\n", ownLines) + `(async function(){"use strict";` + start.Source + "\n})"
	if _, err := vm.Compile(wrapped, quickjs.EvalGlobal); err != nil {
		fault := faultOf(err)
		if fault.Kind == Exception {
			fault.Kind, fault.Line = Syntax, min(fault.Line, strings.Count(strings.TrimRight(start.Source, "\n"), "\n")+1)
		}
		return b.out.Encode(fault)
	}
	if start.DryRun {
		return b.out.Encode(Message{Type: Done})
	}
	start.Source = ""
	driver, err := b.harden(start)
	if err == nil {
		err = b.out.Encode(Message{Type: Ready})
	}
	if err != nil {
		return err
	}
	b.run(func() error {
		script, err := vm.EvalValue(wrapped, quickjs.EvalGlobal)
		if err == nil {
			_, err = driver.Call(quickjs.UndefinedValue, script)
		}
		return err
	})
	for b.last == nil {
		var settle Settle
		if err := errors.Join(b.out.Encode(Message{Type: Idle}), orders.Decode(&settle)); err != nil {
			return err
		}
		b.run(func() error {
			_, err := driver.Call(quickjs.UndefinedValue, settle.ID, string(settle.Result))
			return err
		})
	}
	return b.out.Encode(b.last)
}

// harden runs the prelude, and returns its one function, which no script can reach.
func (b *box) harden(start Start) (quickjs.Value, error) {
	settings, err := json.Marshal(start)
	if err == nil {
		err = b.vm.RegisterHostFunc(bridge, func(args []any) (any, error) {
			if len(args) == 0 {
				return string(settings), nil
			}
			return nil, b.receive(fmt.Sprint(args[0]))
		})
	}
	if err != nil {
		return quickjs.Value{}, err
	}
	return b.vm.EvalValue(prelude, quickjs.EvalGlobal)
}

// receive takes a message of the prelude's, whose line is still a stack.
func (b *box) receive(encoded string) error {
	var sent struct {
		Message
		Stack string `json:"stack"`
	}
	if err := json.Unmarshal([]byte(encoded), &sent); err != nil || b.last != nil {
		return err
	}
	message := sent.Message
	message.Line = lineIn(sent.Stack)
	switch message.Type {
	case Fault:
		message = explain(message, sent.Stack)
	case Done:
		if len(message.Text) > b.limits.ResultBytes {
			message = Message{Type: Fault, Kind: Result, Text: fmt.Sprintf("The result has %d bytes, and the limit is %d. %s", len(message.Text), b.limits.ResultBytes, returnLess)}
		}
	default:
		return b.out.Encode(message)
	}
	// JavaScript may never yield again. The parent ends us once it has this.
	b.last = &message
	return b.out.Encode(message)
}

// run enters JavaScript, and drains its jobs.
func (b *box) run(enter func() error) {
	var late atomic.Bool
	ended := make(chan struct{})
	defer close(ended)
	began := time.Now()
	defer time.AfterFunc(b.left, func() {
		// One interrupt can be lost, or swallowed by a catch.
		for late.Store(true); ; {
			b.vm.Interrupt()
			select {
			case <-ended:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}).Stop()
	err := enter()
	for jobs := 1; jobs > 0 && b.last == nil && !late.Load() && err == nil; {
		// The engine's own bound on jobs in a row is no fault: the rest stay queued, and our bound is time.
		if jobs, err = b.vm.ExecutePendingJobs(); err != nil && strings.HasPrefix(err.Error(), "quickjs: aborted draining") {
			err = nil
		}
	}
	// In an async function an interrupt is a rejection. Its handler, which tells the line, is the third job,
	// and each further interrupt ends a drain after any job.
	for drains := 0; late.Load() && b.last == nil && drains < 3; drains++ {
		_, _ = b.vm.ExecutePendingJobs()
	}
	if !late.Load() && b.last == nil && err == nil {
		// In a full heap even the rejection is lost, and the script would seem to wait.
		_, err = b.vm.Eval("new ArrayBuffer(65536).byteLength", quickjs.EvalGlobal)
	}
	b.left -= time.Since(began)
	if b.last == nil && err != nil {
		b.last = new(faultOf(err))
	}
	if late.Load() && (b.last == nil || b.last.Kind != Time) {
		b.last = new(explain(Message{Type: Fault, Kind: Exception, Text: interrupted}, ""))
	}
}

const (
	interrupted = "InternalError: interrupted"
	returnLess  = "Return less, such as handles in place of whole results."
)

func faultOf(err error) Message {
	thrown, ok := errors.AsType[*quickjs.Error](err)
	if !ok {
		return explain(Message{Type: Fault, Kind: Exception, Text: err.Error()}, "")
	}
	// In a full heap, null cannot even be read as text.
	words := cmp.Or(strings.TrimPrefix(thrown.Name+": "+thrown.Message, ": "), "null")
	fault := Message{Type: Fault, Kind: Exception, Text: words, Line: lineIn(thrown.Stack)}
	if thrown.LineNumber > ownLines {
		fault.Line = thrown.LineNumber - ownLines
	}
	return explain(fault, thrown.Stack)
}

// explain gives the engine's own errors their kinds.
func explain(fault Message, stack string) Message {
	switch top, _, _ := strings.Cut(stack, "<eval>"); {
	case fault.Text == interrupted && strings.Contains(top, "exec (native)"):
		fault.Kind, fault.Text = Time, "A regular expression used up the script's time. Simplify it: nested repetition can take for ever."
	case fault.Text == interrupted:
		fault.Kind, fault.Text = Time, "The script used up its own time, which leaves out that of its calls. Look for a loop that never ends."
		if fault.Line > 0 {
			// Stopped at the jump to a loop's start, the engine names the expression before that.
			fault.Text += " It holds that line, or starts after it."
		}
	// With no memory left for an error, the engine throws null.
	case fault.Text == "null" || strings.HasPrefix(fault.Text, "InternalError: out of memory") || fault.Text == "InternalError: string too long":
		fault.Kind, fault.Text = Memory, "The script ran out of memory, or threw null. Keep less, or look for a loop that never ends."
	case fault.Kind == Result && strings.HasSuffix(fault.Text, "InternalError: out of memory"):
		fault.Text = "The result is far too large. " + returnLess
	// The engine's parsers throw the second.
	case strings.HasSuffix(fault.Text, "InternalError: stack overflow") || strings.HasSuffix(fault.Text, "SyntaxError: stack overflow"):
		fault.Kind, fault.Text = Recursion, "The script's calls or data are nested too deeply. Look for a recursion that never ends."
	}
	return fault
}

// lineIn finds the innermost of the script's own frames.
func lineIn(stack string) int {
	if stack == "" {
		return 0
	}
	for _, match := range regexp.MustCompile(`<eval>:(\d+)`).FindAllStringSubmatch(stack, -1) {
		if line, _ := strconv.Atoi(match[1]); line > ownLines {
			return line - ownLines
		}
	}
	return 0
}
