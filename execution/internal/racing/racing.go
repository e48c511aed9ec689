// Package racing is the flow of a delegation with a panel. Each member is a delegation
// step, with a session and a patch of its own. The race adds the runs of each passed
// patch against the others' tests, and picks the winner.
package racing

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/delegating"
	"coagent8/execution/internal/panel"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/models"
)

const advice = "Other agents have the same task, and your tests will also be run on their solutions. So test only through " +
	"what exists already or what the task names, never through a name, file or message that you chose yourself."

// crossTime is the most that members leave of the call's time.
const crossTime = 10 * time.Minute

type flow struct {
	*call.Step
	apply bool
	panel *panel.Panel
	// delegations are in the order of the panel's members.
	delegations []delegating.Delegation
	// asked is the task as a session's history has it.
	asked string
}

// Open starts every member from the same pinned files.
func Open(ctx context.Context, step *call.Step, request delegating.DelegateRequest) (call.Flow, error) {
	if step.Session.Handle != "" {
		return nil, contract.BadArgument("A panel starts a new race, and %s continues one delegation. Give only one of them.", contract.SessionArgument)
	}
	f := &flow{Step: step, apply: request.Apply}
	var err error
	if f.panel, err = panel.Gather(step, call.DelegateKind, request.Common, request.Panel); err != nil {
		return nil, err
	}
	if err := f.panel.Cast(step.Roles(), call.DelegateKind, request.Role); err != nil {
		return nil, err
	}
	// This one never runs. It pins the files in the race's own session, where a detached process finds them.
	common, err := delegating.OpenStep(ctx, step, request, delegating.Given{})
	if err != nil {
		return nil, err
	}
	for _, member := range f.panel.Members {
		own := request
		own.Backend, own.Model, own.Panel, own.Apply = member.Want.Backend, member.Want.Model, nil, false
		opened, err := delegating.OpenRival(ctx, member.Step, own, member.Name, advice, common)
		if err != nil {
			return nil, err
		}
		f.delegations = append(f.delegations, opened)
	}
	return f, nil
}

func (f *flow) Plan(ctx context.Context) (call.Plan, error) {
	requests := make([]string, len(f.delegations))
	all, err := f.panel.Plan(ctx, func(ctx context.Context, i int, member *panel.Member) ([]models.Need, error) {
		plan, err := f.delegations[i].Plan(ctx)
		member.Plan, requests[i] = f.delegations[i].Worker(), plan.Request
		return plan.Needs, err
	})
	// The members share their checks, and one's worker may be another's reviewer.
	var needs []models.Need
	for _, need := range all {
		if !slices.Contains(needs, need) {
			needs = append(needs, need)
		}
	}
	f.asked = cmp.Or(requests...)
	return call.Plan{Needs: needs, Kind: call.DelegateKind, Request: f.asked, Lead: f.panel.Lead()}, err
}

func (f *flow) Run(ctx context.Context) *result.Result {
	var handles []string
	for _, member := range f.panel.Members {
		if member.Fault == nil {
			handles = append(handles, member.Name+" ("+member.Step.Handle+")")
		}
	}
	f.Job.Record.Ended = "it is a race, so give the handle of one of its members: " + strings.Join(handles, ", ")
	// A member that hangs must not cost the others their comparison.
	working, stop := call.Sparing(ctx, crossTime, "The race's time for its members ran out.")
	defer stop()
	outcome := f.panel.Run(working, call.DelegateKind, f.asked, func(ctx context.Context, i int, _ *panel.Member) *result.Result {
		return f.delegations[i].Run(ctx)
	})
	race := &result.Race{Members: f.entries()}
	race.Runs = f.cross(ctx, race.Members)
	decide(race)
	f.report(f.panel.Conclude(ctx, outcome), race)
	if winner := f.member(race.Winner); winner != nil && f.apply && outcome.Error == nil {
		outcome.Fail(applyWinner(ctx, winner.Step, outcome))
	}
	return outcome
}

func (f *flow) member(name string) *panel.Member {
	if at := slices.IndexFunc(f.panel.Members, func(member *panel.Member) bool { return member.Name == name }); at >= 0 {
		return f.panel.Members[at]
	}
	return nil
}

func applyWinner(ctx context.Context, winner *call.Step, outcome *result.Result) error {
	if ctx.Err() != nil {
		return call.Concerning("The winner was not applied", context.Cause(ctx))
	}
	earlier := len(winner.Warnings())
	applied, err := delegating.Apply(ctx, winner, delegating.ApplyOptions{SameBranch: true})
	outcome.Applied = cmp.Or(applied.Applied, outcome.Applied)
	outcome.Warn(winner.Warnings()[earlier:]...)
	return err
}
