// Package checking runs a project's checks on a tree, so that each gives the result
// that it would give in the user's shell, or says why it may not.
package checking

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"coagent8/execution/internal/pool"
	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/security"
	"coagent8/storage/config"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// Commands are the checks of one call, fixed when it starts.
type Commands struct {
	Checks  []string `json:"checks"`
	Prepare string   `json:"prepare,omitempty"`
	// Typed are the user's own, and need no approval.
	Typed []string `json:"typed,omitempty"`
	// Folder is where Checks run, and Project where the file with Prepare lies. Both
	// are slash paths from the top, which is "".
	Folder  string `json:"folder,omitempty"`
	Project string `json:"project,omitempty"`
	// Tests and Protect are the patterns of the project's file.
	Tests   project.Patterns `json:"tests,omitempty"`
	Protect project.Patterns `json:"protect,omitempty"`
	// Unprotected is the fault of a project's file that may protect files, and could not be used.
	Unprotected error `json:"-"`
}

// Subject is a change to check.
type Subject struct {
	Base, Tree string
	Change     workspace.Change
	// Snapshot is set if Tree is one.
	Snapshot *workspace.Snapshot
	// OnPresent says that Tree is built on the user's present files, and BaseIsPresent
	// that Base is those files.
	OnPresent, BaseIsPresent bool
}

// Outcome is what the checks showed.
type Outcome struct {
	Results  []checks.Result
	Warnings []string
	// Unopened are the changed source files that no check opened. It is empty where that cannot be seen.
	Unopened []string
	// Opened are those that a check was seen to open.
	Opened []string
	// Drift is what the checks did to a private checkout. For a worker's code it is
	// empty: that is put back after each command.
	Drift []workspace.File
	// Unverified is why Drift could not be found.
	Unverified error
}

// Runner serves one call. Of its methods, only Read may run beside another.
type Runner struct {
	Repository *workspace.Repository
	// Root is the user's folder, and Data ours.
	Root, Data string
	Pool       pool.Pool
	// Scratch stands in for the pool if that cannot be written.
	Scratch string
	Env     security.Env
	Config  *config.Config
	Hold    string
	Grace   contract.Grace
	// Confined limits where commands write, since they run a worker's code.
	Confined bool
	// Progress gets a line as each command starts.
	Progress func(string)

	onBase map[baseKey]baseResult
}

func (r *Runner) options(commands Commands, dir string) checks.Options {
	return checks.Options{
		Dir: dir, Workspace: r.Root, Env: r.Env, PassEnv: r.Config.Checks.PassEnv, Hold: r.Hold, Grace: r.Grace.StopCheck(), Progress: r.Progress,
		Prepare: commands.Prepare, PrepareFolder: commands.Project, Commands: commands.Checks, Folder: commands.Folder,
		MemoryMiB: r.Config.Limits.MemoryMiB,
	}
}

// InPlace runs the checks in the user's folder, which must hold the subject.
func (r *Runner) InPlace(ctx context.Context, subject Subject, commands Commands) Outcome {
	commands.Prepare = ""
	return Outcome{Warnings: r.caveats(ctx, subject, commands), Results: checks.Run(ctx, r.options(commands, r.Root))}
}

// Private runs the checks in a private checkout of the subject, and those that fail
// on its base too. The error says that no checkout could be made.
func (r *Runner) Private(ctx context.Context, subject Subject, commands Commands) (Outcome, error) {
	slot, err := r.lease(workspace.ForChecks)
	if err != nil {
		return Outcome{}, err
	}
	defer slot.Release()
	warnings := r.caveats(ctx, subject, commands)
	ran, err := r.run(ctx, slot, subject, commands)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Results: ran.results, Unopened: ran.unopened, Opened: ran.opened, Warnings: slices.Concat(warnings, ran.checkout.Warnings, unopenedWarnings(ran))}
	// If prepare failed, no check ran, and whatever differs is its doing.
	if !r.Confined && len(ran.results) == len(commands.Checks) {
		// A check that hangs must not cost the review that has been paid for.
		late, stop := contract.WithGrace(ctx, r.Grace.Observe())
		defer stop()
		outcome.Drift, outcome.Unverified = ran.checkout.Drift(late)
		outcome.Drift = slices.DeleteFunc(outcome.Drift, func(file workspace.File) bool { return slices.Contains(ran.prepared, file) })
	}
	r.compare(ctx, slot, subject, commands, outcome.Results, ran.checkout)
	return outcome, nil
}

// Warm copies what the first checks of a workspace will need, beside other work.
func (r *Runner) Warm(ctx context.Context, subject Subject, commands Commands) {
	if len(commands.Checks) == 0 || commands.Prepare != "" || !r.Config.Checkouts.Carry || !r.Pool.IsCold(r.Root, string(workspace.ForChecks)) {
		return
	}
	if slot, err := r.lease(workspace.ForChecks); err == nil {
		defer slot.Release()
		_, _ = r.Repository.Furnish(ctx, r.order(workspace.ForChecks, slot.Home, subject, commands)) // The checks will meet a fault again.
	}
}

// Read makes a checkout for a model to read. It is never the checks' own, which
// has files that may be private, and in which reading is evidence.
func (r *Runner) Read(ctx context.Context, subject Subject) (checkout *workspace.Furnished, release func(), err error) {
	slot, err := r.lease(workspace.ForReader)
	if err != nil {
		return nil, nil, err
	}
	if checkout, err = r.Repository.Furnish(ctx, r.order(workspace.ForReader, slot.Home, subject, Commands{})); err != nil {
		slot.Release()
		return nil, nil, err
	}
	return checkout, slot.Release, nil
}

