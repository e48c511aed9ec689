// Package delegate is the loop of a delegation: work, checks, review, fix. It
// decides what happens next, and leaves the doing to Steps.
package delegate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// Outcome is how a delegation ended. The values are public.
type Outcome = result.Outcome

// The outcomes.
const (
	Passed        Outcome = result.Passed
	NoChanges     Outcome = "no_changes"
	OutOfScope    Outcome = "out_of_scope"
	ChecksFailed  Outcome = "checks_failed"
	ReviewBlocked Outcome = "review_blocked"
	Stalled       Outcome = "stalled"
	BudgetSpent   Outcome = "budget_spent"
	Failed        Outcome = "failed"
	GaveUp        Outcome = "gave_up"
)

// ErrBudget is what a step returns instead of a turn that max_cost_usd forbids.
var ErrBudget = errors.New("the budget is spent")

// Work is the worker's change, as we read it.
type Work struct {
	Tree   string
	Change workspace.Change
	// Ignored are the worker's files and folders that the patch leaves out.
	Ignored []string
	// Unresolved are the files that still have a conflict's markers.
	Unresolved []string
}

// Steps does the things that the loop decides on. Round 0 is the first.
type Steps interface {
	// Work runs the worker's next turn.
	Work(ctx context.Context, round int, prompt string) error
	// Record reads the checkout, and keeps what it finds. It also works once ctx has
	// ended.
	Record(ctx context.Context) (Work, error)
	Check(ctx context.Context, round int, work Work) ([]checks.Result, error)
	Review(ctx context.Context, round int, work Work, earlier []review.Finding) ([]review.Opinion, error)
}

// Order is what is fixed when a call starts.
type Order struct {
	// Prompt is the worker's first. Without one, the first round judges what is there.
	Prompt string
	Scope  Scope
	// Protect is what may not change, even within Scope.
	Protect project.Patterns
	// Base and Passed are the trees that need no judging. Start is the one that the
	// call before left.
	Base, Passed, Start string
	Reviewed            bool
	MaxRounds           int
}

// Report is what the loop observed of the last change.
type Report struct {
	Outcome Outcome
	// Reasons say why the outcome is not Passed.
	Reasons   []string
	FixRounds int
	Work      Work
	Checks    []checks.Result
	Opinions  []review.Opinion
	Tests     []result.Tests
	// Err is the cause of Failed.
	Err error
	// feedback is for the worker. It is empty if another round could not help.
	feedback string
}

// Run goes round until the change passes, or another round is of no use.
func Run(ctx context.Context, steps Steps, order Order) Report {
	var report Report
	var findings []review.Finding
	judged := map[string]Report{}
	for round, prompt := 0, order.Prompt; ; round, prompt = round+1, report.feedback {
		var worked error
		if prompt != "" {
			worked = steps.Work(ctx, round, prompt)
		}
		if errors.Is(worked, ErrBudget) {
			return report.stop(worked)
		}
		work, err := steps.Record(ctx)
		if err != nil {
			if errors.As(worked, new(*GaveUpError)) {
				worked = nil
			}
			return Report{FixRounds: round}.stop(cmp.Or(worked, err))
		}
		before, seen := judged[work.Tree]
		report = Report{FixRounds: round, Work: work, Checks: before.Checks, Opinions: before.Opinions, Tests: before.Tests}
		switch idle := (work.Tree == order.Base || work.Tree == order.Passed) && len(work.Change.Unread) == 0; {
		case worked != nil:
			return report.stop(worked)
		case idle && round == 0:
			return report.end(NoChanges, order.whyIdle(work))
		case idle || seen && slices.Equal(work.Change.Unread, before.Work.Change.Unread):
			return report.end(Stalled, append([]string{"the last round brought nothing new"}, before.Reasons...)...)
		}

		report = judge(ctx, steps, order, report, findings)
		if report.feedback == "" || round == order.MaxRounds {
			return report
		}
		if judged[work.Tree] = report; report.Opinions != nil {
			findings = review.Merge(report.Opinions)
		}
	}
}

func (o Order) whyIdle(work Work) string {
	switch work.Tree {
	case o.Start:
		if len(work.Ignored) > 0 {
			return "the worker changed no file but ones that Git ignores"
		}
		return "the worker changed no file"
	case o.Base:
		return "the worker undid its earlier changes, so the patch is empty"
	default:
		return "the worker went back to the patch that had passed"
	}
}

// judge goes from the cheapest test of a change to the dearest.
func judge(ctx context.Context, steps Steps, order Order, report Report, earlier []review.Finding) Report {
	change := report.Work.Change
	if unresolved := report.Work.Unresolved; len(unresolved) > 0 {
		report.feedback = ConflictPrompt(unresolved)
		return report.end(ChecksFailed, "unresolved conflicts: "+text.List(workspace.QuoteAll(unresolved), 10))
	}
	if outside := order.Scope.Outside(change); len(outside) > 0 {
		report.feedback = scopeFeedback(order.Scope, outside)
		return report.end(OutOfScope, "outside the scope: "+text.List(outside, 10))
	}
	if touched := protected(order.Protect, change); len(touched) > 0 {
		report.feedback = protectFeedback(touched)
		return report.end(OutOfScope, "protected: "+text.List(touched, 10))
	}
	if _, unread := review.Omissions(change); len(unread) > 0 {
		report.feedback = unreadFeedback(unread)
		return report.end(OutOfScope, "no patch can carry "+text.List(unread, 10))
	}

	var err error
	if report.Checks, err = steps.Check(ctx, report.FixRounds, report.Work); err != nil {
		return report.stop(err)
	}
	if failures := review.CheckCauses(report.Checks); len(failures) > 0 {
		report.feedback = checkFeedback(report.Checks)
		return report.end(ChecksFailed, failures...)
	}
	return judgeTestsAndReview(ctx, steps, order, report, earlier)
}

func judgeReview(ctx context.Context, steps Steps, order Order, report Report, earlier []review.Finding) Report {
	if !order.Reviewed {
		return report.end(Passed)
	}
	change := report.Work.Change
	if review.CheckSize(change) != nil {
		return report.end(ReviewBlocked, "the change is too large to review")
	}
	if review.Reviewable(change) {
		var err error
		if report.Opinions, err = steps.Review(ctx, report.FixRounds, report.Work, earlier); err != nil {
			return report.stop(err)
		}
	}
	reasons := review.Decide(review.Evidence{Change: change, Opinions: report.Opinions}).Reasons
	report.feedback = findingFeedback(review.Merge(report.Opinions))
	if originals, blocks := unexcused(report); blocks {
		reasons = append(reasons, "the reviewer did not say that the task calls for the changes to the tests")
		report.feedback = originalsFeedback(originals) + "\n\n" + cmp.Or(report.feedback, closing)
	}
	if len(reasons) > 0 {
		return report.end(ReviewBlocked, reasons...)
	}
	return report.end(Passed)
}

func (r Report) end(outcome Outcome, reasons ...string) Report {
	r.Outcome, r.Reasons = outcome, reasons
	return r
}

func (r Report) stop(err error) Report {
	r.feedback = ""
	if errors.Is(err, ErrBudget) {
		return r.end(BudgetSpent, append([]string{"max_cost_usd is reached"}, r.Reasons...)...)
	}
	if gaveUp, ok := errors.AsType[*GaveUpError](err); ok {
		return r.end(GaveUp, cmp.Or(gaveUp.Reason, "it gave no reason"))
	}
	r.Err = err
	return r.end(Failed, string(contract.AsError(err).Code))
}
