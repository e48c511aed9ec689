// Package panel lets a flow ask one agent or several in the same way. Several each
// get a step, and so a session, of their own; one uses the flow's.
package panel

import (
	"context"
	"slices"
	"strings"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/fanout"
	"coagent8/execution/internal/roles"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/sessions"
)

const (
	minMembers = 2
	maxMembers = 5

	memberPatience = 30 * time.Second
)

// Member is one agent of a call.
type Member struct {
	// Name is empty if the call is no panel.
	Name string
	Want turn.Want
	Step *call.Step
	// Plan is the flow's to set, in Panel.Plan. Its session is named after it.
	Plan turn.Plan
	// Fault is why it cannot take part. The others do all the same.
	Fault error
	// Result is set by Panel.Run.
	Result *result.Result

	// absent is the Fault that no new plan can lift.
	absent  error
	unsaved bool
}

// Panel is who answers a call.
type Panel struct {
	Members []*Member
	parent  *call.Step
}

// IsPanel says whether there are several members.
func (p *Panel) IsPanel() bool { return p.Members[0].Name != "" }

// Gather reads who is to answer: those named, those of the session, or else one agent.
func Gather(parent *call.Step, kind string, common call.Common, names []string) (*Panel, error) {
	p := &Panel{parent: parent}
	if len(names) == 0 && len(parent.Session.Members) == 0 {
		want, err := parent.Want(kind, common)
		p.Members = []*Member{{Want: want, Step: parent}}
		return p, err
	}
	if want := call.WantOf(common); !want.Routed() || want.Model != "" {
		return nil, contract.BadArgument("A panel names its own backends and models, as in codex or claude:haiku. Leave out backend and model.")
	}
	if parent.Session.Handle != "" {
		return p, p.resume(kind, common, names)
	}
	if len(names) < minMembers || len(names) > maxMembers {
		return nil, contract.BadArgument("A panel has %d to %d members, each a backend or backend:model, not %d.", minMembers, maxMembers, len(names))
	}
	for _, name := range names {
		if _, agent := call.CutRole(name); call.ParseMember(agent).Routed() {
			return nil, contract.BadArgument("The panel member %q names no backend. Give one such as codex, claude:haiku or security=codex.", text.Clip(name, 100))
		}
		p.Members = append(p.Members, p.newMember(name, common))
	}
	return p, nil
}

func (p *Panel) newMember(name string, common call.Common) *Member {
	_, agent := call.CutRole(name)
	want, named := call.WantOf(common), call.ParseMember(agent)
	want.Backend, want.Model = named.Backend, named.Model
	step, _ := p.parent.NewStep("") // Only continuing a session can fail.
	return &Member{Name: canonical(name), Want: want, Step: step}
}

func canonical(name string) string {
	role, agent := call.CutRole(name)
	want := call.ParseMember(agent)
	return text.Clip(strings.TrimPrefix(role+"=", "=")+strings.TrimSuffix(want.Backend+":"+want.Model, ":"), 200)
}

// Cast gives each member the role in its name, or else the call's, before Plan.
func (p *Panel) Cast(shelf roles.Shelf, kind, role string) error {
	if err := p.parent.TakeRole(shelf, kind, role); err != nil {
		return err
	}
	for _, member := range p.Members {
		if member.absent != nil {
			continue
		}
		if own, _ := call.CutRole(member.Name); own == "" {
			member.Step.Role = p.parent.Role
		} else {
			if member.Step.Session.Role.Name == own {
				own = "" // It is kept, as in any follow-up.
			}
			if err := member.Step.TakeRole(shelf, kind, own); err != nil {
				return err
			}
		}
		member.Want = member.Step.Role.Prefer(member.Want)
	}
	return nil
}

// resume continues each member's own session.
func (p *Panel) resume(kind string, common call.Common, names []string) error {
	parent := p.parent
	if len(names) > 0 && !slices.EqualFunc(names, parent.Session.Members, func(given string, m sessions.Member) bool { return canonical(given) == m.Name }) {
		return contract.BadArgument("The session %s has its own members. Leave out the panel or the handle.", parent.Handle)
	}
	for _, stored := range parent.Session.Members {
		member := &Member{Name: stored.Name}
		member.Step, member.absent = parent.NewStep(stored.Handle)
		switch {
		case member.absent == nil:
			member.Want, member.absent = member.Step.Want(kind, common)
		case !contract.HasCode(member.absent, contract.SessionInvalid) || parent.Jobs.Peek(parent.Workspace.Root, stored.Handle).Conversation != "":
		case kind == call.ReviewKind:
			member = p.newMember(stored.Name, common) // A review is whole in itself, so it can join now.
		default:
			member.absent = contract.Errorf(contract.SessionInvalid, "It has no part in this conversation to continue. Start a new panel to include it.")
		}
		p.Members = append(p.Members, member)
	}
	return nil
}

// Plan plans for all members at once, and returns what they need. A request that is
// wrong or forbidden fails whole, before anything is spent.
func (p *Panel) Plan(ctx context.Context, plan func(ctx context.Context, i int, member *Member) ([]models.Need, error)) ([]models.Need, error) {
	// One CLI that hangs as it is probed must leave the others their time.
	if deadline, _ := ctx.Deadline(); p.IsPanel() {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, min(memberPatience, time.Until(deadline)/2), contract.Errorf(contract.Timeout,
			"Its CLI did not report its version and sign-in in time. Run `coagent8 doctor`."))
		defer stop()
	}
	var needs []models.Need
	for i, planned := range fanout.Run(p.Members, func(i int, member *Member) ([]models.Need, error) {
		if member.absent != nil {
			return nil, member.absent
		}
		return plan(ctx, i, member)
	}) {
		if p.Members[i].Fault = planned.Err; planned.Err == nil {
			needs = append(needs, planned.Value...)
		}
	}
	if err := p.refusal(); err != nil {
		return nil, err
	}
	return needs, nil
}

func (p *Panel) refusal() error {
	first := p.Members[0]
	if !p.IsPanel() {
		return first.Fault
	}
	refusals := []contract.Code{contract.InputLimit, contract.PolicyDenied, contract.PriceLimit, contract.ModelUnavailable, contract.Aborted}
	for i, member := range p.Members {
		if member.Fault != nil && slices.Contains(refusals, contract.AsError(member.Fault).Code) {
			return call.Concerning("The panel member "+member.Name, member.Fault)
		}
		if at := slices.IndexFunc(p.Members[:i], member.duplicates); at >= 0 {
			return contract.BadArgument("The panel has the same member twice: %s and %s. Give each a backend, model or role of its own.", p.Members[at].Name, member.Name)
		}
	}
	if !slices.ContainsFunc(p.Members, func(member *Member) bool { return member.Fault == nil }) {
		return call.Concerning("No panel member can run. "+first.Name, first.Fault)
	}
	return nil
}

func (m *Member) duplicates(other *Member) bool {
	samePlan := m.Fault == nil && other.Fault == nil && m.Plan.Traits.ID == other.Plan.Traits.ID && m.Plan.Model == other.Plan.Model &&
		m.Step.Role.Name == other.Step.Role.Name
	return m.Step.Session.Handle == "" && (samePlan || strings.EqualFold(m.Name, other.Name))
}

// Lead is who the flow's own session is named after.
func (p *Panel) Lead() call.Lead {
	if p.IsPanel() {
		return call.Lead{Backend: result.PanelBackend}
	}
	return call.LeadOf(p.Members[0].Plan)
}
