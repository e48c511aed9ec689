package delegate

import (
	"context"
	"slices"
	"strings"

	"coagent8/execution/internal/fanout"
	"coagent8/execution/result"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/workspace/checks"
)

// Tester is for Steps that can also tell whether a change's tests are honest. Both methods
// get the checks that have just passed, and return nothing if the change needs no such run.
type Tester interface {
	// Originals runs the checks on the change with the base's test files.
	Originals(ctx context.Context, work Work, passed []checks.Result) ([]result.Tests, error)
	// Before runs them on the base with only the change's test files. It runs beside Review.
	Before(ctx context.Context, work Work, passed []checks.Result) ([]result.Tests, error)
}

// judgeTestsAndReview is for a change whose checks have passed.
func judgeTestsAndReview(ctx context.Context, steps Steps, order Order, report Report, earlier []review.Finding) Report {
	tester, can := steps.(Tester)
	if !can || len(report.Checks) == 0 {
		return judgeReview(ctx, steps, order, report, earlier)
	}
	var err error
	if report.Tests, err = tester.Originals(ctx, report.Work, report.Checks); err != nil {
		return report.stop(err)
	}
	before := fanout.Start(func() ([]result.Tests, error) { return tester.Before(ctx, report.Work, report.Checks) })
	judged := judgeReview(ctx, steps, order, report, earlier)
	more, err := before()
	if judged.Tests = append(judged.Tests, more...); err != nil && judged.Err == nil {
		return judged.stop(err)
	}
	return judged
}

// unexcused returns the failure of the original tests, unless every reviewer has said
// in so many words that the task calls for it.
func unexcused(report Report) (result.Tests, bool) {
	originals, failed := result.Evidence{Tests: report.Tests}.TestsLabelled(result.OriginalsFail)
	return originals, failed && slices.ContainsFunc(report.Opinions, func(opinion review.Opinion) bool {
		return opinion.Assessment != nil && opinion.Assessment.Originals != review.CalledFor
	})
}

func originalsFeedback(originals result.Tests) string {
	return "Your change fails the tests as they were before you changed " + text.List(originals.Files, 200) + ", and the reviewer does not find that the task calls for that. " +
		"Put them back and make them pass, or say why the task needs them changed.\n" + review.Fence("output", strings.Join(originals.Failures(), "\n\n"))
}

// GaveUpError is what Work returns for a worker that has said that it cannot do the task.
type GaveUpError struct{ Reason string }

func (e *GaveUpError) Error() string { return "the worker gave up: " + e.Reason }

// GivenUp reads a worker's last message. It returns a *GaveUpError, or nil.
func GivenUp(message string) error {
	reason, said := strings.CutPrefix(strings.TrimLeft(message, " \t\r\n*_#`"), "CANNOT:")
	if !said {
		return nil
	}
	reason, _, _ = strings.Cut(strings.TrimLeft(strings.ReplaceAll(reason, "\r\n", "\n"), " \t\r\n*_`"), "\n\n")
	return &GaveUpError{Reason: text.Clip(text.OneLine(reason), 300)}
}
