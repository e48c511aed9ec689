package execution

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/checking"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/security"
	"coagent8/sessions"
	"coagent8/workspace"
)

// patchState is what a delegation's session remembers. Trees are Git ids in the
// session's own object store.
type patchState struct {
	// The patch runs from Base to Tree. An apply moves Base up to Tree, so that a
	// further round merges cleanly, and leaves the old one in Former.
	Base   string `json:"base"`
	Tree   string `json:"tree"`
	Former string `json:"former,omitempty"`
	// Passed is the tree whose outcome was passed, if any.
	Passed string `json:"passed,omitempty"`
	// Unread says that the worker may have edited its checkout since Tree was read.
	Unread bool `json:"unread,omitempty"`
	// Gaps names what the worker made and Tree lacks, ready to show.
	Gaps string `json:"gaps,omitempty"`

	Label string `json:"label"`
	// Tasks are for the reviewer, redacted, and only as many as fit its prompt.
	Tasks    []string          `json:"tasks"`
	Scope    delegate.Scope    `json:"scope,omitempty"`
	Commands checking.Commands `json:"commands"`
	Reviewer string            `json:"reviewer"`
	// Checkout is the worker's place in its home. Without one, that is "work".
	Checkout string `json:"checkout,omitempty"`
}

func patchOf(record sessions.Record) (patchState, error) {
	var state patchState
	if json.Unmarshal(record.Patch, &state) != nil || state.Base == "" {
		return state, contract.Errorf(contract.SessionInvalid,
			"The session %s has no patch: it is not a delegation, never reached its first turn, or was closed. Delegate without a handle to start one.", record.Handle)
	}
	return state, nil
}

func (s *patchState) storeIn(record *sessions.Record) {
	record.Patch, _ = json.Marshal(s) // Our own types always encode.
	record.Unapplied = s.unapplied()
}

func (s *patchState) addTask(task string) {
	s.Tasks = append(s.Tasks, security.Clean(task))
	for len(s.Tasks) > 1 && len(strings.Join(s.Tasks, "")) > maxTask {
		s.Tasks = s.Tasks[1:]
	}
}

func (s *patchState) unapplied() bool { return s.Unread || s.Tree != s.Base }

func (s *patchState) passed() bool {
	return !s.Unread && s.Gaps == "" && s.Tree == s.Passed && s.unapplied()
}

// sameTerms says whether a tree that passed under one state would under the other.
func (s *patchState) sameTerms(other patchState) bool {
	return slices.Equal(s.Commands.Checks, other.Commands.Checks) && s.Commands.Prepare == other.Commands.Prepare &&
		s.Commands.Folder == other.Commands.Folder &&
		slices.Equal(s.Scope, other.Scope) && s.Reviewer == other.Reviewer
}

// record reads the worker's checkout, and makes its tree safe from the user's
// `git gc`.
func (s *patchState) record(ctx context.Context, repository *workspace.Repository, checkout *workspace.Checkout) (workspace.Reading, error) {
	read, err := checkout.ReadBack(ctx)
	if err == nil && read.Tree != s.Tree {
		err = repository.Preserve(ctx, read.Tree)
	}
	if err == nil {
		_, gaps := review.Omissions(workspace.Change{Unread: read.Unread})
		s.Tree, s.Unread, s.Gaps = read.Tree, false, text.List(gaps, 10)
	}
	return read, err
}

