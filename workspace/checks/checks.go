// Package checks runs a repository's own commands, such as its tests, and
// reports how each ended. Whether a command may run is the caller's decision.
package checks

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"coagent8/internal/contract"
	"coagent8/internal/proc"
	"coagent8/internal/text"
	"coagent8/security"
)

// Status is how a check ended.
type Status string

// The statuses. NotRun says nothing of the code under test.
const (
	Pass   Status = "PASS"
	Fail   Status = "FAIL"
	NotRun Status = "NOT_RUN"
)

const (
	notePrepare    = "prepare"
	noteUnprepared = "prepare did not pass"
	noteTimedOut   = "timed out"
	noteCancelled  = "cancelled"
	notePrivate    = `It ran in a private checkout, which lacks ignored files such as installed dependencies. ` +
		`If it needs them, set "prepare" in .coagent8.json.`
)

// Result is the outcome of one command. Its texts are safe to show.
type Result struct {
	Command string `json:"command"`
	Status  Status `json:"status"`
	// ExitCode is nil unless the command exited by itself.
	ExitCode   *int  `json:"exit_code"`
	DurationMS int64 `json:"duration_ms"`
	// Output is the end of standard output and error together, and empty for a pass.
	Output string `json:"output"`
	Note   string `json:"note,omitempty"`
	// Confined is set only under Options.Confine. When it is false, Note says "unconfined".
	Confined *bool `json:"confined,omitempty"`
	// Folder is where it ran, if that is not the top.
	Folder string `json:"folder,omitempty"`
	// FailsWithoutChange says that it was run on the change's base too, and failed there.
	FailsWithoutChange bool `json:"fails_without_change,omitempty"`
	// Unfixable marks a failure that lies in the set-up, which no edit can mend.
	Unfixable bool `json:"-"`
	// Marked has the lines around Mark, if the command printed that anywhere.
	Marked string `json:"-"`
}

// Options says what to run, and where.
type Options struct {
	// Dir is where the commands run. Unless it is Workspace, the user's folder,
	// it is a private checkout.
	Dir       string
	Workspace string
	// Env is our own environment. Commands get it without secrets.
	Env security.Env
	// PassEnv names the secrets that they get all the same.
	PassEnv []string
	// Hold is passed to proc.Spec.Hold.
	Hold string
	// MemoryMiB caps each command's processes. Zero is no cap.
	MemoryMiB int
	// Grace bounds the teardown of a command once the context has ended.
	Grace time.Duration
	// Prepare, if set, must pass before Commands run. All are command lines for
	// the platform's shell.
	Prepare  string
	Commands []string
	// Folder and PrepareFolder say where in Dir those run, with forward slashes.
	Folder, PrepareFolder string
	// Private, if set, keeps Commands from going back to Workspace.
	Private *Private
	// Progress, if set, gets a line as each command starts.
	Progress func(string)
	// Confine, if set, limits where Prepare and Commands may write.
	Confine *Confinement
	// AfterPrepare and AfterCommand may be nil.
	AfterPrepare, AfterCommand Restore

	limits limits
}

// Restore puts back the files under test, and names those that had changed, ready
// to show.
type Restore func(context.Context) ([]string, error)

// Run runs the commands one after another, and gives a Result for each, in
// order. A Prepare that does not pass comes before them, with a Note that
// starts with "prepare"; it runs even without Commands. Every process is gone when
// Run returns.
func Run(ctx context.Context, options Options) []Result {
	switch {
	case len(options.Commands) == 0 && options.Prepare == "":
		return nil
	case options.Confine != nil:
		return runConfined(ctx, options, proc.CanConfine())
	default:
		return run(ctx, options)
	}
}

func run(ctx context.Context, options Options) []Result {
	if len(options.Commands) == 0 && ctx.Err() != nil {
		// With no check to say so, silence would pass for a finished preparation.
		_, note := interruption(ctx)
		return unprepared(notRun(options.Prepare, note), nil)
	}
	var afterPrepare string
	var spoiled error
	if options.Prepare != "" && ctx.Err() == nil {
		options.announce("preparing: ", options.Prepare)
		if prepared := execute(ctx, options, launch{options.Prepare, options.PrepareFolder, nil}); prepared.Status != Pass {
			return unprepared(prepared, options.Commands)
		}
		afterPrepare, spoiled = options.AfterPrepare.run(ctx, "Prepare")
	}
	results := make([]Result, len(options.Commands))
	for i, command := range options.Commands {
		if spoiled != nil && ctx.Err() == nil {
			results[i] = notRun(command, "The files under test could not be put back after the command before: "+contract.AsError(spoiled).Message)
			continue
		}
		results[i] = check(ctx, options, command)
		var afterCheck string
		afterCheck, spoiled = options.AfterCommand.run(ctx, "It")
		results[i].AddNote(afterPrepare)
		results[i].AddNote(afterCheck)
		afterPrepare = ""
		results[i].Folder = security.Clean(options.Folder)
	}
	return results
}

// run returns a sentence about what it put back, if anything.
func (restore Restore) run(ctx context.Context, who string) (string, error) {
	if restore == nil || ctx.Err() != nil {
		return "", nil
	}
	names, err := restore(ctx)
	if len(names) == 0 {
		return "", err
	}
	return security.Clean(who + " changed tracked files, which were put back: " + text.List(names, 5) + "."), err
}

func check(ctx context.Context, options Options, command string) Result {
	if ctx.Err() != nil {
		_, note := interruption(ctx)
		return notRun(command, note)
	}
	options.announce("checking: ", command)
	if options.Private != nil {
		return options.Private.check(ctx, options, command)
	}
	result := execute(ctx, options, launch{command, options.Folder, nil})
	private := filepath.Clean(options.Dir) != filepath.Clean(options.Workspace)
	if result.Status == Fail && result.ExitCode != nil && private && options.Prepare == "" {
		result.Note = notePrivate
	}
	return result
}

func unprepared(prepared Result, commands []string) []Result {
	// The note of the preparation only marks it, so its reason moves to the checks, if any.
	reason := noteUnprepared
	if prepared.Note != "" {
		reason += ": " + prepared.Note
	}
	if len(commands) == 0 && prepared.Note != "" {
		prepared.Note = notePrepare + ": " + prepared.Note
	} else {
		prepared.Note = notePrepare
	}
	results := []Result{prepared}
	for _, command := range commands {
		results = append(results, notRun(command, reason))
	}
	return results
}

func notRun(command, note string) Result {
	return Result{Command: security.Clean(command), Status: NotRun, Note: security.Clean(note)}
}

// interruption judges a command that was running when ctx ended.
func interruption(ctx context.Context) (Status, string) {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) || contract.HasCode(context.Cause(ctx), contract.Timeout) {
		return Fail, noteTimedOut
	}
	return NotRun, noteCancelled
}

func (o Options) announce(verb, command string) {
	const limit = 200
	if o.Progress != nil {
		o.Progress(verb + text.Clip(text.OneLine(security.Clean(command)), limit))
	}
}
