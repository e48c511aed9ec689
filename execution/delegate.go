package execution

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"coagent8/execution/delegate"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/models"
	"coagent8/review"
	"coagent8/workspace"
)

const delegateKind = "delegate"

// Bounds of a delegation.
const (
	MaxDelegateTimeout = 4 * time.Hour
	MaxRounds          = 5
	DefaultRounds      = 2
	noReviewer         = "none"
	// maxTask leaves the reviewer's prompt room for the diff.
	maxTask = 512 << 10
)

var delegateLimits = timeLimits{usual: time.Hour, most: MaxDelegateTimeout}

// DelegateRequest hands a task to another agent. With a Session, the scope,
// checks and reviewer of the call before hold unless they are given again.
type DelegateRequest struct {
	Common
	CheckRequest
	Task string
	// Scope lists the paths that may change; empty is all.
	Scope []string
	// Reviewer is auto (the default), none, or backend[:model].
	Reviewer string
	// MaxRounds is the most fix rounds.
	MaxRounds  *int
	MaxCostUSD *float64
	// Apply applies the patch if the outcome is passed. With a Session and no Task,
	// that is all that happens.
	Apply bool
}

func (r DelegateRequest) check() error {
	switch {
	case r.Task == "":
		return contract.BadArgument("The task is empty. Say what to change or, to apply a patch, give apply and its session_handle.")
	case len(r.Task) > maxTask:
		return contract.Errorf(contract.InputLimit, "The task is over the limit of %d KiB. Name files instead of pasting them.", maxTask>>10)
	case r.MaxRounds != nil && (*r.MaxRounds < 0 || *r.MaxRounds > MaxRounds):
		return contract.BadArgument("The most fix rounds must be from 0 to %d.", MaxRounds)
	case r.MaxCostUSD != nil && (!(*r.MaxCostUSD > 0) || math.IsInf(*r.MaxCostUSD, 0)):
		return contract.BadArgument("The limit on cost must be a number of USD above 0.")
	}
	return nil
}

// Delegate has an agent make a change in a private checkout, checks and reviews
// it, and keeps the patch.
func (e *Engine) Delegate(ctx context.Context, caller Caller, request DelegateRequest) *result.Result {
	if request.Task = strings.TrimSpace(request.Task); request.Task == "" && request.Apply {
		if len(request.Checks)+len(request.Scope) > 0 || !parseMember(request.Reviewer).Routed() && keyword(request.Reviewer) != noReviewer {
			return result.Failure(contract.BadArgument("With no task, the patch is applied as it stands, and no check, scope or reviewer judges it. " +
				"Leave those out, or give a task too."))
		}
		return e.Apply(ctx, caller, ApplyRequest{SessionRequest: SessionRequest{Workspace: request.Workspace, Handle: request.Session}})
	}
	if err := cmp.Or(caller.mayWrite(), request.check()); err != nil {
		return result.Failure(err)
	}
	return e.serve(ctx, caller, request.Common, delegateLimits, func(ctx context.Context, c *call) (work, error) {
		d, err := c.newDelegation(ctx, request)
		if err != nil {
			return work{}, err
		}
		d.team, err = approved(ctx, c, func() (team, []models.Need, error) {
			planned, err := c.planTeam(ctx, request, d.state.Reviewer)
			return planned, slices.Concat(planned.worker.Needs, planned.reviewer.Needs, c.needs(d.state.Commands)), err
		})
		return work{kind: delegateKind, request: request.Task, lead: leadBy(d.worker), run: d.run}, err
	})
}