// catchUp reads what a crash left in the worker's checkout. If it cannot, the tree
// that was read last must do, or the patch could never be seen, applied or closed.
func (c *call) catchUp(ctx context.Context, at site, worker string, state *patchState) error {
	checkout, err := at.repository.OpenCheckout(ctx, filepath.Join(at.workerHome(), state.checkoutPath()))
	if err == nil {
		c.tidy(worker, checkout)
		_, err = state.record(ctx, at.repository, checkout)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	cause := "its checkout is gone"
	if !contract.HasCode(err, contract.SessionInvalid) {
		cause = "its checkout could not be read: " + text.Clip(contract.AsError(err).Message, 300)
	}
	state.Unread, state.Passed, state.Gaps = false, "", "any edit of the worker's last turn ["+cause+"]"
	return nil
}

// onPatch runs act under the lease of the outcome's session, with whatever the
// worker left in its checkout at a crash read in, and saves the state afterwards.
func (e *Engine) onPatch(ctx context.Context, caller Caller, root string, outcome *result.Result, act func(site, *sessions.Record, *patchState) error) error {
	if _, err := workspace.Resolve(workspace.Options{Path: root, Env: e.env}); err != nil {
		return contract.Errorf(contract.WorkspaceInvalid, "The workspace %s is gone, and a patch is read through its repository. Check it out there again.", root)
	}
	c := &call{engine: e, caller: caller, workspace: workspace.Workspace{Root: root, Dir: root}, handle: outcome.Handle}
	defer c.end()
	unsaved, err := e.jobs.Edit(ctx, root, c.handle, func(record *sessions.Record) error {
		state, err := patchOf(*record)
		if err != nil {
			return err
		}
		opened, err := c.openRepository(ctx)
		if err == nil && state.Unread {
			err = c.catchUp(ctx, opened, record.Backend, &state)
		}
		if state.Gaps != "" {
			outcome.Warn("The patch lacks " + state.Gaps)
		}
		if err == nil {
			err = act(opened, record, &state)
		}
		state.storeIn(record)
		return err
	})
	if unsaved != nil {
		outcome.Warn("The session could not be saved: " + unsaved.Error())
	}
	return err
}

// Diff returns a delegation's patch, not redacted, as `git apply` reads it. After
// an apply and before the next round, it is the patch that was applied.
func (e *Engine) Diff(ctx context.Context, caller Caller, request SessionRequest) (patch []byte, outcome *result.Result) {
	outcome = e.onSession(ctx, caller, request, func(ctx context.Context, root, handle string) (*result.Result, error) {
		outcome := &result.Result{Handle: handle}
		return outcome, e.onPatch(ctx, caller, root, outcome, func(at site, _ *sessions.Record, state *patchState) error {
			from := state.Base
			if !state.unapplied() {
				from = cmp.Or(state.Former, from)
			}
			change, err := at.repository.Diff(ctx, from, state.Tree)
			if outcome.Changed = change.Names(); err == nil {
				patch, err = at.repository.Patch(ctx, from, state.Tree)
			}
			return err
		})
	})
	return patch, outcome
}

// ApplyRequest names a delegation.
type ApplyRequest struct {
	SessionRequest
	// Force applies a patch that has not passed. Only the user may set it.
	Force bool
}

// Apply merges a delegation's patch into the work tree, whole or not at all.
func (e *Engine) Apply(ctx context.Context, caller Caller, request ApplyRequest) *result.Result {
	if err := cmp.Or(caller.mayWrite(), e.checkNotNested()); err != nil {
		return result.Failure(err)
	}
	return e.onSession(ctx, caller, request.SessionRequest, func(ctx context.Context, root, handle string) (*result.Result, error) {
		outcome := &result.Result{Handle: handle}
		return outcome, e.onPatch(ctx, caller, root, outcome, func(at site, record *sessions.Record, state *patchState) error {
			// Even an apply that is then refused must not leave half of an earlier one.
			if err := at.repository.Recover(ctx, e.journal(root)); err != nil {
				return err
			}
			switch outcome.Applied = new(state.Former != ""); {
			case !state.unapplied() && state.Former != "":
				outcome.Answer = "The patch was applied before. Nothing has changed."
				return nil
			case !state.unapplied():
				outcome.Answer, outcome.Negative = "There is nothing to apply: the patch is empty.", true
				return nil
			case !state.passed() && !request.Force:
				return contract.Errorf(contract.PolicyDenied, "The outcome of %s is not `passed`, so nothing was applied. "+
					"Carry on with a new task, or ask the user to read `coagent8 diff %[1]s` and run `coagent8 apply --force %[1]s`.", handle)
			}
			written, err := e.applyPatch(ctx, at.repository, record, state)
			outcome.Answer, outcome.Applied, outcome.Changed = appliedNotice, new(true), workspace.Change{Files: written}.Names()
			return err
		})
	})
}

func (e *Engine) applyPatch(ctx context.Context, repository *workspace.Repository, record *sessions.Record, state *patchState) ([]workspace.File, error) {
	written, err := repository.Apply(ctx, workspace.ApplyOptions{Base: state.Base, Tree: state.Tree, Journal: e.journal(record.Workspace)})
	if err == nil {
		state.Former, state.Base = state.Base, state.Tree
		state.storeIn(record)
	}
	return written, err
}

// journal is the folder in which applies to one workspace take turns.
func (e *Engine) journal(root string) string {
	return e.paths.State("applying", fmt.Sprintf("%.8x", sha256.Sum256([]byte(root))))
}
