package execution

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"coagent8/execution/internal/checking"
	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/models"
	"coagent8/review"
	"coagent8/workspace"
)

const (
	reviewKind = "review"
	// maxInstructions leaves every part room for its diff.
	maxInstructions = 256 << 10
)

// ReviewRequest asks for a verdict on a change. Every field is optional. With a
// Session, the scope and checks of the round before hold unless they are given again.
type ReviewRequest struct {
	Common
	CheckRequest
	// Scope says which change; the default is what is uncommitted.
	Scope        string
	Instructions string
	// Panel lists 2 to 5 of backend or backend:model. READY needs every one.
	Panel []string
	// DryRun shows what would be done, and does none of it.
	DryRun bool
}

// subject is a pinned change, and how it will be checked.
type subject struct {
	request ReviewRequest
	site
	snapshot *workspace.Snapshot
	commands checking.Commands
	// given are those of the commands that this call or an earlier round named.
	given checking.Commands
	// from is the folder nearest to which the project's file is looked for.
	from string
	// onPresent says that the snapshot is the user's present files, wherever it is reviewed.
	onPresent bool

	mu sync.Mutex
	// ifStable run once the snapshot has been seen to be unchanged.
	ifStable []func()
}

func (s *subject) whenStable(keep func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ifStable = append(s.ifStable, keep)
}

// Review pins a change, has an agent read it while the checks run, and derives
// the verdict.
func (e *Engine) Review(ctx context.Context, caller Caller, request ReviewRequest) *result.Result {
	return e.serve(ctx, caller, request.Common, turnLimits, func(ctx context.Context, c *call) (work, error) {
		seats, err := c.seats(reviewKind, request.Common, request.Panel)
		if err != nil {
			return work{}, err
		}
		s, err := c.pin(ctx, request)
		if err != nil {
			return work{}, err
		}
		if !review.Reviewable(s.snapshot.Change) {
			outcome := new(result.Result)
			outcome.Decide(review.Evidence{Change: s.snapshot.Change})
			return work{done: s.describe(outcome)}, nil
		}
		plan := func() ([]seat, []models.Need, error) {
			planned, needs, err := planSeats(ctx, seats, func(ctx context.Context, one *seat) (needs []models.Need, err error) {
				one.round, err = c.planRound(ctx, s, one.want, one.session)
				one.plan = one.round.plan
				return one.round.needs(), err
			})
			return planned, append(needs, c.needs(s.commands)...), err
		}
		if request.DryRun {
			return c.dryRun(ctx, s, plan)
		}
		seats, err = approved(ctx, c, plan)
		asked := s.snapshot.Scope + ": " + cmp.Or(s.request.Instructions, strings.Join(s.snapshot.Change.Names(), ", "))
		task := work{kind: reviewKind, request: asked, lead: leadOf(seats)}
		task.run = func(ctx context.Context, job *jobs.Job) *result.Result {
			if isPanel(seats) {
				return c.runPanelReview(ctx, job, task, s, seats)
			}
			return c.runReview(ctx, job, s, func(ctx context.Context, dir string) ([]review.Opinion, *result.Result) {
				return c.runRound(ctx, job, s, seats[0].round, dir)
			})
		}
		return task, err
	})
}

func (c *call) pin(ctx context.Context, request ReviewRequest) (*subject, error) {
	if request.Instructions = strings.TrimSpace(request.Instructions); len(request.Instructions) > maxInstructions {
		return nil, contract.Errorf(contract.InputLimit, "The instructions are over the limit of %d KiB. Name files instead of pasting them.", maxInstructions>>10)
	}
	s, memory := &subject{request: request}, memoryOf(c.session)
	var err error
	if s.site, err = c.openSite(ctx); err != nil {
		return nil, err
	}
	c.caller.report("pinning the change")
	if s.snapshot, err = s.repository.Pin(ctx, cmp.Or(strings.TrimSpace(request.Scope), memory.Scope)); err != nil {
		return nil, err
	}
	// The user will go on working, so their files cannot stand for the snapshot.
	s.onPresent = s.snapshot.InPlace
	s.snapshot.InPlace = s.onPresent && !request.Async
	if err := review.CheckSize(s.snapshot.Change); err != nil || !review.Reviewable(s.snapshot.Change) {
		return s, err
	}
	if s.given, err = request.commands(c.workspace); err != nil {
		return nil, err
	}
	if len(s.given.Checks) == 0 {
		// What the user typed is not approved for an agent that has the handle.
		if s.given = memory.Given; !request.Typed {
			s.given.Typed = nil
		}
	}
	// The base's file comes first, so that a change cannot drop its own checks.
	from := cmp.Or(c.callerFolder(), s.given.Folder, memory.From)
	s.commands, err = c.chooseCommands(ctx, s.given, from, s.repository, s.snapshot.Base, s.snapshot.Tree)
	if s.from = from; len(s.given.Checks) == 0 {
		c.warnings = append(c.warnings, projectEdits(s.snapshot.Change, from, s.commands.Project)...)
	}
	if s.snapshot.InPlace || s.onPresent && c.config.Checkouts.Carry {
		s.commands.Prepare = ""
	}
	return s, err
}

// projectEdits warns of a project's file that would be in force but for being the change's.
func projectEdits(change workspace.Change, from, inForce string) (warnings []string) {
	for _, folder := range upward(from) {
		name := path.Join(folder, projectFile)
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

func (s *subject) toCheck() checking.Subject {
	return checking.Subject{Base: s.snapshot.Base, Tree: s.snapshot.Tree, Change: s.snapshot.Change, Snapshot: s.snapshot, OnPresent: s.onPresent}
}

// describe adds what is true of the snapshot, whatever became of its review.
func (s *subject) describe(outcome *result.Result) *result.Result {
	outcome.Snapshot, outcome.Changed = s.snapshot.Label, s.snapshot.Change.Names()
	if outcome.Warn(s.snapshot.Warnings...); !s.snapshot.InPlace {
		outcome.Warn(s.repository.CheckoutWarnings()...)
	}
	return outcome
}
