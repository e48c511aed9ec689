//go:build !windows

package execution_test

import (
	"context"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

func wantError(t *testing.T, got *result.Result, code contract.Code, part string) {
	t.Helper()
	if !contract.HasCode(got.Err(), code) || !strings.Contains(got.Error.Message, part) {
		t.Fatalf("want %s with %q, got:\n%s", code, part, got.Text())
	}
}

func wantSuccess(t *testing.T, got *result.Result) *result.Result {
	t.Helper()
	if got.Error != nil || got.IsNo() {
		t.Fatalf("got:\n%s", got.Text())
	}
	return got
}

// approvesAfter is a user who does something else while the question is open.
func approvesAfter(meanwhile func()) execution.Caller {
	return execution.Caller{Ask: func(context.Context, execution.Question) execution.Answer {
		meanwhile()
		return execution.Once
	}}
}

var unapproved = execution.CheckRequest{Checks: []string{"git --version"}}

func TestADelegationThatWasOvertakenLeavesThePatchAlone(t *testing.T) {
	t.Parallel()
	engine := newEngine(t, world.New(t), greeter)
	handle := wantSuccess(t, engine.Delegate(t.Context(), execution.Caller{}, execution.DelegateRequest{Task: "Greet."})).Handle
	apply := func() *result.Result {
		return wantSuccess(t, engine.Apply(t.Context(), execution.Caller{}, execution.ApplyRequest{SessionRequest: execution.SessionRequest{Handle: handle}}))
	}
	late := execution.DelegateRequest{Common: execution.Common{Session: handle}, CheckRequest: unapproved, Task: "Again."}
	wantError(t, engine.Delegate(t.Context(), approvesAfter(func() { apply() }), late), contract.SessionBusy, "Another call used the session")
	if got := apply().Answer; !strings.Contains(got, "applied before") {
		t.Errorf("the session has forgotten its apply: %s", got)
	}
}

func TestAReviewThatWasOvertakenIsRefused(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("README.md", "edited\n")
	engine := newEngine(t, w, greeter)
	next := execution.ReviewRequest{Instructions: "Look again."}
	next.Session = wantSuccess(t, engine.Review(t.Context(), execution.Caller{}, execution.ReviewRequest{})).Handle
	late := execution.ReviewRequest{Common: next.Common, CheckRequest: unapproved}
	user := approvesAfter(func() { wantSuccess(t, engine.Review(t.Context(), execution.Caller{}, next)) })
	wantError(t, engine.Review(t.Context(), user, late), contract.SessionBusy, "Another call used the session")
}

// ending is a request that ends on demand, for the reason that the test gives.
type ending struct {
	context.Context
	done   chan struct{}
	reason error
}

func (e ending) Done() <-chan struct{} { return e.done }

func (e ending) Err() error {
	select {
	case <-e.done:
		return e.reason
	default:
		return nil
	}
}

func TestARequestsDeadlineIsNoCancellation(t *testing.T) {
	t.Parallel()
	for reason, code := range map[error]contract.Code{context.DeadlineExceeded: contract.Timeout, context.Canceled: contract.Aborted} {
		t.Run(string(code), func(t *testing.T) {
			t.Parallel()
			started := make(chan struct{}, 2)
			engine := newEngine(t, world.New(t), func(ctx context.Context, _ backends.Turn) (string, error) {
				started <- struct{}{}
				<-ctx.Done()
				return "", context.Cause(ctx)
			})
			request := ending{context.Background(), make(chan struct{}), reason}
			go func() {
				<-started
				close(request.done)
			}()
			question := execution.ConsultRequest{Proposal: "q"}
			wantError(t, engine.Consult(request, execution.Caller{}, question), code, "")

			question.Async = true
			session := execution.SessionRequest{Handle: wantSuccess(t, engine.Consult(t.Context(), execution.Caller{}, question)).Handle}
			<-started
			wait := ending{context.Background(), make(chan struct{}), reason}
			waiter := execution.Caller{Progress: func(string) {
				if wait.Err() == nil {
					close(wait.done)
				}
			}}
			wantError(t, engine.SessionResult(wait, waiter, session), code, "The wait ")
		})
	}
}
