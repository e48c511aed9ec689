package checks

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"coagent8/internal/contract"
	"coagent8/internal/proc"
	"coagent8/security"
)

const workspaceVariable = "COAGENT8_WORKSPACE"

// launch is a command line, its folder, and the files that it may not read.
type launch struct {
	command, folder string
	unreadable      []string
}

// execute runs one command line until its whole tree is gone.
func execute(ctx context.Context, options Options, what launch) Result {
	command := what.command
	spec := proc.Shell(command)
	spec.Dir, spec.Hold, spec.MergeStderr = filepath.Join(options.Dir, what.folder), options.Hold, true
	if _, err := os.Stat(spec.Dir); what.folder != "" && (err != nil || !within(resolve(spec.Dir), resolve(options.Dir))) {
		return notRun(command, "Its folder is not among the files under test.")
	}
	spec.Env = security.ChildEnv(options.Env, security.ChildOptions{Pass: options.PassEnv}).With(workspaceVariable, options.Workspace)
	spec.Writable, spec.Unreadable = options.limits.writable, what.unreadable
	spec.MemoryMiB = options.MemoryMiB
	began := time.Now()
	process, err := proc.Start(spec)
	if err != nil {
		return notRun(command, "It could not be started: "+err.Error())
	}
	defer process.Close()
	_ = process.Stdin.Close() // Nothing was written, so nothing can be lost.

	var output tail
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(&output, process.Stdout) // The exit decides, however much was read.
	}()
	exited := await(ctx, process, options.Grace)
	<-drained

	result := Result{Command: security.Clean(command), Status: Fail, DurationMS: time.Since(began).Milliseconds()}
	ending := output.end()
	result.Marked = output.marker.lines()
	switch exit := process.Exit(); {
	case !exited:
		// A command may well answer SIGTERM with status 0.
		result.Status, result.Note = interruption(ctx)
	case exit.PeakMiB > 0:
		result.Note = string(contract.ResourceLimit) + ": it " + contract.OverMemory(options.MemoryMiB, exit.PeakMiB)
	case exit.Signal != "":
		result.Note = exit.String()
	case exit.Code != 0:
		result.ExitCode = &exit.Code
	default:
		result.Status, result.ExitCode = Pass, &exit.Code
		return result
	}
	result.Output = ending
	return result
}

// await reports whether the process ended by itself.
func await(ctx context.Context, process *proc.Process, grace time.Duration) bool {
	select {
	case <-process.Done():
	case <-ctx.Done():
	}
	select {
	case <-process.Done():
		return true
	default:
		// The rest of the grace is for the kill.
		process.Stop(grace * 3 / 4)
		return false
	}
}
