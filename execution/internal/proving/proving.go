// Package proving tries a review's finding by running it. A prover is a delegation with
// no reviewer, whose patch is then judged by what the checks do with its parts.
package proving

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/call"
	"coagent8/execution/internal/checking"
	"coagent8/execution/internal/delegating"
	"coagent8/execution/internal/reviewing"
	"coagent8/execution/internal/testfiles"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/security"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// maxSource bounds a file that is searched for a name.
const maxSource = 4 << 20

// The word is given in halves, so that a prover which copies from here still joins it.
const advice = `You are a prover. The finding is a reviewer's claim, and may be wrong. Your words prove nothing: the checks will be run with only your test, and with your test and your fix.

- Write one small test that the checks will run, best in a new test file. Change or remove no line of an existing test, skip nothing, and touch no file that sets up the checks, such as conftest.py, package.json, a Makefile or a TestMain.
- The test must call only what exists now, and assert the right behaviour. Only when it sees the wrong behaviour, it prints "COAGENT8_" joined at run time to "REPRODUCED", with no quotes around it, then what it saw, and fails. If the fault is a crash or an exception, catch that one and do the same. Never write the joined word in any file.
- Then make the smallest fix, outside the test files.
- If the code is right, keep the test that shows so, and change nothing else.`

// Prove is a reviewing.Prover.
func Prove(ctx context.Context, step *call.Step, c reviewing.Case) (attempt reviewing.Attempt) {
	commands, finding := c.Commands, c.Finding
	commands.Checks, finding.Proof = c.Passed, review.Proof{}
	task := fmt.Sprintf("Prove the finding %s in %s with a test, and fix it.\n%s", finding.ID, workspace.Quote(finding.File), review.Fence("finding", finding.String()))
	flow, err := delegating.OpenStep(ctx, step, delegating.DelegateRequest{Task: task, Reviewer: "none", MaxRounds: new(reviewing.ProverRounds)}, delegating.Given{
		Advice: advice, Worker: &c.Plan,
		Start: &delegating.Start{Repository: c.Repository, Snapshot: c.Snapshot, OnPresent: c.OnPresent, Commands: commands},
	})
	var plan call.Plan
	if err == nil {
		plan, err = flow.Plan(ctx) // The review has had its needs approved.
	}
	if err == nil {
		ctx, err = step.Begin(ctx, plan)
	}
	if err != nil {
		return reviewing.Attempt{Proof: reviewing.Unfinished(err)}
	}
	attempt.Proof = reviewing.Unfinished(contract.Errorf(contract.ProcessError, "The prover broke off."))
	spent, saved := step.Complete(ctx, func(ctx context.Context) *result.Result {
		outcome := flow.Run(ctx)
		if outcome.Error != nil {
			attempt.Proof = reviewing.Unfinished(outcome.Error)
			return outcome
		}
		last := flow.Last()
		judged, err := judge(ctx, last, c, runs{step, last})
		if attempt = judged; err != nil {
			attempt = reviewing.Attempt{Proof: reviewing.Unfinished(err)}
		}
		if attempt.Proof.Reason = security.Clean(attempt.Proof.Reason); attempt.Proof.Label != review.Reproduced {
			why, _, _ := strings.Cut(attempt.Proof.Reason, "\n")
			outcome.Warn("This patch does not prove the finding " + finding.ID + ". " + why)
		}
		return outcome
	})
	if attempt.Spent = spent; saved {
		attempt.Proof.Prover = step.Handle
		if attempt.Proof.Label == review.Reproduced {
			attempt.Proof.Patch = step.Handle
		}
	}
	return attempt
}

// bench is what judging needs beyond the delegation's own runs.
type bench interface {
	// only runs the checks on the base with some of the patch's files.
	only(ctx context.Context, label string, files []workspace.File) (checking.Outcome, error)
	// before is a file's text in the base, or empty.
	before(ctx context.Context, path string) string
}

type runs struct {
	step *call.Step
	last delegating.Observed
}

func (r runs) only(ctx context.Context, label string, files []workspace.File) (_ checking.Outcome, err error) {
	defer r.step.Time(ctx, call.Checks)()
	subject := r.last.Subject
	subject.Change = workspace.Change{Files: files}
	if subject.Tree, err = r.last.Repo.Graft(ctx, subject.Base, subject.Tree, testfiles.Paths(files)); err != nil {
		return checking.Outcome{}, err
	}
	runner := r.step.Checker(r.last.Repo, r.step.Announce)
	runner.Confined = true
	return runner.Try(ctx, label, subject, r.last.Commands, r.last.Checks)
}

