package execution

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/sessions"
)

// Bounds on the members of a panel.
const (
	minPanel = 2
	maxPanel = 5

	memberPatience = 30 * time.Second
)

// seat is one agent of a call. A call that is no panel has one, with no name.
type seat struct {
	name string
	want turn.Want
	// session is the one to continue, if any. handle is its, or a new one.
	session sessions.Record
	handle  string
	// fault is why a member cannot take part. The others do all the same.
	fault error

	plan turn.Plan
	// round is set in a review.
	round round
}

func isPanel(seats []seat) bool { return seats[0].name != "" }

// seats reads who is to answer a call.
func (c *call) seats(kind string, common Common, panel []string) ([]seat, error) {
	if len(panel) == 0 && len(c.session.Members) == 0 {
		want, err := wantOf(kind, common, c.session)
		return []seat{{want: want, session: c.session, handle: c.handle}}, err
	}
	if !common.want().Routed() || common.want().Model != "" {
		return nil, contract.BadArgument("A panel names its own backends and models, as in codex or claude:haiku. Leave out backend and model.")
	}
	if c.session.Handle != "" {
		return c.formerSeats(kind, common, panel)
	}
	if len(panel) < minPanel || len(panel) > maxPanel {
		return nil, contract.BadArgument("A panel has %d to %d members, each a backend or backend:model, not %d.", minPanel, maxPanel, len(panel))
	}
	var seats []seat
	for _, member := range panel {
		if parseMember(member).Routed() {
			return nil, contract.BadArgument("The panel member %q names no backend. Give one such as codex or claude:haiku.", text.Clip(member, 100))
		}
		seats = append(seats, newSeat(member, common))
	}
	return seats, nil
}

func newSeat(member string, common Common) seat {
	want, named := common.want(), parseMember(member)
	want.Backend, want.Model = named.Backend, named.Model
	return seat{name: memberName(member), want: want, handle: sessions.NewHandle()}
}

func memberName(member string) string {
	want := parseMember(member)
	return text.Clip(strings.TrimSuffix(want.Backend+":"+want.Model, ":"), 200)
}

// formerSeats continues each member's own session.
func (c *call) formerSeats(kind string, common Common, panel []string) ([]seat, error) {
	members := c.session.Members
	if len(panel) > 0 && !slices.EqualFunc(panel, members, func(given string, m sessions.Member) bool { return memberName(given) == m.Name }) {
		return nil, contract.BadArgument("The session %s has its own members. Leave out the panel or the handle.", c.handle)
	}
	seats := make([]seat, len(members))
	for i, member := range members {
		s := seat{name: member.Name, handle: member.Handle}
		if s.session, s.fault = c.engine.jobs.Resumable(c.workspace.Root, member.Handle); s.fault == nil {
			s.want, s.fault = wantOf(kind, common, s.session)
		} else if contract.HasCode(s.fault, contract.SessionInvalid) && c.engine.jobs.Peek(c.workspace.Root, s.handle).Conversation == "" {
			s.fault = contract.Errorf(contract.SessionInvalid, "It has no part in this conversation to continue. Start a new panel to include it.")
			// A review is whole in itself, so it can join now.
			if kind == reviewKind {
				s = newSeat(member.Name, common)
			}
		}
		seats[i] = s
	}
	return seats, nil
}

// planSeats plans all seats at once, and returns them with what they need. A
// request that is wrong or forbidden fails whole, before anything is spent.
func planSeats(ctx context.Context, seats []seat, plan func(context.Context, *seat) ([]models.Need, error)) ([]seat, []models.Need, error) {
	// One CLI that hangs as it is probed must leave the others their time.
	if deadline, _ := ctx.Deadline(); isPanel(seats) {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, min(memberPatience, time.Until(deadline)/2), contract.Errorf(contract.Timeout,
			"Its CLI did not report its version and sign-in in time. Run `coagent8 doctor`."))
		defer stop()
	}
	seats = slices.Clone(seats)
	needs := make([][]models.Need, len(seats))
	var planning sync.WaitGroup
	for i := range seats {
		if s := &seats[i]; s.fault == nil {
			planning.Go(func() {
				defer contract.Recover(&s.fault)
				if own, err := plan(ctx, s); err != nil {
					s.fault = err
				} else {
					needs[i] = own
				}
			})
		}
	}
	planning.Wait()
	if !isPanel(seats) {
		return seats, needs[0], seats[0].fault
	}
	refusals := []contract.Code{contract.InputLimit, contract.PolicyDenied, contract.PriceLimit, contract.ModelUnavailable, contract.Aborted}
	for i, s := range seats {
		if s.fault != nil && slices.Contains(refusals, contract.AsError(s.fault).Code) {
			return seats, nil, concerning("The panel member "+s.name, s.fault)
		}
		if at := slices.IndexFunc(seats[:i], s.duplicates); at >= 0 {
			return seats, nil, contract.BadArgument("The panel has the same member twice: %s and %s. Give each a backend or model of its own.", seats[at].name, s.name)
		}
	}
	if !slices.ContainsFunc(seats, func(s seat) bool { return s.fault == nil }) {
		return seats, nil, concerning("No panel member can run. "+seats[0].name, seats[0].fault)
	}
	return seats, slices.Concat(needs...), nil
}

