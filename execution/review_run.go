package execution

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"

	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// reviewers give their opinions of the code in dir. The result has their
// summary and usage, and an error only if none of them answered.
type reviewers func(ctx context.Context, dir string) ([]review.Opinion, *result.Result)

// runReview runs the checks beside the reviewers, and then looks whether they
// all saw the snapshot.
func (c *call) runReview(ctx context.Context, job *jobs.Job, s *subject, read reviewers) *result.Result {
	dir := c.workspace.Root
	var restore checks.Restore
	drift := func(ctx context.Context) ([]workspace.File, error) { return s.repository.Drift(ctx, s.snapshot) }
	if !s.snapshot.InPlace {
		c.progress(job, "checking out the snapshot")
		checkout, err := s.repository.CheckoutStaged(ctx, s.snapshot, filepath.Join(s.scratch, "checkout"))
		if err != nil {
			return s.describe(result.Failure(err))
		}
		dir, drift, restore = checkout.Dir, checkout.Drift, restoring(checkout)
	}

	evidence := review.Evidence{Change: s.snapshot.Change}
	checking, stopChecks := context.WithCancel(ctx)
	defer stopChecks()
	// A check that hangs must not cost the review that has been paid for.
	late, stop := lingering(ctx, c.grace*3/4)
	defer stop()
	var afterChecks []workspace.File
	var bug error
	var checked sync.WaitGroup
	if len(s.commands.Checks) > 0 {
		prepared := make(chan struct{})
		release := sync.OnceFunc(func() { close(prepared) })
		checked.Go(func() {
			defer release()
			defer contract.Recover(&bug)
			options := c.checkOptions(job, s.commands, dir)
			// A check that edits the code blocks the review, as it would in place.
			options.AfterPrepare = func(ctx context.Context) ([]string, error) {
				defer release()
				return restore(ctx)
			}
			evidence.Checks = checks.Run(checking, options)
			afterChecks, _ = drift(late) // If this fails, no new file is excused.
		})
		// What is put back leaves no drift, so nobody may read or edit before then.
		if s.commands.Prepare != "" {
			<-prepared
		}
	}
	opinions, outcome := read(ctx, dir)
	if outcome.Error != nil {
		stopChecks() // No result of theirs could change the verdict.
	}
	checked.Wait()

	evidence.Opinions = opinions
	atEnd, err := drift(late)
	if err = cmp.Or(bug, err); err != nil {
		evidence.Unverified = text.Clip(contract.AsError(err).Message, 200)
	}
	var made []string
	for _, file := range atEnd {
		if file.Status == workspace.Added && slices.Contains(afterChecks, file) {
			made = append(made, workspace.Quote(file.Path))
		} else {
			evidence.Drift = append(evidence.Drift, file.String())
		}
	}
	if len(made) > 0 {
		outcome.Warn("New files appeared while the checks ran, and were not reviewed: " + text.List(made, 10))
	}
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
