package execution

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"coagent8/execution/internal/checking"
	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/security"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// reviewers give their opinions of the code in dir. The result has their
// summary and usage, and an error only if none of them answered.
type reviewers func(ctx context.Context, dir string) ([]review.Opinion, *result.Result)

// runReview runs the checks beside the reviewers, and then looks whether they
// all saw the snapshot.
func (c *call) runReview(ctx context.Context, job *jobs.Job, s *subject, read reviewers) *result.Result {
	var running atomic.Pointer[string]
	runner := c.checker(s.site, job.Hold(), func(line string) {
		running.Store(&line)
		c.announce(job, line)
	})
	dir := c.workspace.Root
	drift := func(ctx context.Context) ([]workspace.File, error) { return s.repository.Drift(ctx, s.snapshot) }
	touched := func() bool { return false }
	var warnings []string
	var err error
	if !s.snapshot.InPlace {
		c.progress(job, "checking out the snapshot")
		checkout, release, err := runner.Read(ctx, s.toCheck())
		if err != nil {
			return s.describe(result.Failure(err))
		}
		defer release()
		dir, drift, warnings = checkout.Dir, checkout.Drift, checkout.Warnings
	} else if len(s.commands.Checks) > 0 {
		if touched, err = s.repository.WatchTouches(ctx, s.snapshot); err != nil {
			return s.describe(result.Failure(err))
		}
	}

	checksCtx, stopChecks := context.WithCancel(ctx)
	defer stopChecks()
	// A check that hangs must not cost the review that has been paid for.
	late, stop := contract.Lingering(ctx, c.grace*3/4)
	defer stop()
	var checked checking.Outcome
	var afterChecks []workspace.File
	var bug error
	var group sync.WaitGroup
	if len(s.commands.Checks) > 0 {
		group.Go(func() {
			defer running.Store(nil)
			defer contract.Recover(&bug)
			if !s.snapshot.InPlace {
				checked = checkPrivately(checksCtx, runner, s)
				return
			}
			checked = runner.InPlace(checksCtx, s.toCheck(), s.commands)
			afterChecks, _ = drift(late) // If this fails, no new file is excused.
			if !touched() {
				runner.Compare(checksCtx, s.toCheck(), s.commands, checked.Results)
			}
		})
	}
	opinions, outcome := read(ctx, dir)
	if outcome.Error != nil {
		stopChecks() // No result of theirs could change the verdict.
	} else if line := running.Load(); line != nil {
		c.progress(job, *line)
	}
	group.Wait()

	atEnd, err := drift(late)
	made, changed := splitDrift(atEnd, func(file workspace.File) bool { return slices.Contains(afterChecks, file) })
	if outcome.Error == nil && err == nil && len(changed) == 0 && touched() {
		outcome.Notice("Files were written while the checks ran in place, and then were as before. So the checks ran again in a private checkout, and that run counts.")
		checked = checkPrivately(ctx, runner, s)
	}
	// A check that edits the code blocks the review, as it would in place.
	madeThere, changedThere := splitDrift(checked.Drift, func(workspace.File) bool { return true })
	evidence := review.Evidence{Change: s.snapshot.Change, Opinions: opinions, Checks: checked.Results, Drift: distinct(changed, changedThere)}
	if err = cmp.Or(bug, err, checked.Unverified); err != nil {
		evidence.Unverified = text.Clip(contract.AsError(err).Message, 200)
	}
	if made = distinct(made, madeThere); len(made) > 0 {
		outcome.Warn("New files appeared while the checks ran, and were not reviewed: " + text.List(made, 10))
	}
	outcome.Warn(slices.Concat(warnings, checked.Warnings)...)
	if len(evidence.Drift) == 0 && evidence.Unverified == "" {
		for _, keep := range s.ifStable {
			keep()
		}
	}
	outcome.Decide(evidence)
	if outcome.Error == nil && outcome.Verdict != review.Ready {
		outcome.Fail(context.Cause(ctx))
	}
	return s.describe(outcome)
}

// checkPrivately blames the checks for a checkout that cannot be made, so that the
// reviewer's findings still come back.
func checkPrivately(ctx context.Context, runner *checking.Runner, s *subject) checking.Outcome {
	checked, err := runner.Private(ctx, s.toCheck(), s.commands)
	if err != nil {
		for _, command := range s.commands.Checks {
			checked.Results = append(checked.Results, checks.Result{
				Command: security.Clean(command), Status: checks.NotRun, Note: security.Clean(contract.AsError(err).Message),
			})
		}
	}
	return checked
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
