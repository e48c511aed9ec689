package panel

import (
	"context"
	"slices"
	"strings"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/fanout"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/sessions"
)

// Run has every member work at once, each session ending with its own work. The
// result sums their usage, and has an error only if every member has one. For a
// call that is no panel it is the one agent's own. Conclude completes it.
func (p *Panel) Run(ctx context.Context, kind, request string, work func(ctx context.Context, i int, member *Member) *result.Result) *result.Result {
	if !p.IsPanel() {
		p.Members[0].Result = call.Guarded(func() *result.Result { return work(ctx, 0, p.Members[0]) })
		return p.Members[0].Result
	}
	p.enrol()
	p.parent.Progress("asking " + text.Count(len(p.Members), "member"))
	for i, ended := range fanout.Run(p.Members, func(i int, member *Member) (*result.Result, error) {
		if member.Fault != nil {
			return nil, member.Fault
		}
		ctx, err := member.Step.Begin(ctx, call.Plan{Kind: kind, Request: request, Lead: call.LeadOf(member.Plan)})
		if err != nil {
			return nil, err
		}
		own, saved := member.Step.Complete(ctx, func(ctx context.Context) *result.Result { return work(ctx, i, member) })
		member.unsaved = !saved
		return own, nil
	}) {
		if p.Members[i].Result = ended.Value; ended.Err != nil {
			p.Members[i].Result = result.Failure(ended.Err)
		}
	}
	return p.total()
}

// enrol lets the members be found after a crash.
func (p *Panel) enrol() {
	record := p.parent.Job.Record
	record.Members, record.MembersRun = nil, record.Runs+1
	for _, member := range p.Members {
		stored := sessions.Member{Name: member.Name, Handle: member.Step.Handle}
		if member.Fault == nil {
			stored.Run = member.Step.Session.Runs + 1
		}
		record.Members = append(record.Members, stored)
	}
	_ = p.parent.Job.Save() // If this fails, so will the end, aloud.
}

func (p *Panel) any(is func(*result.Result) bool) bool {
	return slices.ContainsFunc(p.Members, func(member *Member) bool { return is(member.Result) })
}

func answered(own *result.Result) bool { return own.Error == nil }

func timedOut(own *result.Result) bool { return contract.HasCode(own.Err(), contract.Timeout) }

func (p *Panel) total() *result.Result {
	total := &result.Result{Backend: result.PanelBackend}
	var names []string
	for _, member := range p.Members {
		total.Absorb(member.Result)
		names = append(names, member.Name)
		if member.Result.Error != nil {
			total.Warn(member.Name + " failed: " + string(member.Result.Error.Code))
		}
	}
	total.Model = strings.Join(names, ", ")
	if !p.any(answered) {
		total.Fail(call.Concerning("Every panel member failed. "+names[0], p.Members[0].Result.Error))
	}
	return total
}

// Conclude puts the members into the flow's result, once that has its verdict.
func (p *Panel) Conclude(ctx context.Context, outcome *result.Result) *result.Result {
	if !p.IsPanel() {
		return outcome
	}
	for _, member := range p.Members {
		if member.unsaved {
			outcome.Block("the session of " + member.Name + " could not be saved")
		}
		outcome.Warn(member.Result.Warnings...)
		outcome.Members = append(outcome.Members, member.Result.AsMember(member.Name))
	}
	// One member's timeout is that member's failure. A cancellation is the call's.
	if contract.HasCode(context.Cause(ctx), contract.Aborted) {
		outcome.Fail(context.Cause(ctx))
	} else if timedOut(outcome) && p.any(answered) && p.any(timedOut) {
		outcome.Error = nil
	}
	return outcome
}
