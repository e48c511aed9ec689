package execution

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"coagent8/execution/delegate"
	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

func (s *patchState) checkoutPath() string { return cmp.Or(s.Checkout, "work") }

// unrecorded says that the worker's checkout may hold what no tree has, and so must stay as it is.
func (s *patchState) unrecorded() bool { return s.Unread || s.Gaps != "" }

// content is equal for two states whose worker's checkouts can stand for each other.
func (s *patchState) content() string {
	return strings.Join([]string{s.Tree, s.Commands.Project, s.Commands.Prepare}, "\n")
}

// openCheckout finds the worker's checkout as it was left, or else makes it. If
// prepare fails, its result comes with the error.
func (d *delegation) openCheckout(ctx context.Context) ([]checks.Result, error) {
	order := d.checks.WorkerOrder(d.workerHome(), d.state.checkoutPath(), d.subject(delegate.Work{Tree: d.state.Base}), d.state.Commands)
	asLeft := d.state.unrecorded()
	if !asLeft {
		// A patch that could not be kept would be paid for in vain.
		if err := d.job.Save(); err != nil {
			return nil, err
		}
		var left string
		left, order.KeepCaches = d.engine.pool.Reclaim(d.workspace.Root, order.Home, d.handle)
		asLeft = d.snapshot == nil && left == d.state.content()
	}
	open := d.makeCheckout
	if asLeft {
		open = d.reopenCheckout
	}
	checkout, err := open(ctx, order)
	if err != nil {
		return nil, err
	}
	d.spent.Warn(checkout.Warnings...)
	prepare := d.state.Commands.Prepare != "" && (!asLeft || d.prepareChanged)
	if prepare {
		if failed, err := d.checks.Prepare(ctx, checkout, d.state.Commands); err != nil || len(failed) > 0 {
			return failed, cmp.Or(context.Cause(ctx), err, error(contract.Errorf(contract.ProcessError,
				"The prepare command failed in the private checkout, so no turn was run. Mend it in %s, or add what it must write to checks.writable.", projectFile)))
		}
	}
	// What prepare did to files that Git sees is not the worker's change.
	if prepare || !asLeft && d.state.Tree != d.state.Base {
		if err := checkout.Reset(ctx, d.state.Tree, workspace.ResetOptions{KeepIgnored: true}); err != nil {
			return nil, err
		}
	}
	d.checkout = checkout
	return nil, nil
}

func (d *delegation) makeCheckout(ctx context.Context, order workspace.Furnishing) (*workspace.Furnished, error) {
	d.progress(d.job, "checking out your present state")
	var group errgroup.Group
	group.Go(func() (err error) {
		defer contract.Recover(&err)
		return d.repository.Preserve(ctx, d.state.Base)
	})
	checkout, err := d.repository.Furnish(ctx, order)
	return checkout, cmp.Or(err, group.Wait())
}

func (d *delegation) reopenCheckout(ctx context.Context, order workspace.Furnishing) (*workspace.Furnished, error) {
	order.Tree = d.state.Tree
	checkout, err := d.repository.Reopen(ctx, order)
	if err != nil {
		return nil, err
	}
	if d.tidy(d.worker.Traits.ID, checkout.Checkout); !d.prepareChanged || !d.state.Unread {
		return checkout, nil
	}
	// The worker's last edits must be safe before prepare runs over them.
	if _, err := d.state.record(ctx, d.repository, checkout.Checkout); err != nil {
		return nil, err
	}
	recorded := d.state
	if earlier, err := patchOf(d.session); err == nil {
		recorded.Commands = earlier.Commands // They hold until the new prepare has passed.
	}
	recorded.storeIn(d.job.Record)
	err = d.job.Save()
	d.state.Unread = err != nil
	return checkout, err
}

// tidy clears what a worker's CLI had no time to clear away.
func (c *call) tidy(worker string, checkout *workspace.Checkout) {
	if tidy := c.engine.tidy[worker]; tidy != nil {
		tidy(checkout.Dir)
	}
}

// parkCheckout gives the worker's checkout to the pool, unless it has the only copy of some work.
func (d *delegation) parkCheckout() {
	switch {
	case d.state.unrecorded():
	case d.checkout == nil:
		d.engine.pool.Park(d.workspace.Root, d.workerHome(), d.handle, "")
	case d.job.Save() == nil:
		d.engine.pool.Park(d.workspace.Root, d.workerHome(), d.handle, d.state.content())
	}
}

// workerEnv has the variables that differ in the worker's checkout.
func (d *delegation) workerEnv() []string {
	own := security.ChildEnv(d.engine.env, security.ChildOptions{})
	moved := security.ChildEnv(d.checkout.Env(), security.ChildOptions{}).Without("PWD", "OLDPWD", "_")
	return slices.DeleteFunc(moved, func(variable string) bool { return slices.Contains(own, variable) })
}
