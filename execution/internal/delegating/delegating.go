// Package delegating is the flow of a delegation. Open pins the user's files and
// settles the terms, Plan picks the worker and the reviewer, and Run drives the loop
// of the package delegate. Apply, Diff and CatchUp act on a patch between calls.
package delegating

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/call"
	"coagent8/execution/internal/checking"
	"coagent8/execution/internal/fanout"
	"coagent8/execution/internal/patch"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// Bounds on fix rounds.
const (
	MaxRounds     = 5
	DefaultRounds = 2
)

const noReviewer = "none"

// DelegateRequest hands a task to another agent. With a Session, the scope, checks and
// reviewer of the call before hold unless they are given again. With a Session and no
// Task, its patch is brought up to the user's present files, and judged again.
type DelegateRequest struct {
	call.Common
	call.CheckRequest
	Task string
	// From is the handle of a session whose request and result the worker is given. From a
	// review no Task is needed: its open findings are fixed, under its checks.
	From string
	// Scope lists the paths that may change; empty is all.
	Scope []string
	// Protect lists paths or patterns that may not.
	Protect []string
	// Reviewer is auto (the default), none, or backend[:model].
	Reviewer string
	// Panel lists 2 to 5 of [role=]backend[:model], who race for the task.
	Panel []string
	// MaxRounds is the most fix rounds.
	MaxRounds  *int
	MaxCostUSD *float64
	// Apply applies the patch if the outcome is passed. With a Session and no Task,
	// that is all that happens.
	Apply bool
}

// OnlyApplies says that a request runs no flow. The error is for one that also sets terms.
func OnlyApplies(r DelegateRequest) (bool, error) {
	if strings.TrimSpace(r.Task+r.From) != "" || !r.Apply {
		return false, nil
	}
	if len(r.Checks)+len(r.Scope)+len(r.Protect)+len(r.Panel) > 0 || !call.ParseMember(r.Reviewer).Routed() && call.Keyword(r.Reviewer) != noReviewer {
		return true, contract.BadArgument("With no task, the patch is applied as it stands, and no check, scope or reviewer judges it. " +
			"Leave those out, or give a task too.")
	}
	return true, nil
}

// Check refuses a request that is wrong in itself.
func Check(r DelegateRequest) error {
	switch task := strings.TrimSpace(r.Task); {
	case task == "" && strings.TrimSpace(r.Session+r.From) == "":
		return contract.BadArgument("The task is empty. Say what to change or, to apply a patch, %s.", contract.Either("give apply and its session_handle", "run `coagent8 apply` with its handle"))
	case len(task) > patch.MaxTasks:
		return contract.Errorf(contract.InputLimit, "The task is over the limit of %d KiB. Name files instead of pasting them.", patch.MaxTasks>>10)
	case r.MaxRounds != nil && (*r.MaxRounds < 0 || *r.MaxRounds > MaxRounds):
		return contract.BadArgument("The most fix rounds must be from 0 to %d.", MaxRounds)
	}
	return call.CheckCost(r.MaxCostUSD)
}

// flow is one call's share of a delegated task. It is also the loop's Steps.
type flow struct {
	*call.Step
	request DelegateRequest
	given   Given
	// rival starts each line of progress in a race.
	rival string
	repo  call.Repo
	// present is the user's files as the call began.
	present *workspace.Snapshot
	branch  string
	terms   patch.Terms
	// worker and reviewer are the approved plans, or those that took over. With no reviewer, that one is empty.
	worker, reviewer turn.Plan
	failedOver       bool

	state patch.State
	// moved says that this call has given the patch a new base.
	moved bool
	// checkout is nil until it is ready for the worker. unprepared is why it could not be.
	checkout   *workspace.Furnished
	unprepared []checks.Result
	checks     *checking.Runner
	awaitWarm  func() (struct{}, error)
	// label starts each line of the checks' progress, and checked has what they showed, by tree.
	label   string
	checked map[string]checking.Outcome
	// originals is how the base's tests fail on the work that is being judged, if they do.
	originals []string
	// untried is why those could not be run, if so.
	untried string
	last    delegate.Report
	briefed bool
	// spent has the worker's last words, and the usage of every turn.
	spent      *result.Result
	reviewedBy string
}

// Open pins the user's present state, and takes up the session's patch if there is one.
func Open(ctx context.Context, step *call.Step, request DelegateRequest) (call.Flow, error) {
	if err := step.TakeRole(step.Roles(), call.DelegateKind, request.Role); err != nil {
		return nil, err
	}
	return OpenStep(ctx, step, request, Given{})
}