func (s seat) duplicates(other seat) bool {
	samePlan := s.fault == nil && other.fault == nil && s.plan.Traits.ID == other.plan.Traits.ID && s.plan.Model == other.plan.Model
	return s.session.Handle == "" && (samePlan || strings.EqualFold(s.name, other.name))
}

// leadOf is the plan that the call's own session is named after.
func leadOf(seats []seat) lead {
	if isPanel(seats) {
		return lead{backend: result.PanelBackend}
	}
	return leadBy(seats[0].plan)
}

// sitting is a panel at work. Each member has a job, and a session, of its own.
type sitting struct {
	*call
	seats    []seat
	jobs     []*jobs.Job
	outcomes []*result.Result
	unsaved  []bool
}

// convene runs every member at once. The caller must adjourn the sitting; run may
// end a member sooner.
func (c *call) convene(ctx context.Context, parent *jobs.Job, task work, seats []seat, run func(context.Context, *sitting, int)) *sitting {
	p := &sitting{call: c, seats: seats, jobs: make([]*jobs.Job, len(seats)), outcomes: make([]*result.Result, len(seats)), unsaved: make([]bool, len(seats))}
	parent.Record.Members, parent.Record.MembersRun = nil, parent.Record.Runs+1
	var working sync.WaitGroup
	for i, s := range seats {
		member := sessions.Member{Name: s.name, Handle: s.handle}
		if s.fault == nil {
			member.Run = s.session.Runs + 1
		}
		parent.Record.Members = append(parent.Record.Members, member)
		working.Go(func() {
			task := task
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			err := s.fault
			if task.lead = leadBy(s.plan); err == nil {
				p.jobs[i], err = c.begin(ctx, s.handle, s.session.Handle != "", task, cancel)
			}
			if failed := guarded(func() *result.Result {
				if err == nil {
					run(ctx, p, i)
				}
				return result.Failure(err)
			}); failed.Error != nil {
				p.outcomes[i] = failed
			}
		})
	}
	// So that the members can be found after a crash. If this fails, so will the end.
	_ = parent.Save()
	c.progress(parent, "asking "+text.Count(len(seats), "member"))
	working.Wait()
	return p
}

// end saves one member's result, and frees its session.
func (p *sitting) end(i int) {
	if job := p.jobs[i]; job != nil {
		p.jobs[i] = nil
		p.unsaved[i] = !job.End(p.outcomes[i])
	}
}

func (p *sitting) answered() bool {
	return slices.ContainsFunc(p.outcomes, func(own *result.Result) bool { return own.Error == nil })
}

// total sums the members' usage. It has an error only if every member has one.
func (p *sitting) total() *result.Result {
	outcome := &result.Result{Backend: result.PanelBackend}
	var names []string
	for i, own := range p.outcomes {
		outcome.Absorb(own)
		if names = append(names, p.seats[i].name); own.Error != nil {
			outcome.Warn(p.seats[i].name + " failed: " + string(own.Error.Code))
		}
	}
	outcome.Model = strings.Join(names, ", ")
	if !p.answered() {
		outcome.Fail(concerning("Every panel member failed. "+names[0], p.outcomes[0].Error))
	}
	return outcome
}

// adjourn ends the members that have not ended, and puts them all into outcome.
func (p *sitting) adjourn(ctx context.Context, outcome *result.Result) *result.Result {
	for i, own := range p.outcomes {
		if p.end(i); p.unsaved[i] {
			outcome.Block("the session of " + p.seats[i].name + " could not be saved")
		}
		outcome.Warn(own.Warnings...)
		outcome.Members = append(outcome.Members, own.AsMember(p.seats[i].name))
	}
	// One member's timeout is that member's failure. A cancellation is the call's.
	if contract.HasCode(context.Cause(ctx), contract.Aborted) {
		outcome.Fail(context.Cause(ctx))
	} else if contract.HasCode(outcome.Err(), contract.Timeout) && p.answered() && slices.ContainsFunc(p.outcomes, timedOut) {
		outcome.Error = nil
	}
	return outcome
}

func timedOut(own *result.Result) bool { return contract.HasCode(own.Err(), contract.Timeout) }
