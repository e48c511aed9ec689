package panel

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/models"
	"coagent8/review"
	"coagent8/sessions"
)

func gather(names string, common call.Common, session sessions.Record) (*Panel, error) {
	parent := &call.Step{Call: new(call.Services).New(call.Caller{}), Session: session}
	return Gather(parent, call.ReviewKind, common, strings.Fields(names))
}

func faultOf(code contract.Code) error {
	if code == "" {
		return nil
	}
	return contract.Errorf(code, "Its fault.")
}

func TestGatherRefusesAWrongPanel(t *testing.T) {
	stored := sessions.Record{Handle: "H", Members: []sessions.Member{{Name: "a"}, {Name: "b"}}}
	for _, c := range []struct {
		names   string
		common  call.Common
		session sessions.Record
		want    string
	}{
		{names: "a", want: "2 to 5 members"},
		{names: "a b c d e f", want: "2 to 5 members"},
		{names: "a auto", want: "names no backend"},
		{names: "a :model", want: "names no backend"},
		{names: "a b", common: call.Common{Backend: "a"}, want: "Leave out backend and model"},
		{names: "a b", common: call.Common{Model: "m"}, want: "Leave out backend and model"},
		{names: "a c", session: stored, want: "has its own members"},
		{names: "a b", session: sessions.Record{Handle: "H"}, want: "has its own members"},
	} {
		if _, err := gather(c.names, c.common, c.session); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestPlan(t *testing.T) {
	for _, c := range []struct {
		names  string
		faults [2]contract.Code
		// want is the number of needs, or part of the error.
		want string
	}{
		{names: "", want: "1 needs"},
		{names: "", faults: [2]contract.Code{contract.Timeout}, want: "Its fault."},
		{names: "a b", want: "2 needs"},
		{names: "a:one a:two", want: "2 needs"},
		{names: "a A:default", want: "the same member twice"},
		{names: "a a:usual", want: "the same member twice"},
		{"a a", [2]contract.Code{"", contract.Timeout}, "the same member twice"},
		{"a b", [2]contract.Code{"", contract.Timeout}, "1 needs"},
		{"a b", [2]contract.Code{contract.Timeout, contract.Timeout}, "No panel member can run. a: "},
		{"a b", [2]contract.Code{"", contract.PolicyDenied}, "The panel member b: "},
		{"a b", [2]contract.Code{"", contract.PriceLimit}, "The panel member b: "},
		{"a b", [2]contract.Code{"", contract.ModelUnavailable}, "The panel member b: "},
		{"a b", [2]contract.Code{"", contract.InputLimit}, "The panel member b: "},
		{"a b", [2]contract.Code{"", contract.Aborted}, "The panel member b: "},
	} {
		p, err := gather(c.names, call.Common{}, sessions.Record{})
		if err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithTimeout(t.Context(), time.Hour)
		needs, err := p.Plan(ctx, func(_ context.Context, i int, member *Member) ([]models.Need, error) {
			member.Plan.Traits.ID, member.Plan.Model = member.Want.Backend, strings.TrimPrefix(member.Want.Model, "usual")
			return []models.Need{{Subject: member.Name}}, faultOf(c.faults[i])
		})
		stop()
		if got := fmt.Sprint(len(needs), " needs ", err); !strings.Contains(got, c.want) {
			t.Errorf("%+v gave %s", c, got)
		}
	}
}

func TestConclude(t *testing.T) {
	const none, timeout, aborted, broken = contract.Code(""), contract.Timeout, contract.Aborted, contract.ProcessError
	for name, c := range map[string]struct {
		members     [2]contract.Code
		cause, want contract.Code
		unsaved     bool
	}{
		"all answer":           {},
		"one fails":            {members: [2]contract.Code{broken, none}},
		"all fail":             {members: [2]contract.Code{broken, timeout}, want: broken},
		"one runs out of time": {members: [2]contract.Code{none, timeout}, cause: timeout},
		"all run out of time":  {members: [2]contract.Code{timeout, timeout}, cause: timeout, want: timeout},
		"the checks do":        {cause: timeout, want: timeout},
		"cancelled":            {members: [2]contract.Code{none, aborted}, cause: aborted, want: aborted},
		"one is not saved":     {unsaved: true},
	} {
		t.Run(name, func(t *testing.T) {
			p := &Panel{Members: []*Member{
				{Name: "a", Result: result.Failure(faultOf(c.members[0]))}, {Name: "b", Result: result.Failure(faultOf(c.members[1])), unsaved: c.unsaved},
			}}
			ctx, end := context.WithCancelCause(t.Context())
			defer end(nil)
			outcome := p.total()
			if c.cause != none {
				end(faultOf(c.cause))
			}
			if outcome.Verdict = review.Ready; c.cause == timeout {
				outcome.Fail(context.Cause(ctx)) // As a review does that is blocked at its deadline.
			}
			p.Conclude(ctx, outcome)
			if (outcome.Error != nil || c.want != none) && !contract.HasCode(outcome.Err(), c.want) || (outcome.Verdict == review.Blocked) != c.unsaved || len(outcome.Members) != 2 {
				t.Errorf("got %s with %v and %d members", outcome.Verdict, outcome.Err(), len(outcome.Members))
			}
		})
	}
}