// OpenStep is Open for a flow that has the delegation as one of its steps.
func OpenStep(ctx context.Context, step *call.Step, request DelegateRequest, settled Given) (Delegation, error) {
	request.Task = strings.TrimSpace(request.Task)
	f := &flow{
		Step: step, request: request, given: settled, state: patch.New(workspace.CheckoutPath(step.Workspace.Root)),
		spent: new(result.Result), checked: map[string]checking.Outcome{},
	}
	scope, err := delegate.NewScope(request.Scope, f.Workspace)
	if err != nil {
		return nil, err
	}
	protect, err := f.protectPatterns()
	if err != nil {
		return nil, err
	}
	given, err := f.GivenCommands(request.CheckRequest)
	if err != nil {
		return nil, err
	}
	var earlier checking.Commands
	if strings.TrimSpace(request.From) != "" {
		if earlier, err = f.takeUp(request.From); err != nil {
			return nil, err
		}
	}
	if f.Session.Handle != "" {
		if f.state, err = patch.Of(f.Session); err != nil {
			return nil, err
		}
	}
	if f.repo, err = f.OpenRepo(ctx); err != nil {
		return nil, err
	}
	awaitPosition := fanout.Start(func() (workspace.Position, error) { return f.repo.Position(ctx) })
	f.terms = f.state.Terms()
	if len(scope) > 0 {
		f.terms.Scope = scope
	}
	if len(protect) > 0 {
		f.terms.Protect = protect
	}
	f.terms.Reviewer = cmp.Or(strings.TrimSpace(request.Reviewer), f.terms.Reviewer, turn.Auto)
	f.terms.Commands, err = f.pin(ctx, given, earlier)
	position, unplaced := awaitPosition()
	f.branch, err = position.Branch, cmp.Or(unplaced, err)
	if settled.Start == nil {
		err = cmp.Or(err, f.terms.Commands.Unprotected)
	}
	return f, err
}

// protectPatterns start at the caller's folder. An absolute path in the workspace works too.
func (f *flow) protectPatterns() (all project.Patterns, err error) {
	for _, given := range f.request.Protect {
		folder := f.CallerFolder()
		if relative, err := filepath.Rel(f.Workspace.Root, given); err == nil && filepath.IsLocal(relative) {
			folder, given = "", "/"+relative
		} else if found, ok := f.Workspace.Locate(given); ok && filepath.IsAbs(given) {
			folder, given = "", "/"+found
		}
		patterns, err := project.NewPatterns(folder, []string{given})
		if err != nil {
			return nil, contract.BadArgument("protect: %v.", err)
		}
		all = append(all, patterns...)
	}
	return all, nil
}

// chooseCommands reads the project's file from the user's files, never from the
// worker's. It does so in each call, so that a prepare which was added counts.
func (f *flow) chooseCommands(ctx context.Context, given, earlier checking.Commands) (checking.Commands, error) {
	trees := []string{f.present.Tree}
	if f.Session.Handle != "" {
		earlier, trees = f.state.Terms().Commands, nil
	}
	from := cmp.Or(f.CallerFolder(), earlier.Project)
	if len(given.Checks) == 0 && len(earlier.Checks) > 0 {
		given, from = call.Inherited(earlier, f.request.CheckRequest), earlier.Project
	}
	return f.ChooseCommands(ctx, given, from, f.repo.Repository, trees...)
}

func (f *flow) Plan(ctx context.Context) (call.Plan, error) {
	want, err := f.Want(call.DelegateKind, f.request.Common)
	if err != nil {
		return call.Plan{}, err
	}
	want = f.Role.Prefer(want)
	want.Enforced = true
	if f.given.Worker != nil {
		f.worker = *f.given.Worker
	} else if f.worker, err = f.Planner.Plan(ctx, want); err != nil {
		return call.Plan{}, err
	}
	plans := []turn.Plan{f.worker}
	if call.Keyword(f.terms.Reviewer) != noReviewer {
		if f.reviewer, err = f.Planner.Plan(ctx, f.wantedReviewer()); err != nil {
			return call.Plan{}, call.Concerning("The reviewer", err)
		}
		plans = append(plans, f.reviewer)
	}
	for _, plan := range plans {
		if f.Meter != nil {
			err = cmp.Or(err, plan.NeedsPrice("max_cost_usd"))
		}
	}
	return call.Plan{
		Needs: slices.Concat(f.worker.Needs, f.reviewer.Needs, f.CommandNeeds(f.terms.Commands)),
		Kind:  call.DelegateKind, Request: cmp.Or(f.request.Task, "Bring the patch up to the present files, and judge it again."), Lead: call.LeadOf(f.worker),
	}, err
}

func (f *flow) wantedReviewer() turn.Want {
	want := call.ParseMember(f.terms.Reviewer)
	want.Avoid, want.PriceBelow = f.worker.Traits.ID, f.request.PriceBelow
	return want
}

// keepApart finds another reviewer, if it can, once a failover has put both on one backend.
func (f *flow) keepApart(ctx context.Context) {
	if want := f.wantedReviewer(); f.failedOver && f.reviewsItself() && want.Routed() {
		if other, err := f.Planner.Replan(ctx, want, f.Meter != nil); err == nil && other.Traits.ID != want.Avoid {
			f.reviewer = other
		}
	}
}

func (f *flow) reviewsItself() bool { return f.reviewer.Traits.ID == f.worker.Traits.ID }

func (f *flow) reviewed() bool { return f.reviewer.Traits.ID != "" }

func (f *flow) maxRounds() int { return *cmp.Or(f.request.MaxRounds, new(DefaultRounds)) }
