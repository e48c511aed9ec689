// Package reviewing is the flow of a review. Open pins the change and chooses its
// checks, Plan picks the reviewers and their prompts, and Run derives the verdict.
// What a finding is, and when it blocks, is the package review's to say.
package reviewing

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"coagent8/execution/internal/briefing"
	"coagent8/execution/internal/call"
	"coagent8/execution/internal/checking"
	"coagent8/execution/internal/fanout"
	"coagent8/execution/internal/panel"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/models"
	"coagent8/review"
	"coagent8/workspace"
)

// maxInstructions leaves every part room for its diff.
const maxInstructions = 256 << 10

// ReviewRequest asks for a verdict on a change. Every field is optional. With a
// Session, the scope, paths and checks of the round before hold unless they are given again.
type ReviewRequest struct {
	call.Common
	call.CheckRequest
	// Scope says which change; the default is what is uncommitted.
	Scope string
	// Paths are Git pathspecs, from the caller's folder. Only changed files that match
	// are reviewed.
	Paths        []string
	Instructions string
	// Panel lists 2 to 5 of [role=]backend[:model]. READY needs every one.
	Panel []string
	// DryRun shows what would be done, and does none of it.
	DryRun bool
	// Prove has other agents try the findings with tests.
	Prove bool
	// MaxCostUSD is nil for no limit.
	MaxCostUSD *float64
}

type flow struct {
	*call.Step
	request  ReviewRequest
	repo     call.Repo
	snapshot *workspace.Snapshot
	// onPresent says that the snapshot is the user's present files, wherever it is reviewed.
	onPresent bool
	// given are those of the commands that this call or an earlier round named.
	commands, given checking.Commands
	// from is the folder nearest to which the project's file is looked for.
	from string
	// paths narrow the snapshot. present is the tree of the user's files, if a fix could
	// be made there.
	paths   narrowing
	present string
	// conflicts are the changed files in which a merge is unresolved.
	conflicts []string

	background review.Background

	prover Prover
	// prepare is the project's, even if the review's own checks need none.
	prepare string

	panel *panel.Panel
	// rounds has one for each of its members.
	rounds []round
	// repeated, if a script has given them, stand for those rounds. settled are the whole ones after Run.
	repeated, settled []wholeRound
}

// Open pins the change.
func Open(ctx context.Context, step *call.Step, request ReviewRequest, prover Prover) (call.Flow, error) {
	if request.Instructions = strings.TrimSpace(request.Instructions); len(request.Instructions) > maxInstructions {
		return nil, contract.Errorf(contract.InputLimit, "The instructions are over the limit of %d KiB. Name files instead of pasting them.", maxInstructions>>10)
	}
	f, known := &flow{Step: step, request: request, prover: prover}, memoryOf(step.Session)
	var err error
	if f.panel, err = panel.Gather(step, call.ReviewKind, request.Common, request.Panel); err != nil {
		return nil, err
	}
	// A review only reads, and so cannot roll one back.
	if workspace.HalfApplied(f.Journal(f.Workspace.Root)) {
		f.Warn("An apply to this workspace has not finished, so its files may hold part of a patch. " +
			"If it was cut short, run `coagent8 apply` on it again, which first puts the files back unless you have built on them.")
	}
	if f.repo, err = f.OpenRepo(ctx); err != nil {
		return nil, err
	}
	f.Report("pinning the change")
	if f.snapshot, err = f.Pin(ctx, f.repo, cmp.Or(strings.TrimSpace(request.Scope), known.Scope)); err != nil {
		return nil, err
	}
	if err := f.cast(ctx); err != nil {
		return nil, err
	}
	if err := f.narrow(ctx, known); err != nil {
		return nil, err
	}
	if err := f.lookOutside(ctx, known); err != nil {
		return nil, err
	}
	if f.conflicts, err = f.repo.Conflicts(ctx, f.snapshot); err != nil {
		return nil, err
	}
	// After an async call the user goes on working, so their files cannot stand for the snapshot.
	f.onPresent = f.snapshot.InPlace
	f.snapshot.InPlace = f.onPresent && !request.Async && !request.Detached
	if err := review.CheckSize(f.snapshot.Change); err != nil || !review.Reviewable(f.snapshot.Change) {
		return f, err
	}
	awaitCommands := fanout.Start(func() (struct{}, error) { return struct{}{}, f.chooseCommands(ctx, known) })
	f.background, err = briefing.Gather(ctx, f.repo.Repository, briefing.Of(f.snapshot))
	_, unchosen := awaitCommands()
	return f, cmp.Or(err, unchosen)
}

