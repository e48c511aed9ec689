package execution

import (
	"context"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/delegating"
	"coagent8/execution/internal/patch"
	"coagent8/execution/internal/racing"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

func (e *Engine) race(ctx context.Context, caller Caller, request DelegateRequest, limits call.Limits) *result.Result {
	var own *call.Step
	outcome := e.serve(ctx, caller, request, request.Common, limits, func(ctx context.Context, step *call.Step) (call.Flow, error) {
		own = step
		return racing.Open(ctx, step, request)
	})
	if own != nil && own.Job != nil && outcome.State != result.Running {
		e.adviseRace(outcome, *own.Job.Record)
	}
	return outcome
}

// onWinner is onPatch, where the handle of a race stands for that of its winner.
func (e *Engine) onWinner(ctx context.Context, caller Caller, request SessionRequest, act func(context.Context, *call.Step) (*result.Result, error)) *result.Result {
	request.last = toDiff
	return e.onPatch(ctx, caller, request, func(ctx context.Context, step *call.Step) (*result.Result, error) {
		if err := toWinner(step); err != nil {
			return nil, err
		}
		return act(ctx, step)
	})
}

func toWinner(step *call.Step) (err error) {
	if root := step.Workspace.Root; patch.IsRace(step.Jobs.Peek(root, step.Handle)) {
		step.Handle, err = step.Jobs.Winner(root, step.Handle)
	}
	return err
}

// adviseRace says where the patches of a race that has ended stand now.
func (e *Engine) adviseRace(outcome *result.Result, race sessions.Record) {
	var members []sessions.Record
	for _, member := range race.Members {
		members = append(members, e.services.Jobs.Peek(race.Workspace, member.Handle))
	}
	patch.AdviseRace(outcome, race, members)
}

// catchUpMembers reads in what a crash left, before a race is closed and its members lose their checkouts.
func catchUpMembers(ctx context.Context, race *call.Step, members []sessions.Member, forgetTasks bool) error {
	root := race.Workspace.Root
	if _, err := race.Jobs.Resumable(root, race.Handle); contract.HasCode(err, contract.SessionBusy) {
		return err
	}
	for _, member := range members {
		if !race.Jobs.Peek(root, member.Handle).Unapplied {
			continue
		}
		step := &call.Step{Call: race.Call, Handle: member.Handle}
		// A member that is at work by itself stays open, and the closing says so.
		if err := delegating.CatchUp(ctx, step, forgetTasks); err != nil && !contract.HasCode(err, contract.SessionBusy) {
			return call.Concerning(member.Name, err)
		}
		for _, warning := range step.Warnings() {
			race.Warn(member.Name + ": " + warning)
		}
	}
	return nil
}