// newDelegation pins the user's present state, or takes up the session's.
func (c *call) newDelegation(ctx context.Context, request DelegateRequest) (*delegation, error) {
	d := &delegation{call: c, request: request, spent: new(result.Result), caveats: map[string][]string{}}
	scope, err := delegate.NewScope(request.Scope, c.workspace)
	if err != nil {
		return nil, err
	}
	given, err := request.commands(c.workspace)
	if err != nil {
		return nil, err
	}
	if c.session.Handle != "" {
		if d.state, err = patchOf(c.session); err != nil {
			return nil, err
		}
	}
	if d.site, err = c.openRepository(ctx); err != nil {
		return nil, err
	}
	if err := d.repository.Recover(ctx, c.engine.journal(c.workspace.Root)); err != nil {
		return nil, err
	}
	earlier := d.state
	if err := d.pinPresent(ctx); err != nil {
		return nil, err
	}
	// The project's file is read from the user's state, never from the worker's.
	if earlier.Base == "" {
		d.state.Checkout = workspace.CheckoutPath(c.workspace.Root)
		d.state.Commands, err = c.chooseCommands(ctx, given, c.callerFolder(), d.repository, d.snapshot.Tree)
	} else {
		from := cmp.Or(c.callerFolder(), earlier.Commands.Project)
		if len(given.Checks) == 0 && len(earlier.Commands.Checks) > 0 {
			given, from = earlier.Commands, earlier.Commands.Project
		}
		d.state.Commands, err = c.chooseCommands(ctx, given, from, d.repository)
		d.prepareChanged = d.state.Commands.Prepare != earlier.Commands.Prepare
	}
	if len(scope) > 0 {
		d.state.Scope = scope
	}
	d.state.Reviewer = cmp.Or(strings.TrimSpace(request.Reviewer), d.state.Reviewer, turn.Auto)
	if !d.state.sameTerms(earlier) {
		d.state.Passed = ""
	}
	d.state.addTask(request.Task)
	return d, err
}

// pinPresent starts from the user's files as they are now, unless that would cost
// work that has not been applied.
func (d *delegation) pinPresent(ctx context.Context) error {
	d.caller.report("pinning your present state")
	present, err := d.repository.Pin(ctx, "")
	switch {
	case err != nil:
		return err
	case present.Tree == d.state.Base:
		d.onPresent = true
	case d.state.unapplied() || d.state.Gaps != "":
		d.warnings = append(d.warnings, "Your files have changed since the worker got its checkout, so it and the checks did not see those changes. Apply merges the two.")
	default:
		d.onPresent = true
		d.snapshot, d.warnings = present, slices.Concat(d.warnings, leftBehind(present), d.repository.CheckoutWarnings())
		d.state.Base, d.state.Tree, d.state.Label, d.state.Former, d.state.Passed = present.Tree, present.Tree, present.Label, "", ""
	}
	return nil
}

func leftBehind(snapshot *workspace.Snapshot) []string {
	warnings := slices.Clone(snapshot.Warnings)
	if _, unread := review.Omissions(snapshot.Change); len(unread) > 0 {
		warnings = append(warnings, "The worker's checkout lacks "+text.List(unread, 10))
	}
	return warnings
}

// team is the approved plans of a delegation. With no reviewer, that plan is empty.
type team struct{ worker, reviewer turn.Plan }

func (t team) reviewed() bool { return t.reviewer.Traits.ID != "" }

func (c *call) planTeam(ctx context.Context, request DelegateRequest, reviewer string) (team, error) {
	var planned team
	want, err := wantOf(delegateKind, request.Common, c.session)
	if err != nil {
		return planned, err
	}
	want.Enforced = true
	if planned.worker, err = c.planner.Plan(ctx, want); err != nil {
		return planned, err
	}
	plans := []turn.Plan{planned.worker}
	if keyword(reviewer) != noReviewer {
		want := parseMember(reviewer)
		want.Avoid, want.PriceBelow = planned.worker.Traits.ID, request.PriceBelow
		if planned.reviewer, err = c.planner.Plan(ctx, want); err != nil {
			return planned, concerning("The reviewer", err)
		}
		plans = append(plans, planned.reviewer)
	}
	for _, plan := range plans {
		if request.MaxCostUSD != nil {
			err = cmp.Or(err, plan.NeedsPrice("max_cost_usd"))
		}
	}
	return planned, err
}

// parseMember reads backend[:model]. A model's own name may have a colon too.
func parseMember(member string) turn.Want {
	backend, model, _ := strings.Cut(member, ":")
	return turn.Want{Backend: keyword(backend), Model: modelName(model)}
}

// concerning says which of a call's agents an error is about.
func concerning(who string, err error) error {
	explained := *contract.AsError(err)
	explained.Message = who + ": " + explained.Message
	return &explained
}
