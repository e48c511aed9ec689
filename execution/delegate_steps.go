package execution

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/checking"
	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/review"
	"coagent8/sessions"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

// delegation is one call's share of a delegated task. It is the loop's Steps.
type delegation struct {
	*call
	site
	team
	request DelegateRequest
	state   patchState
	// snapshot is nil if the checkout of an earlier call still serves.
	snapshot *workspace.Snapshot

	// onPresent says that the patch starts from the user's present files.
	onPresent, prepareChanged bool

	job *jobs.Job
	// checkout is nil until it is ready for the worker.
	checkout *workspace.Furnished
	checks   *checking.Runner
	warm     sync.WaitGroup
	// step starts each line of the checks' progress.
	step string
	// caveats are the checks' warnings, by tree.
	caveats map[string][]string
	// spent has the worker's last words, and the usage of every turn.
	spent      *result.Result
	reviewedBy string
}

func (d *delegation) label(round int, step string) string {
	return fmt.Sprintf("round %d of %d, %s: ", round+1, d.maxRounds()+1, step)
}

func (d *delegation) maxRounds() int { return *cmp.Or(d.request.MaxRounds, new(DefaultRounds)) }

// affordable takes a turn whose cost is unknown for one that spent the rest.
func (d *delegation) affordable() error {
	limit, usage := d.request.MaxCostUSD, d.spent.Usage
	if limit != nil && d.spent.Backend != "" && (usage == nil || usage.CostUSD == nil || *usage.CostUSD >= *limit) {
		return delegate.ErrBudget
	}
	return nil
}

func (d *delegation) Work(ctx context.Context, round int, prompt string) error {
	if err := d.affordable(); err != nil {
		return err
	}
	d.state.Unread = true
	if err := d.save(); err != nil {
		return err
	}
	on := d.ownThread(d.job)
	on.label = d.label(round, "work")
	if round > 0 {
		d.job.Note(sessions.Activity, on.label+prompt)
		d.job.Emit(contract.Event{Kind: contract.EventText, Text: "\n\n"})
	}
	done := d.converse(ctx, d.job, d.worker, on, turn.Input{
		Dir: d.checkout.Dir, Prompt: prompt, Write: true, Guarded: d.workspace.Root, Caches: d.checkout.Caches(), Env: d.workerEnv(),
	})
	d.spent.Absorb(done.Result)
	d.spent.Answer = cmp.Or(done.Answer, d.spent.Answer)
	return done.Err()
}

func (d *delegation) Record(ctx context.Context) (delegate.Work, error) {
	ctx, stop := contract.Lingering(ctx, d.grace*9/10)
	defer stop()
	read, err := d.state.record(ctx, d.repository, d.checkout.Checkout)
	if err != nil {
		return delegate.Work{}, err
	}
	change, err := d.repository.Diff(ctx, d.state.Base, d.state.Tree)
	change.Unread = append(change.Unread, read.Unread...)
	return delegate.Work{Tree: d.state.Tree, Change: change, Ignored: read.Ignored}, cmp.Or(err, d.save())
}

func (d *delegation) Check(ctx context.Context, round int, work delegate.Work) ([]checks.Result, error) {
	if len(d.state.Commands.Checks) == 0 {
		return nil, nil
	}
	d.warm.Wait()
	d.step = d.label(round, "checks")
	d.progress(d.job, d.step+"checking out the work")
	checked, err := d.checks.Private(ctx, d.subject(work), d.state.Commands)
	d.caveats[work.Tree] = checked.Warnings
	return checked.Results, cmp.Or(context.Cause(ctx), err)
}

func (d *delegation) subject(work delegate.Work) checking.Subject {
	return checking.Subject{Base: d.state.Base, Tree: work.Tree, Change: work.Change, OnPresent: d.onPresent, BaseIsPresent: d.onPresent}
}

func (d *delegation) Review(ctx context.Context, round int, work delegate.Work, earlier []review.Finding) ([]review.Opinion, error) {
	if err := d.affordable(); err != nil {
		return nil, err
	}
	clean, release, err := d.checks.Read(ctx, d.subject(work))
	if err != nil {
		return nil, err
	}
	defer release()
	task := strings.Join(d.state.Tasks, "\n\nAnd then:\n")
	opinions, read := d.assess(ctx, d.job, assessment{
		plan: d.reviewer, first: thread{label: d.label(round, "review"), conversation: new(string)},
		prompts: review.Prompts(review.Brief{Scope: "another agent's work", Change: work.Change, Task: task, Earlier: earlier}),
		dir:     clean.Dir, repository: d.repository, tree: work.Tree,
	})
	d.spent.Absorb(read)
	d.reviewedBy = fmt.Sprintf("%s (%s)", read.Backend, cmp.Or(read.Model, "provider default"))
	if read.Error != nil {
		return opinions, concerning("The reviewer", read.Error)
	}
	drift, err := clean.Drift(ctx)
	if err == nil && len(drift) > 0 {
		err = contract.Errorf(contract.SandboxUnavailable, "The reviewer changed its copy of the code (%s), so its review does not count. Use another reviewer.", drift[0])
	}
	return opinions, err
}

func (d *delegation) save() error {
	d.state.storeIn(d.job.Record)
	return d.job.Save()
}
