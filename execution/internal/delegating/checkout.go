package delegating

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/call"
	"coagent8/execution/internal/fanout"
	"coagent8/execution/internal/patch"
	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/security"
	"coagent8/sessions"
	"coagent8/storage"
	"coagent8/workspace"
)

// workerHome has the worker's checkout during a call. Between calls that is in the
// pool, unless it holds the only copy of some work.
func workerHome(repo call.Repo) string { return filepath.Join(repo.Kept, sessions.CheckoutsFolder) }

// content is equal for two workers' checkouts that can stand for each other.
func content(tree string, terms patch.Terms) string {
	return strings.Join([]string{tree, terms.Commands.Project, terms.Commands.Prepare}, "\n")
}

// openCheckout finds the worker's checkout as it was left, or else makes it.
func (f *flow) openCheckout(ctx context.Context) error {
	if f.checkout != nil {
		return nil
	}
	defer f.Time(ctx, call.Checkout)()
	commands := f.terms.Commands
	order := f.checks.WorkerOrder(workerHome(f.repo), f.state.CheckoutPath(), f.subject(delegate.Work{Tree: f.state.Base()}), commands)
	if f.state.Unrecorded() && !storage.Exists(filepath.Join(order.Home, order.Path)) {
		f.Warn("The worker's checkout is gone, with whatever had not been read from it. The work goes on from the patch as it was last recorded.")
		f.state.Doubted()
		f.state.Recorded(f.state.Tree(), "")
	}
	asLeft, prepared := f.state.Unrecorded(), commands.Prepare == f.state.Terms().Commands.Prepare
	if !asLeft {
		// A patch that could not be kept would be paid for in vain.
		if err := f.Job.Save(); err != nil {
			return err
		}
		var left string
		left, order.KeepCaches = f.Pool.Reclaim(f.Workspace.Root, order.Home, f.Handle)
		asLeft = !f.moved && left == content(f.state.Tree(), f.terms)
		prepared = asLeft
	}
	open := f.makeCheckout
	if asLeft {
		open = f.reopenCheckout
	}
	checkout, err := open(ctx, order)
	if err != nil {
		return err
	}
	defer func() { f.Warn(checkout.Warnings...) }() // Prepare may add to them.
	prepare := commands.Prepare != "" && !prepared
	if prepare {
		if err := f.prepare(ctx, checkout); err != nil {
			return err
		}
	}
	// What prepare did to files that Git sees is not the worker's change.
	if prepare || !asLeft && f.state.Tree() != f.state.Base() {
		if err := checkout.Reset(ctx, f.state.Tree(), workspace.ResetOptions{KeepIgnored: true}); err != nil {
			return err
		}
	}
	f.checkout = checkout
	return nil
}

func (f *flow) makeCheckout(ctx context.Context, order workspace.Furnishing) (*workspace.Furnished, error) {
	f.Progress("checking out your present state")
	preserved := fanout.Start(func() (struct{}, error) { return struct{}{}, f.repo.Preserve(ctx, order.Base) })
	checkout, err := f.repo.Furnish(ctx, order)
	_, unpreserved := preserved()
	return checkout, cmp.Or(err, unpreserved)
}

func (f *flow) reopenCheckout(ctx context.Context, order workspace.Furnishing) (*workspace.Furnished, error) {
	order.Tree = f.state.Tree()
	checkout, err := f.repo.Reopen(ctx, order)
	if err == nil {
		tidy(f.Step, f.worker.Traits.ID, checkout.Checkout)
	}
	return checkout, err
}

func (f *flow) prepare(ctx context.Context, checkout *workspace.Furnished) (err error) {
	// Edits that a crash left must be safe before prepare runs over them. They are
	// stored with the patch as the session has it, since this call may yet fail.
	if f.state.Unread() {
		stored, err := patch.Of(*f.Job.Record)
		if err == nil {
			_, err = record(ctx, f.repo, checkout.Checkout, &stored)
		}
		if err == nil {
			stored.StoreIn(f.Job.Record)
			err = f.Job.Save()
		}
		if err != nil {
			return err
		}
		f.state.Recorded(stored.Tree(), stored.Gaps())
	}
	if f.unprepared, err = f.checks.Prepare(ctx, checkout, f.terms.Commands); err == nil && len(f.unprepared) > 0 {
		err = contract.Errorf(contract.ProcessError,
			"The prepare command failed in the private checkout, so no turn was run. Mend it in %s, or add what it must write to checks.writable.", project.File)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// tidy clears what a worker's CLI had no time to clear away.
func tidy(step *call.Step, backend string, checkout *workspace.Checkout) {
	if sweep := step.Tidy[backend]; sweep != nil {
		sweep(checkout.Dir)
	}
}

// record reads the worker's checkout, and makes its tree safe from the user's `git gc`.
func record(ctx context.Context, repo call.Repo, checkout *workspace.Checkout, state *patch.State) (workspace.Reading, error) {
	read, err := checkout.ReadBack(ctx)
	if err == nil && read.Tree != state.Tree() {
		err = repo.Preserve(ctx, read.Tree)
	}
	if err == nil {
		_, gaps := review.Omissions(workspace.Change{Unread: read.Unread})
		state.Recorded(read.Tree, text.List(gaps, 10))
	}
	return read, err
}

// parkCheckout notes what is in the checkout, so that no later call takes it for another state's.
func (f *flow) parkCheckout() {
	switch {
	case f.state.Unrecorded():
	case f.checkout == nil:
		f.Pool.Park(f.Workspace.Root, workerHome(f.repo), f.Handle, "")
	case f.Job.Save() == nil:
		f.Pool.Park(f.Workspace.Root, workerHome(f.repo), f.Handle, content(f.state.Tree(), f.terms))
	}
}

// workerEnv has the variables that differ in the worker's checkout.
func (f *flow) workerEnv() []string {
	own := security.ChildEnv(f.Env, security.ChildOptions{})
	moved := security.ChildEnv(f.checkout.Env(), security.ChildOptions{}).Without("PWD", "OLDPWD", "_")
	return slices.DeleteFunc(moved, func(variable string) bool { return slices.Contains(own, variable) })
}