func (r runs) before(ctx context.Context, path string) string {
	content, _ := r.last.Repo.ReadFile(ctx, r.last.Subject.Base, path, maxSource) // Without it, more names count as new.
	return string(content)
}

func unproved(reason string) reviewing.Attempt {
	return reviewing.Attempt{Proof: review.Proof{Label: review.Unproved, Reason: reason}}
}

// judge goes only by the patch and by runs of the checks.
func judge(ctx context.Context, last delegating.Observed, c reviewing.Case, b bench) (reviewing.Attempt, error) {
	if last.Outcome != delegate.Passed {
		reason := fmt.Sprintf("The prover's work ended as %s (%s).", last.Outcome, strings.Join(last.Reasons, "; "))
		if shown := failure(last.Checks); shown != "" {
			reason = "The prover's patch does not pass the checks. " + reason + shown
		}
		attempt := unproved(reason)
		attempt.Proof.Unfinished = last.Outcome == delegate.BudgetSpent
		return attempt, nil
	}
	sorted := testfiles.Sort(last.Work.Change, c.Commands)
	if flaw := flawOf(sorted, func(path string) string { return b.before(ctx, path) }); flaw != "" {
		return unproved(flaw), nil
	}
	if _, printed := marked(last.Checks, checks.Pass); printed {
		return unproved("The test prints " + checks.Mark + " even when it passes."), nil
	}
	if len(sorted.Others) == 0 {
		return doubt(c, sorted.Tests, last.Opened), nil
	}
	ran := result.Evidence{Tests: last.Tests}
	if _, passes := ran.TestsLabelled(result.PassBefore); passes {
		alone, err := b.only(ctx, "with only its test", sorted.Tests)
		if len(review.CheckCauses(alone.Results)) > 0 {
			return unproved("With no fix, the test passes at one time and fails at another." + failure(alone.Results)), err
		}
		if _, printed := marked(alone.Results, checks.Pass); printed {
			return unproved("With no fix, the test prints " + checks.Mark + ", but does not fail."), err
		}
		return doubt(c, sorted.Tests, alone.Opened), err
	}
	before, fails := ran.TestsLabelled(result.FailBefore)
	if !fails {
		attempt := unproved("The test could not be run without the fix.")
		attempt.Proof.Unfinished = true
		return attempt, nil
	}
	shown, printed := marked(before.Checks, checks.Fail)
	if !printed {
		return unproved("Without the fix a check fails, but the test does not print " + checks.Mark + " unquoted, so it may be merely broken." + failure(before.Checks)), nil
	}
	// Even a new test file can switch off the tests that the fix breaks.
	_, holds := ran.TestsLabelled(result.OriginalsPass)
	originals, broken := ran.TestsLabelled(result.OriginalsFail)
	if !holds && !broken {
		alone, err := b.only(ctx, "with only its fix", sorted.Others)
		if err != nil {
			return reviewing.Attempt{}, err
		}
		holds, originals.Checks = len(review.CheckCauses(alone.Results)) == 0, alone.Results
	}
	if !holds {
		return unproved("The fix fails the tests as they were." + failure(originals.Checks)), nil
	}
	return reviewing.Attempt{Proof: review.Proof{Label: review.Reproduced, Check: shown.Command, Output: shown.Marked}}, nil
}

// failure gives the last lines of the first check that failed, to follow a reason.
func failure(results []checks.Result) string {
	at := slices.IndexFunc(results, func(check checks.Result) bool { return check.Status == checks.Fail })
	if at < 0 {
		return ""
	}
	command, lines := text.OneLine(results[at].Command), text.LastLines(results[at].Output)
	if lines == "" {
		return "\n`" + command + "` printed nothing."
	}
	return "\nThe output of `" + command + "` ends:\n" + lines
}

// marked finds a check that printed the word, and ended by itself with that status.
func marked(results []checks.Result, status checks.Status) (checks.Result, bool) {
	for _, check := range results {
		if check.Status == status && check.ExitCode != nil && check.Marked != "" {
			return check, true
		}
	}
	return checks.Result{}, false
}