// WorkerOrder describes a worker's checkout of the subject.
func (r *Runner) WorkerOrder(home, path string, subject Subject, commands Commands) workspace.Furnishing {
	order := r.order(workspace.ForWorker, home, subject, commands)
	order.Path = path
	return order
}

// Prepare runs that command alone in a worker's checkout. It returns its result if it does not pass.
func (r *Runner) Prepare(ctx context.Context, checkout *workspace.Furnished, commands Commands) ([]checks.Result, error) {
	// The slot only lends its temporary folder.
	slot, err := r.lease(workspace.ForWorker)
	if err != nil {
		return nil, err
	}
	defer slot.Release()
	commands.Checks = nil
	options, err := r.privateOptions(slot, checkout, commands)
	if err != nil {
		return nil, err
	}
	if failed := checks.Run(ctx, options); len(failed) > 0 {
		return failed, nil
	}
	return nil, checkout.ReplaceLinks(ctx)
}

func (r *Runner) lease(purpose workspace.Purpose) (*pool.Slot, error) {
	slot, err := r.Pool.Lease(r.Root, string(purpose), r.Hold)
	if err != nil {
		slot, err = pool.Pool{Dir: filepath.Join(r.Scratch, "pool")}.Lease(r.Root, string(purpose), r.Hold)
	}
	if err != nil {
		return nil, noRoom(err)
	}
	return slot, nil
}

func noRoom(err error) error {
	return contract.Errorf(contract.WorkspaceInvalid,
		"A private checkout could not be made (%v). Your files are untouched. Check the free space and permissions of the data folder.", err)
}

func (r *Runner) order(purpose workspace.Purpose, home string, subject Subject, commands Commands) workspace.Furnishing {
	return workspace.Furnishing{
		For: purpose, Home: home, Path: workspace.CheckoutPath(r.Root), KeepCaches: true,
		Base: subject.Base, Tree: subject.Tree, Snapshot: subject.Snapshot, Changed: subject.present(), OnPresent: subject.OnPresent,
		Carry: r.Config.Checkouts.Carry, Prepare: commands.Prepare, Commands: commands.Checks, Folder: commands.Folder, Env: r.Env, Data: r.Data,
	}
}

// present lists the changed files that Tree has.
func (s Subject) present() (names []string) {
	for _, file := range s.Change.Files {
		if file.Status != workspace.Deleted {
			names = append(names, file.Path)
		}
	}
	return names
}

func (r *Runner) privateOptions(slot *pool.Slot, checkout *workspace.Furnished, commands Commands) (checks.Options, error) {
	temp, err := slot.Temp(cmp.Or(r.Env.Get("TMPDIR"), r.Env.Get("TEMP")))
	if err != nil {
		return checks.Options{}, noRoom(err)
	}
	options := r.options(commands, checkout.Dir)
	options.Hold, options.Env = slot.Hold, checkout.Env().With("TMPDIR", temp).With("TMP", temp).With("TEMP", temp)
	options.Private = &checks.Private{Redirect: checkout.Redirect}
	if r.Config.Checks.Fence {
		options.Private.Fenced = checkout.Unlike
	}
	if r.Confined {
		options.Confine = &checks.Confinement{
			Temp: temp, Writable: append(slices.Clone(r.Config.Checks.Writable), checkout.Caches()), Protected: []string{r.Root, r.Data},
		}
	}
	return options, nil
}

// privateRun is one run of the checks in a private checkout.
type privateRun struct {
	checkout *workspace.Furnished
	results  []checks.Result
	// prepared are the files that prepare made, and unopened the changed ones that nothing read.
	prepared         []workspace.File
	unopened, opened []string
}

func (r *Runner) run(ctx context.Context, slot *pool.Slot, subject Subject, commands Commands) (privateRun, error) {
	checkout, err := r.Repository.Furnish(ctx, r.order(workspace.ForChecks, slot.Home, subject, commands))
	if err != nil {
		return privateRun{}, err
	}
	options, err := r.privateOptions(slot, checkout, commands)
	if err != nil {
		return privateRun{}, err
	}
	ran, witness := privateRun{checkout: checkout}, checkout.Witness()
	byPrepare := 0
	restore := func(ctx context.Context) ([]string, error) {
		witness.Observe()
		defer witness.Arm()
		names, err := checkout.Restore(ctx)
		return workspace.QuoteAll(names), err
	}
	options.AfterPrepare = func(ctx context.Context) ([]string, error) {
		names, err := restore(ctx)
		byPrepare = len(witness.Opened())
		defer witness.Arm()
		if err == nil {
			err = checkout.ReplaceLinks(ctx)
		}
		if err == nil && !r.Confined {
			ran.prepared, err = checkout.Drift(ctx)
		}
		return names, err
	}
	// A check such as `eslint --fix` must not mend a worker's code for the next one.
	// In a review it blocks, as it would in place.
	if r.Confined {
		options.AfterCommand = restore
	}
	ran.results = checks.Run(ctx, options)
	ran.unopened = witness.Observe()
	ran.opened = witness.Opened()[byPrepare:]
	return ran, nil
}
