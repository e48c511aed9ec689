package delegating

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/briefing"
	"coagent8/execution/internal/call"
	"coagent8/execution/internal/checking"
	"coagent8/execution/internal/patch"
	"coagent8/execution/internal/reviewing"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/review"
	"coagent8/sessions"
	"coagent8/workspace"
	"coagent8/workspace/checks"
)

func (f *flow) labelOf(round int, step string) string {
	return f.rival + fmt.Sprintf("round %d of %d, %s: ", round+1, f.maxRounds()+1, step)
}

func (f *flow) allTasks() string { return strings.Join(f.state.Tasks(), "\n\nAnd then:\n") }

// brief makes the worker's first prompt of a call.
func (f *flow) brief(task string) string {
	continued := f.Job.Record.Conversation != ""
	if !continued && f.request.Task == "" {
		task = f.allTasks() + "\n\nThe checkout has the work so far.\n" + task
	}
	return delegate.Briefing{
		Task: task, Continued: continued, Renewed: f.state.Renewed(), Scope: f.terms.Scope, Reviewed: f.reviewed(), Limits: f.worker.Traits.WorkerLimits,
		Folder: f.CallerFolder(), Checks: f.terms.Commands.Checks, ChecksFolder: f.terms.Commands.Folder, Protect: f.terms.Protected(), Advice: f.given.Advice,
		Role: f.Role.Prompt(),
	}.Prompt()
}

func (f *flow) Work(ctx context.Context, round int, prompt string) error {
	if err := f.openCheckout(ctx); err != nil {
		return err
	}
	before := f.state
	f.state.BeginTurn()
	if err := f.save(); err != nil {
		return err
	}
	on := f.OwnThread(f.labelOf(round, "work"))
	if round > 0 {
		f.Job.Note(sessions.Activity, on.Label+prompt)
		f.Job.Emit(contract.Event{Kind: contract.EventText, Text: "\n\n"})
	}
	if !f.briefed {
		prompt, f.briefed = f.brief(prompt), true
	}
	done := f.Converse(ctx, f.worker, on, turn.Input{
		Dir: f.checkout.Dir, Prompt: prompt, Write: true, Guarded: f.Workspace.Root, Caches: f.checkout.Caches(), Env: f.workerEnv(),
	})
	if moved := f.Moved(on); moved != nil {
		f.worker, f.failedOver = *moved, true
	}
	if done.OverBudget {
		f.state = before
		return delegate.ErrBudget
	}
	f.spent.Absorb(done.Result)
	f.spent.Answer = cmp.Or(done.Answer, f.spent.Answer)
	if done.Error != nil {
		return done.Err()
	}
	gaveUp := delegate.GivenUp(done.Answer)
	if gaveUp == nil {
		f.state.Answered()
	}
	return gaveUp
}

func (f *flow) Record(ctx context.Context) (work delegate.Work, err error) {
	ctx, stop := contract.WithGrace(ctx, f.Grace.Keep())
	defer stop()
	defer f.Time(ctx, call.Recording)()
	var read workspace.Reading
	if f.checkout != nil {
		if read, err = record(ctx, f.repo, f.checkout.Checkout, &f.state); err != nil {
			return work, err
		}
	}
	if err := f.save(); err != nil {
		return work, err
	}
	work = delegate.Work{Tree: f.state.Tree(), Ignored: read.Ignored}
	if work.Change, err = f.repo.Diff(ctx, f.state.Base(), work.Tree); err == nil {
		work.Unresolved, err = unresolved(ctx, f.repo, f.state, work.Change)
		f.state.StillMarked(work.Unresolved)
	}
	work.Change.Unread = append(work.Change.Unread, read.Unread...)
	return work, err
}

// unresolved lists the files that have a rebase's markers. A rename may have carried those anywhere in the change.
func unresolved(ctx context.Context, repo call.Repo, state patch.State, change workspace.Change) ([]string, error) {
	if len(state.Conflicts()) == 0 {
		return nil, nil
	}
	paths := make([]string, len(change.Files))
	for i, file := range change.Files {
		paths[i] = file.Path
	}
	return repo.Unresolved(ctx, state.Tree(), paths)
}

func (f *flow) subject(work delegate.Work) checking.Subject {
	present := f.onPresent() && (f.given.Start == nil || f.given.Start.OnPresent)
	return checking.Subject{Base: f.state.Base(), Tree: work.Tree, Change: work.Change, OnPresent: present, BaseIsPresent: present}
}

func (f *flow) Check(ctx context.Context, round int, work delegate.Work) ([]checks.Result, error) {
	if len(f.terms.Commands.Checks) == 0 {
		return nil, nil
	}
	defer f.Time(ctx, call.Checks)()
	f.label = f.labelOf(round, "checks")
	f.Progress(f.label + "checking out the work")
	if _, err := f.awaitWarm(); err != nil {
		return nil, err
	}
	checked, err := f.checks.Private(ctx, f.subject(work), f.terms.Commands)
	f.checked[work.Tree] = checked
	return checked.Results, cmp.Or(context.Cause(ctx), err)
}

func (f *flow) Review(ctx context.Context, round int, work delegate.Work, earlier []review.Finding) ([]review.Opinion, error) {
	background, err := briefing.Gather(ctx, f.repo.Repository, briefing.Subject{Base: f.state.Base(), Tree: work.Tree, Change: work.Change})
	if err != nil {
		return nil, err
	}
	background.Summary = f.spent.Answer
	done := f.Time(ctx, call.Checkout)
	clean, release, err := f.checks.Read(ctx, f.subject(work))
	done()
	if err != nil {
		return nil, err
	}
	defer release()
	f.keepApart(ctx)
	dismissed := f.Dismissed()
	brief := review.Brief{
		Scope: "another agent's work", Change: work.Change, Task: f.allTasks(), Background: background,
		Earlier: earlier, Dismissed: dismissed, Originals: strings.Join(f.originals, "\n\n"),
	}
	assessed := reviewing.Assess(ctx, f.Step, reviewing.Assignment{
		Plan: f.reviewer, First: call.NewThread(f.labelOf(round, "review")), Dir: clean.Dir, Repository: f.repo.Repository, Tree: work.Tree,
		Past:    workspace.Past{Base: f.state.Base(), Files: work.Change.Files},
		Prompts: review.Prompts(brief), Asks: brief.Asks(),
	})
	assessed.Opinions = reviewing.Identify(ctx, f.repo.Repository, work.Tree, assessed.Opinions, dismissed, earlier)
	if assessed.Moved != nil {
		f.reviewer, f.failedOver = *assessed.Moved, true
	}
	if f.failedOver && f.reviewsItself() {
		f.Warn("After the failover, " + f.worker.Traits.ID + " reviewed its own work, in a new conversation.")
	}
	read := assessed.Result
	f.spent.Absorb(read)
	f.reviewedBy = fmt.Sprintf("%s (%s)", read.Backend, cmp.Or(read.Model, "provider default"))
	switch {
	case assessed.OverBudget:
		return slices.DeleteFunc(assessed.Opinions, func(opinion review.Opinion) bool { return opinion.Assessment == nil }), delegate.ErrBudget
	case read.Error != nil:
		return assessed.Opinions, call.Concerning("The reviewer", read.Error)
	}
	drift, err := clean.Drift(ctx)
	if err == nil && len(drift) > 0 {
		err = contract.Errorf(contract.SandboxUnavailable, "The reviewer changed its copy of the code (%s), so its review does not count. Use another reviewer.", drift[0])
	}
	return assessed.Opinions, err
}
