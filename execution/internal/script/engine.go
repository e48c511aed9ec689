package script

import (
	"bufio"
	"context"
	"encoding/json"
	"time"

	"coagent8/execution/internal/script/box"
	"coagent8/internal/contract"
	"coagent8/internal/proc"
	"coagent8/internal/text"
)

const (
	// maxMessage has room for the largest arguments, escaped.
	maxMessage = 32 << 20
	// maxProcessMiB catches what the engine does not count against its own limit.
	maxProcessMiB = 512
	// interruptPatience is how long a box gets to stop a script itself, and so to name its line.
	interruptPatience = 3 * time.Second
	// startPatience is for a busy machine. It is not the script's time.
	startPatience = time.Minute
)

// host is what a script's messages lead to.
type host interface {
	// call does the work of a call, and gives its --json object. Many run at once.
	call(ctx context.Context, message box.Message) json.RawMessage
	print(message box.Message)
}

// execute runs a script in a box, and returns its Done or Fault. It does not wait for calls
// that are still open. The error is for a box that could not run, or a context that has ended.
func execute(ctx context.Context, start box.Start, hold string, h host, spawn func(func())) (box.Message, error) {
	self, err := proc.Self()
	var process *proc.Process
	if err == nil {
		process, err = proc.Start(proc.Spec{Path: self, Args: []string{box.Argument}, Hold: hold, MemoryMiB: maxProcessMiB})
	}
	if err != nil {
		return box.Message{}, contract.Errorf(contract.ProcessError, "The script's process could not be started: %v.", err)
	}
	defer process.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(ctx, process.Close)() // A write may be blocked.
	messages, settled := read(ctx, process), make(chan box.Settle)
	orders := json.NewEncoder(process.Stdin)
	_ = orders.Encode(start) // If the box has gone, its output ends too.

	left, began := start.Limits.Time()+interruptPatience, time.Now()
	watchdog := time.NewTimer(startPatience)
	defer watchdog.Stop()
	// accepting is nil while JavaScript runs.
	var accepting chan box.Settle
	made, open := 0, 0
	for {
		select {
		case <-ctx.Done():
			return box.Message{}, context.Cause(ctx)
		case <-watchdog.C:
			return fault(box.Time, "A built-in function used up the script's time, and could not be interrupted. Give it less to work on."), nil
		case settle := <-accepting:
			accepting, began, open = nil, time.Now(), open-1
			watchdog.Reset(left)
			_ = orders.Encode(settle)
		case message, alive := <-messages:
			switch {
			case !alive && ctx.Err() != nil:
				return box.Message{}, context.Cause(ctx)
			case !alive:
				process.Close()
				if process.Exit().PeakMiB > 0 {
					return fault(box.Memory, "The script's process took too much memory. Keep less, or work on smaller texts."), nil
				}
				return fault(box.Exception, "The script's process ended unexpectedly ("+text.Clip(process.Exit().String(), 100)+")."), nil
			case message.Type == box.Done || message.Type == box.Fault:
				return message, nil
			case message.Type == box.Ready:
				began = time.Now()
				watchdog.Reset(left)
			case message.Type == box.Idle && open == 0:
				return fault(box.Stuck, "The script waits for a promise that nothing can settle: no call is open."), nil
			case message.Type == box.Idle:
				watchdog.Stop()
				accepting, left = settled, left-time.Since(began)
			case message.Type != box.Call:
				h.print(message)
			case made == start.Limits.Calls:
				return fault(box.Calls, "The script made too many calls."), nil
			default:
				made, open = made+1, open+1
				spawn(func() {
					settle := box.Settle{ID: message.ID, Result: h.call(ctx, message)}
					select {
					case settled <- settle:
					case <-ctx.Done():
					}
				})
			}
		}
	}
}

func fault(kind, words string) box.Message {
	return box.Message{Type: box.Fault, Kind: kind, Text: words}
}

// read closes its channel at the end of the output, or at a line that is no message.
func read(ctx context.Context, process *proc.Process) <-chan box.Message {
	messages := make(chan box.Message)
	go func() {
		defer close(messages)
		lines := bufio.NewScanner(process.Stdout)
		for lines.Buffer(nil, maxMessage); lines.Scan(); {
			var message box.Message
			if json.Unmarshal(lines.Bytes(), &message) != nil {
				return
			}
			select {
			case messages <- message:
			case <-ctx.Done():
				return
			}
		}
	}()
	return messages
}
