package delegating

import (
	"context"
	"slices"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/call"
	"coagent8/execution/internal/testfiles"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

func (f *flow) Originals(ctx context.Context, work delegate.Work, passed []checks.Result) ([]result.Tests, error) {
	f.originals, f.untried = nil, ""
	sorted := testfiles.Sort(work.Change, f.terms.Commands)
	if len(sorted.Altered()) == 0 {
		return nil, nil
	}
	tests, err := f.try(ctx, "with the original tests", work.Tree, f.state.Base(), sorted, sorted.Others, passed)
	tests.Label, tests.Files = result.OriginalsPass, testfiles.Paths(sorted.Altered())
	switch causes := review.CheckCauses(tests.Checks); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		f.untried = contract.AsError(err).Message
	case slices.ContainsFunc(tests.Checks, func(check checks.Result) bool { return check.Status == checks.Fail }):
		tests.Label, f.originals = result.OriginalsFail, tests.Failures()
	case len(causes) > 0:
		f.untried = text.List(causes, 3)
	}
	if f.untried != "" {
		f.untried = "The worker changed " + text.List(workspace.QuoteAll(tests.Files), 5) + ", and the checks could not be run without that, so read those changes. " + f.untried
		return nil, nil
	}
	return []result.Tests{tests}, nil
}

// Before only informs, so a run that cannot be made costs a warning and not the pass.
func (f *flow) Before(ctx context.Context, work delegate.Work, passed []checks.Result) ([]result.Tests, error) {
	sorted := testfiles.Sort(work.Change, f.terms.Commands)
	written := testfiles.Without(sorted.Tests, workspace.Deleted)
	if len(written) == 0 || len(sorted.Others) == 0 {
		return nil, nil
	}
	tests, err := f.try(ctx, "with only its tests", f.state.Base(), work.Tree, sorted, sorted.Judges(), passed)
	switch {
	case contract.HasCode(context.Cause(ctx), contract.Aborted):
		return nil, context.Cause(ctx)
	case err != nil:
		f.Warn("The new tests were not run without the change: " + contract.AsError(err).Message)
		return nil, nil
	case slices.ContainsFunc(tests.Checks, func(check checks.Result) bool { return check.Status == checks.NotRun }):
		f.Warn("The new tests could not be run without the change: " + text.List(review.CheckCauses(tests.Checks), 3))
		return nil, nil
	}
	tests.Label, tests.Files = result.PassBefore, testfiles.Paths(written)
	if len(review.CheckCauses(tests.Checks)) > 0 {
		tests.Label = result.FailBefore
	}
	return []result.Tests{tests}, nil
}

// try runs the checks on the tree onto, with the test files of the tree from. That differs from the base in changed.
func (f *flow) try(ctx context.Context, label, onto, from string, sorted testfiles.Sorted, changed []workspace.File, passed []checks.Result) (result.Tests, error) {
	defer f.Time(ctx, call.Checks)()
	tree, err := f.repo.Graft(ctx, onto, from, testfiles.Paths(sorted.Judges()))
	if err != nil {
		return result.Tests{}, err
	}
	ran, err := f.checks.Try(ctx, label, f.subject(delegate.Work{Tree: tree, Change: workspace.Change{Files: changed}}), f.terms.Commands, passed)
	return result.Tests{Checks: ran.Results}, err
}

// caveat returns the note that qualifies the outcome, and its warning, if the original tests fail or were not run.
func (f *flow) caveat(tests []result.Tests) (note, warning string) {
	if f.untried != "" {
		return "the original tests were not run", f.untried
	}
	originals, failed := result.Evidence{Tests: tests}.TestsLabelled(result.OriginalsFail)
	if !failed {
		return "", ""
	}
	return "the original tests fail", "The checks pass only with the worker's changes to " + text.List(workspace.QuoteAll(originals.Files), 5) +
		". That is right if the task changes what they test. Read those changes before you rely on the patch."
}
