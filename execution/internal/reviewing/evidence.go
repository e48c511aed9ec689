package reviewing

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/checking"
	"coagent8/execution/internal/fanout"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/security"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// files are the snapshot on disk, for the reviewers to read: the user's own, or a checkout.
type files struct {
	dir string
	// drift lists how they differ from the snapshot now, and touched says whether the
	// user's were written at all.
	drift   func(context.Context) ([]workspace.File, error)
	touched func() bool
	release func()
}

func (f *flow) lay(ctx context.Context) (laid files, err error) {
	laid = files{dir: f.Workspace.Root, touched: func() bool { return false }, release: func() {}}
	if f.snapshot.InPlace {
		laid.drift = func(ctx context.Context) ([]workspace.File, error) { return f.repo.Drift(ctx, f.snapshot) }
		if len(f.commands.Checks) > 0 {
			laid.touched, err = f.repo.WatchTouches(ctx, f.snapshot)
		}
		return laid, err
	}
	defer f.Time(ctx, call.Checkout)()
	f.Progress("checking out the snapshot")
	checkout, release, err := f.Checker(f.repo, nil).Read(ctx, f.subject())
	if err != nil {
		return laid, err
	}
	f.Warn(checkout.Warnings...)
	laid.dir, laid.drift, laid.release = checkout.Dir, checkout.Drift, release
	return laid, nil
}

// runningChecks are the checks, while the reviewers read.
type runningChecks struct {
	runner *checking.Runner
	stop   func()
	wait   func() (checking.Outcome, error)
	// line is the progress of the command that runs now, if one does.
	line atomic.Pointer[string]
	// afterwards is the drift of the user's files when checks that ran there ended.
	afterwards []workspace.File
}

func (f *flow) startChecks(whole context.Context, laid files) *runningChecks {
	ctx, stop := context.WithCancel(whole)
	running := &runningChecks{stop: stop}
	running.runner = f.Checker(f.repo, func(line string) {
		running.line.Store(&line)
		f.Announce(line)
	})
	running.wait = fanout.Start(func() (checking.Outcome, error) {
		defer running.line.Store(nil)
		switch {
		case len(f.commands.Checks) == 0:
			return checking.Outcome{}, nil
		case !f.snapshot.InPlace:
			return f.checkPrivately(ctx, running.runner), nil
		}
		defer f.Time(ctx, call.Checks)()
		checked := running.runner.InPlace(ctx, f.subject(), f.commands)
		running.afterwards, _ = f.driftOf(whole, laid) // If this fails, no new file is excused.
		if !laid.touched() {
			running.runner.Compare(ctx, f.subject(), f.commands, checked.Results)
		}
		return checked, nil
	})
	return running
}

// driftOf works during teardown too: a check that hangs must not cost the review that has been paid for.
func (f *flow) driftOf(ctx context.Context, laid files) ([]workspace.File, error) {
	ctx, stop := contract.WithGrace(ctx, f.Grace.Observe())
	defer stop()
	return laid.drift(ctx)
}

// checkPrivately blames the checks for a checkout that cannot be made, so that the
// reviewer's findings still come back.
func (f *flow) checkPrivately(ctx context.Context, runner *checking.Runner) checking.Outcome {
	defer f.Time(ctx, call.Checks)()
	checked, err := runner.Private(ctx, f.subject(), f.commands)
	if err != nil {
		for _, command := range f.commands.Checks {
			checked.Results = append(checked.Results, checks.Result{
				Command: security.Clean(command), Status: checks.NotRun, Note: security.Clean(contract.AsError(err).Message),
			})
		}
	}
	return checked
}

// gather waits for the checks, and returns all the evidence but the opinions.
func (f *flow) gather(ctx context.Context, laid files, running *runningChecks, outcome *result.Result) review.Evidence {
	if line := running.line.Load(); line != nil && outcome.Error == nil {
		f.Progress(*line) // The reviewer's last line would otherwise stand.
	}
	checked, bug := running.wait()
	atEnd, err := f.driftOf(ctx, laid)
	made, changed := splitDrift(atEnd, func(file workspace.File) bool { return slices.Contains(running.afterwards, file) })
	if outcome.Error == nil && err == nil && len(changed) == 0 && laid.touched() {
		outcome.Notice("Files were written while the checks ran in place, and then were as before. So the checks ran again in a private checkout, and that run counts.")
		checked = f.checkPrivately(ctx, running.runner)
	}
	// A check that edits the code in its own checkout blocks the review, as it would in place.
	madeThere, changedThere := splitDrift(checked.Drift, func(workspace.File) bool { return true })
	evidence := review.Evidence{Change: f.snapshot.Change, Checks: checked.Results, Drift: distinct(changed, changedThere)}
	if err = cmp.Or(bug, err, checked.Unverified); err != nil {
		evidence.Unverified = text.Clip(contract.AsError(err).Message, 200)
	}
	if made = distinct(made, madeThere); len(made) > 0 {
		outcome.Warn("New files appeared while the checks ran, and were not reviewed: " + text.List(made, 10))
	}
	outcome.Warn(checked.Warnings...)
	return evidence
}

// lookAgain is for after the provers, who give the files much time to change.
func (f *flow) lookAgain(ctx context.Context, laid files, running *runningChecks, evidence *review.Evidence) {
	drift, err := f.driftOf(ctx, laid)
	_, evidence.Drift = splitDrift(drift, func(file workspace.File) bool { return slices.Contains(running.afterwards, file) })
	if err != nil {
		evidence.Unverified = text.Clip(contract.AsError(err).Message, 200)
	}
}

// splitDrift names the new files that checks made, and describes the other changes.
func splitDrift(drift []workspace.File, byChecks func(workspace.File) bool) (made, changed []string) {
	for _, file := range drift {
		if file.Status == workspace.Added && byChecks(file) {
			made = append(made, workspace.Quote(file.Path))
		} else {
			changed = append(changed, file.String())
		}
	}
	return made, changed
}

func distinct(first, second []string) []string {
	return append(first, slices.DeleteFunc(second, func(name string) bool { return slices.Contains(first, name) })...)
}
