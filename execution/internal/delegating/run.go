package delegating

import (
	"context"
	"slices"
	"strings"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/fanout"
	"coagent8/execution/internal/patch"
	"coagent8/execution/internal/reviewing"
	"coagent8/execution/result"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/sessions"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// Run sets the patch on its base, goes round the loop, and applies what has passed.
func (f *flow) Run(ctx context.Context) *result.Result {
	// An apply or a diff changes the state too, and counts as no run.
	if !slices.Equal(f.Job.Record.Patch, f.Session.Patch) {
		return result.Failure(sessions.Overtaken(f.Handle))
	}
	f.checks = f.Checker(f.repo, func(line string) { f.Announce(f.label + line) })
	f.checks.Confined = true
	defer f.parkCheckout()

	start := f.startTask
	if f.request.Task == "" {
		start = f.startAgain
	}
	order, err := start(ctx)
	switch {
	case err != nil:
		// The state is not stored, so the session is as the call found it.
		return f.report(delegate.Report{Outcome: delegate.Failed, Err: err})
	case order.Prompt == "" && !f.state.Unapplied() && !f.state.Unrecorded():
		f.state.StoreIn(f.Job.Record)
		return f.report(delegate.Report{Outcome: delegate.NoChanges, Reasons: []string{f.whyNothingWaits()}})
	case f.request.Task == "":
		f.state.Doubted()
	}

	report := f.loop(ctx, order)
	f.last = report
	_, caveat := f.caveat(report.Tests)
	f.state.Judged(report.Outcome, caveat)
	f.state.StoreIn(f.Job.Record)
	outcome := f.report(report)
	if report.Outcome == delegate.Passed && f.request.Apply {
		outcome.Fail(f.apply(ctx, outcome))
	}
	return outcome
}

func (f *flow) whyNothingWaits() string {
	switch {
	case f.state.IsApplied():
		return "the patch was applied before"
	case f.moved:
		return "your files have all that the patch has"
	}
	return "the patch is empty"
}

// withConflicts adds to a prompt the conflicts that the worker has yet to deal with.
func (f *flow) withConflicts(prompt string) string {
	if len(f.state.Pending()) == 0 {
		return prompt
	}
	return strings.TrimSpace(prompt + "\n\n" + delegate.ConflictPrompt(f.state.Pending()))
}

// startTask starts from the user's files as they are now, unless that would cost work
// that has not been applied.
func (f *flow) startTask(ctx context.Context) (delegate.Order, error) {
	switch {
	case f.onPresent():
		f.state.SeenOn(f.branch)
	case f.state.Unapplied() || f.state.Unrecorded():
		f.Warn("Your files have changed since the worker got its checkout, so it and the checks did not see those changes. " +
			"Apply merges the two. To check the result first, delegate with this handle and no task.")
	default:
		f.state.Start(f.takePresent())
	}
	f.state.AddTask(f.request.Task)
	if err := f.openCheckout(ctx); err != nil {
		return delegate.Order{}, err
	}
	f.state.Agree(f.terms)
	return delegate.Order{Prompt: f.withConflicts(f.request.Task), Passed: f.state.PassedTree()}, nil
}

// startAgain brings the patch up to the user's present files. Only a conflict gives the worker a prompt.
func (f *flow) startAgain(ctx context.Context) (delegate.Order, error) {
	if f.state.Unrecorded() {
		if err := f.openCheckout(ctx); err != nil {
			return delegate.Order{}, err
		}
		if _, err := f.Record(ctx); err != nil {
			return delegate.Order{}, err
		}
	}
	f.state.Agree(f.terms)
	if undone, err := isUndone(ctx, f.repo, f.state); err != nil {
		return delegate.Order{}, err
	} else if undone {
		f.state.Undone()
	}
	switch {
	case f.onPresent():
		f.state.SeenOn(f.branch)
	case f.state.Unrecorded():
		// What no tree can carry must be dealt with first, in the checkout that has it.
		f.Warn("The patch was not brought up to your present files, since the worker had left what no patch can carry. " +
			"Once that is gone, delegate again with this handle and no task.")
	case f.state.Unapplied():
		if err := f.rebase(ctx); err != nil {
			return delegate.Order{}, err
		}
	}
	if len(f.state.Pending()) == 0 {
		return delegate.Order{}, nil
	}
	// If the worker cannot start, the patch had better stay as it was than have markers.
	return delegate.Order{Prompt: f.withConflicts("")}, f.openCheckout(ctx)
}

func (f *flow) rebase(ctx context.Context) error {
	merged, conflicts, err := f.repo.Rebase(ctx, f.state.Base(), f.state.Tree(), f.present.Tree)
	for _, tree := range []string{f.present.Tree, merged} {
		if err == nil {
			err = f.repo.Preserve(ctx, tree)
		}
	}
	if err != nil {
		return err
	}
	f.parkCheckout()
	f.checkout = nil
	f.state.Rebased(f.takePresent(), merged, conflicts)
	return nil
}

func (f *flow) onPresent() bool { return f.state.Base() == f.present.Tree }

// takePresent is for a patch that will start from the user's present files.
func (f *flow) takePresent() patch.Origin {
	f.moved = true
	f.Warn(f.present.Warnings...)
	if _, unread := review.Omissions(f.present.Change); len(unread) > 0 {
		f.Warn("The worker's checkout lacks " + text.List(unread, 10))
	}
	f.Warn(f.repo.CheckoutWarnings()...)
	return patch.Origin{Tree: f.present.Tree, Label: f.present.Label, Branch: f.branch}
}

// loop has the checks' checkout made while the worker has its first turn.
func (f *flow) loop(ctx context.Context, order delegate.Order) delegate.Report {
	warming, stop := context.WithCancel(ctx)
	start := f.subject(delegate.Work{Tree: f.state.Base()})
	f.awaitWarm = fanout.Start(func() (struct{}, error) {
		if order.Prompt != "" {
			f.checks.Warm(warming, start, f.terms.Commands)
		}
		return struct{}{}, nil
	})
	order.Scope, order.Reviewed, order.MaxRounds = f.terms.Scope, f.reviewed(), f.maxRounds()
	order.Base, order.Start, order.Protect = f.state.Base(), f.state.Tree(), f.terms.Protected()
	defer func() {
		stop()
		_, _ = f.awaitWarm() // Check has reported a panic that mattered.
	}()
	return delegate.Run(ctx, f, order)
}

func (f *flow) apply(ctx context.Context, outcome *result.Result) error {
	// Both saves are for a crash. The job's end saves again, and reports a failure.
	_ = f.save()
	if err := checkBranch(ctx, f.Step, f.repo, f.state.Origin().Branch, f.branch); err != nil {
		return err
	}
	if _, err := applyToFiles(ctx, f.Step, f.repo, &f.state, false); err != nil {
		return err
	}
	outcome.Applied = new(true)
	_ = f.save()
	return nil
}

func (f *flow) save() error {
	f.state.StoreIn(f.Job.Record)
	return f.Job.Save()
}

// report gives the worker's summary, and then what we observed.
func (f *flow) report(report delegate.Report) *result.Result {
	outcome := f.spent
	outcome.Tests = report.Tests
	var notes []string
	if note, warning := f.caveat(report.Tests); note != "" {
		notes = append(notes, note)
		outcome.Warn(warning)
	}
	if report.FixRounds > 0 {
		notes = append(notes, text.Count(report.FixRounds, "fix round"))
	}
	if report.Outcome == delegate.Passed {
		if len(report.Checks) == 0 {
			notes = append(notes, review.NoChecks)
		}
		if omitted, _ := review.Omissions(report.Work.Change); !f.reviewed() {
			notes = append(notes, "no review")
		} else if len(omitted) > 0 {
			notes = append(notes, "not reviewed: "+text.List(omitted, 5))
		}
	}
	outcome.Conclude(report.Outcome, report.Reasons, append(notes, review.DismissalNotes(report.Opinions)...))
	outcome.Snapshot, outcome.Changed, outcome.Applied = f.state.Origin().Label, report.Work.Change.Names(), new(false)
	outcome.Findings, outcome.Checks = review.Groups(report.Opinions), append([]checks.Result{}, slices.Concat(f.unprepared, report.Checks)...)
	outcome.Warn(f.checked[report.Work.Tree].Warnings...)
	if len(f.terms.Commands.Checks) == 0 && len(outcome.Changed) > 0 {
		f.SuggestInit(outcome)
	}
	if f.moved && f.request.Task == "" && report.Work.Tree != "" {
		outcome.Notice("The patch now starts from your present files.")
	}
	if ignored := report.Work.Ignored; len(ignored) > 0 {
		outcome.Notice("The patch leaves out what Git ignores: %s", text.List(workspace.QuoteAll(ignored), 10))
	}
	if summary := reviewing.Summarize(report.Opinions); summary != "" {
		outcome.Answer = strings.TrimLeft(outcome.Answer+"\n\nThe reviewer, "+f.reviewedBy+": "+summary, "\n")
	}
	return outcome.Fail(report.Err)
}
