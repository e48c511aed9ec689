package racing

import (
	"cmp"
	"context"
	"slices"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/delegating"
	"coagent8/execution/internal/fanout"
	"coagent8/execution/internal/testfiles"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// finalist is a patch that has passed.
type finalist struct {
	name string
	delegating.Observed
	files testfiles.Sorted
}

func (f finalist) written() []string {
	return testfiles.Paths(testfiles.Without(f.files.Tests, workspace.Deleted))
}

func (f finalist) bent() bool {
	return result.Evidence{Tests: f.Tests}.OriginalsFailed()
}

// cross runs each passed patch against the tests of every other. The tests of a patch that
// has not passed are not used: nothing shows that any code can pass them.
func (f *flow) cross(ctx context.Context, entries []result.Entry) []result.CrossRun {
	var finalists []finalist
	for i, entry := range entries {
		if last := f.delegations[i].Last(); entry.Outcome == result.Passed && len(last.Commands.Checks) > 0 {
			finalists = append(finalists, finalist{entry.Name, last, testfiles.Sort(last.Work.Change, last.Commands)})
		}
	}
	// Tests that may have been bent judge nobody, unless the task has made everyone change them.
	allBent := !slices.ContainsFunc(finalists, func(patch finalist) bool { return !patch.bent() })
	authors := slices.DeleteFunc(slices.Clone(finalists), func(author finalist) bool { return len(author.written()) == 0 || author.bent() && !allBent })
	runs := []result.CrossRun{}
	if len(finalists) < 2 || len(authors) == 0 {
		return runs
	}
	defer f.Time(ctx, call.Checks)()
	repo, unready := f.collect(ctx, finalists)
	// Each patch has one checkout at a time, as it had in its loop.
	for _, own := range fanout.Run(finalists, func(_ int, patch finalist) (own []result.CrossRun, _ error) {
		for _, author := range authors {
			// A patch has passed its own tests, but maybe only thanks to its own definitions.
			if author.name == patch.name && len(author.files.Definitions) == 0 {
				continue
			}
			var results []checks.Result
			err := unready
			if err == nil {
				results, err = f.try(ctx, repo, patch, author)
			}
			own = append(own, crossRun(patch.name, author, results, err))
		}
		return own, nil
	}) {
		runs = append(runs, own.Value...)
	}
	return runs
}

// collect brings the trees into the race's own store, since the members' sessions are free again.
func (f *flow) collect(ctx context.Context, finalists []finalist) (call.Repo, error) {
	repo, err := f.OpenRepo(ctx)
	if err == nil {
		err = repo.Adopt(ctx, finalists[0].Repo.Repository, finalists[0].Subject.Base)
	}
	for _, patch := range finalists {
		if err == nil {
			err = repo.Adopt(ctx, patch.Repo.Repository, patch.Work.Tree)
		}
	}
	return repo, cmp.Or(context.Cause(ctx), err)
}

// try puts the author's tests in the place of the patch's own, which could clash with them
// by name. The files that define the checks are the user's, so that neither side sets the bar.
func (f *flow) try(ctx context.Context, repo call.Repo, patch, author finalist) (_ []checks.Result, err error) {
	defer contract.Recover(&err)
	subject := patch.Subject
	subject.Change = workspace.Change{Files: slices.Concat(patch.files.Others, author.files.Tests)}
	if subject.Tree, err = repo.Graft(ctx, patch.Work.Tree, subject.Base, testfiles.Paths(patch.files.Judges())); err == nil {
		subject.Tree, err = repo.Graft(ctx, subject.Tree, author.Work.Tree, testfiles.Paths(author.files.Tests))
	}
	if err != nil || subject.Tree == patch.Work.Tree {
		return patch.Checks, cmp.Or(context.Cause(ctx), err)
	}
	runner := f.Checker(repo, f.Announce)
	runner.Confined = true
	ran, err := runner.Try(ctx, "on the patch of "+patch.name+" with the tests of "+author.name, subject, patch.Commands, patch.Checks)
	return ran.Results, err
}

func crossRun(patch string, author finalist, results []checks.Result, err error) result.CrossRun {
	run := result.CrossRun{Patch: patch, Tests: author.name, Files: author.written(), Status: checks.Pass, Checks: append([]checks.Result{}, results...)}
	unrun := slices.IndexFunc(results, func(check checks.Result) bool { return check.Status == checks.NotRun })
	switch {
	case err != nil:
		run.Status, run.Checks, run.Note = checks.NotRun, []checks.Result{}, security.Clean(contract.AsError(err).Message)
	case slices.ContainsFunc(results, func(check checks.Result) bool { return check.Status == checks.Fail }):
		run.Status = checks.Fail
	case unrun >= 0:
		run.Status, run.Note = checks.NotRun, results[unrun].Note
	}
	return run
}
