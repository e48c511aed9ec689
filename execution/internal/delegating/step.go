package delegating

import (
	"context"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/call"
	"coagent8/execution/internal/checking"
	"coagent8/execution/turn"
	"coagent8/workspace"
)

// Given is what another flow has settled for a delegation that is one of its steps.
type Given struct {
	// Advice is for the worker alone. Unlike the task, it is not stored or shown to a reviewer.
	Advice string
	// Start, if set, replaces the user's present files and the project's checks.
	Start *Start
	// Worker, if set, is a plan that has been approved already.
	Worker *turn.Plan
}

// Start is a pinned change to build on.
type Start struct {
	// Repository has Snapshot, which is the user's present files if OnPresent.
	Repository *workspace.Repository
	Snapshot   *workspace.Snapshot
	OnPresent  bool
	Commands   checking.Commands
}

// Delegation is a flow that another can run as a step, and then look into.
type Delegation interface {
	call.Flow
	// Worker is the plan of the last Plan.
	Worker() turn.Plan
	// Last is what Run observed of the last change.
	Last() Observed
}

// Observed is a patch and its judging. Repo holds its trees until the call ends.
type Observed struct {
	delegate.Report
	Repo     call.Repo
	Subject  checking.Subject
	Commands checking.Commands
	// Unopened are the changed source files that no check opened, and Opened those that one was seen to.
	Unopened, Opened []string
}

func (f *flow) Worker() turn.Plan { return f.worker }

func (f *flow) Last() Observed {
	checked := f.checked[f.last.Work.Tree]
	return Observed{Report: f.last, Repo: f.repo, Subject: f.subject(f.last.Work), Commands: f.terms.Commands, Unopened: checked.Unopened, Opened: checked.Opened}
}

// pin settles the files that the patch starts from, and its checks.
func (f *flow) pin(ctx context.Context, given, earlier checking.Commands) (_ checking.Commands, err error) {
	if start := f.given.Start; start != nil {
		f.present = start.Snapshot
		return start.Commands, f.repo.Adopt(ctx, start.Repository, start.Snapshot.Tree)
	}
	if err := recoverApply(ctx, f.Step, f.repo); err != nil {
		return given, err
	}
	f.Report("pinning your present state")
	if f.present, err = f.Pin(ctx, f.repo, ""); err != nil {
		return given, err
	}
	return f.chooseCommands(ctx, given, earlier)
}