func (f *flow) chooseCommands(ctx context.Context, known memory) (err error) {
	if f.given, err = f.GivenCommands(f.request.CheckRequest); err != nil {
		return err
	}
	if len(f.given.Checks) == 0 {
		f.given = call.Inherited(known.Given, f.request.CheckRequest)
	}
	f.from = cmp.Or(f.CallerFolder(), f.given.Folder, known.From)
	// The base's file comes first, so that a change cannot drop its own checks.
	f.commands, err = f.ChooseCommands(ctx, f.given, f.from, f.repo.Repository, f.snapshot.Base, f.snapshot.Tree)
	if len(f.given.Checks) == 0 {
		f.Warn(projectEdits(f.snapshot.Change, f.from, f.commands.Project)...)
	}
	if f.prepare = f.commands.Prepare; f.snapshot.InPlace || f.onPresent && f.Config.Checkouts.Carry {
		f.commands.Prepare = ""
	}
	return err
}

// projectEdits warns of a project's file that would be in force but for being the change's.
func projectEdits(change workspace.Change, from, inForce string) (warnings []string) {
	for _, folder := range call.Upward(from) {
		name := path.Join(folder, project.File)
		if slices.ContainsFunc(change.Files, func(file workspace.File) bool {
			return file.OldPath == name || file.Path == name && (folder != inForce || file.Status == workspace.Modified || file.Status == workspace.Deleted)
		}) {
			warnings = append(warnings, "The change edits "+workspace.Quote(name)+", so the checks are those that it had before.")
		}
		if folder == inForce {
			break
		}
	}
	return warnings
}

func (f *flow) Plan(ctx context.Context) (call.Plan, error) {
	if !review.Reviewable(f.snapshot.Change) {
		outcome := new(result.Result)
		outcome.Decide(review.Evidence{Change: f.snapshot.Change})
		return call.Plan{Done: f.describe(outcome)}, nil
	}
	f.rounds = make([]round, len(f.panel.Members))
	needs, err := f.panel.Plan(ctx, func(ctx context.Context, i int, member *panel.Member) (_ []models.Need, err error) {
		f.rounds[i], err = f.planRound(ctx, i, member.Want, member.Step)
		member.Plan = f.rounds[i].plan
		if err == nil && f.Meter != nil && f.rounds[i].repeat == nil {
			err = member.Plan.NeedsPrice("max_cost_usd")
		}
		return f.rounds[i].needs(), err
	})
	plan := call.Plan{Needs: append(needs, f.CommandNeeds(f.commands)...), Kind: call.ReviewKind, Request: f.asked(), Lead: f.panel.Lead()}
	if err == nil {
		if needs, err = f.planProvers(ctx); err != nil {
			return plan, err
		}
		for _, need := range needs {
			if !slices.Contains(plan.Needs, need) {
				plan.Needs = append(plan.Needs, need)
			}
		}
	}
	if f.request.DryRun {
		plan.Done, err = f.preview(ctx, plan.Needs, err)
	}
	return plan, err
}

// asked is the request as a session's history has it.
func (f *flow) asked() string {
	return f.scopeInWords() + ": " + cmp.Or(f.request.Instructions, strings.Join(f.snapshot.Change.Names(), ", "))
}

func (f *flow) subject() checking.Subject {
	return checking.Subject{Base: f.snapshot.Base, Tree: f.snapshot.Tree, Change: f.snapshot.Change, Snapshot: f.snapshot, OnPresent: f.onPresent}
}

// describe adds what is true of the snapshot, whatever became of its review.
func (f *flow) describe(outcome *result.Result) *result.Result {
	outcome.Snapshot, outcome.Changed = f.snapshot.Label, f.snapshot.Change.Names()
	outcome.LeftOut = f.snapshot.LeftOut
	outcome.Warn(f.snapshot.Warnings...)
	for _, notice := range f.snapshot.Notices {
		outcome.Notice("%s", notice)
	}
	if len(f.conflicts) > 0 {
		outcome.Block(f.conflictsInWords())
	}
	if outcome.Verdict != "" && len(f.paths.Specs) > 0 {
		outcome.Notes = append(outcome.Notes, f.leftOutInWords())
	}
	if !f.snapshot.InPlace {
		outcome.Warn(f.repo.CheckoutWarnings()...)
	}
	return outcome
}
