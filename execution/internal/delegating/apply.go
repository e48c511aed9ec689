package delegating

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/patch"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/workspace"
)

// ApplyOptions say how a stored patch is applied.
type ApplyOptions struct {
	// Force overrides the outcome, an earlier apply, and an unfinished merge or rebase.
	Force bool
	// Branch, if set, is a new one that gets the patch as a commit.
	Branch string
	// SameBranch is for an apply that was asked for before the patch was made.
	SameBranch bool
}

// Apply merges a delegation's patch into the work tree, whole or not at all.
func Apply(ctx context.Context, step *call.Step, options ApplyOptions) (*result.Result, error) {
	outcome := &result.Result{Handle: step.Handle}
	return outcome, editPatch(ctx, step, true, func(repo call.Repo, state *patch.State) error {
		// Even an apply that is then refused must not leave half of an earlier one.
		if err := recoverApply(ctx, step, repo); err != nil {
			return err
		}
		undone, err := isUndone(ctx, repo, *state)
		if err != nil {
			return err
		}
		outcome.Applied = new(state.EverApplied() && !undone)
		next := *state
		if undone || options.Force || options.Branch != "" {
			next.Undone()
		}
		if err := checkResolved(ctx, step, repo, next); err != nil {
			return err
		}
		outcome.Warn(next.Caveats()...)
		// A patch that the user once forced in has not passed for that.
		switch {
		case next.IsApplied():
			outcome.Answer = appliedBefore
			return nil
		case !next.Unapplied():
			outcome.Answer, outcome.Negative = "There is nothing to apply: the patch is empty.", true
			return nil
		case !next.Passed() && !options.Force:
			return contract.Errorf(contract.PolicyDenied, "The outcome of %s is not `passed`, so nothing was applied. "+
				"Carry on with a new task, or %[2]sread `coagent8 diff %[1]s` and run `coagent8 apply --force %[1]s`.", step.Handle, contract.Either("ask the user to ", "else, if you are the user, "))
		case options.Branch != "":
			return commitOnBranch(ctx, step, repo, next, options.Branch, outcome)
		}
		if made := next.Origin().Branch; options.SameBranch {
			if err := checkBranch(ctx, step, repo, made, made); err != nil {
				return err
			}
		}
		written, err := applyToFiles(ctx, step, repo, &next, options.Force)
		switch {
		case err != nil:
		case len(written) == 0 && state.IsApplied():
			outcome.Answer = appliedBefore
		default:
			*state = next
			outcome.Answer, outcome.Applied, outcome.Changed = patch.AppliedNotice, new(true), workspace.Change{Files: written}.Names()
		}
		return err
	})
}

const appliedBefore = "The patch was applied before. Nothing has changed."

// checkBranch refuses a branch that the patch was not made on: nobody has asked for it there.
// If that one is not known, the branch on which the call began will do.
func checkBranch(ctx context.Context, step *call.Step, repo call.Repo, made, began string) error {
	position, err := repo.Position(ctx)
	if err == nil && position.Operation == "" && position.Branch != made && (made != "" || position.Branch != began) {
		return contract.Errorf(contract.ApplyConflict, "The branch has changed since the patch was begun, so nothing was applied. It is now %s. "+
			"Switch back and run `coagent8 apply %s`, or delegate with this handle and no task to check the patch here.", workspace.Quote(position.Branch), step.Handle)
	}
	return err
}

// checkResolved binds --force too: such a patch would write markers, or drop the user's side of a conflict.
func checkResolved(ctx context.Context, step *call.Step, repo call.Repo, state patch.State) error {
	open := state.Pending()
	if len(open) == 0 && len(state.Conflicts()) > 0 {
		change, err := repo.Diff(ctx, state.Base(), state.Tree())
		if err == nil {
			open, err = unresolved(ctx, repo, state, change)
		}
		if err != nil {
			return err
		}
	}
	if len(open) == 0 {
		return nil
	}
	return contract.Errorf(contract.ApplyConflict, "The patch has unresolved conflicts with your files, so nothing was applied: %s. "+
		"To have the worker resolve them, delegate with its handle and no task: `coagent8 delegate --session %s`.", text.List(workspace.QuoteAll(open), 10), step.Handle)
}

// isUndone says that the patch was applied, and that each file it touched is as before again.
func isUndone(ctx context.Context, repo call.Repo, state patch.State) (bool, error) {
	if !state.IsApplied() {
		return false, nil
	}
	before := state.Before()
	state.Undone()
	return repo.IsUndone(ctx, state.Base(), state.Tree(), before)
}

func applyToFiles(ctx context.Context, step *call.Step, repo call.Repo, state *patch.State, force bool) ([]workspace.File, error) {
	defer step.Time(ctx, call.Applying)()
	position, err := repo.Position(ctx)
	if err != nil {
		return nil, err
	}
	if position.Operation != "" && !force {
		return nil, contract.Errorf(contract.ApplyConflict, "Git is in the middle of a %s, so nothing was applied. "+
			"Finish or abort that, and run `coagent8 apply %s`. Only the user can apply it now, with --force.", position.Operation, step.Handle)
	}
	applied, err := repo.ApplyChange(ctx, workspace.ApplyOptions{Base: state.Base(), Tree: state.Tree(), Journal: step.Journal(step.Workspace.Root)})
	tellRecovery(step, applied.Recovery)
	if contract.HasCode(err, contract.ApplyConflict) {
		explained := *contract.AsError(err)
		explained.Message += fmt.Sprintf(" To have the patch brought up to your files, delegate with its handle and no task: `coagent8 delegate --session %s`.", step.Handle)
		return nil, &explained
	} else if err != nil {
		return nil, err
	}
	if applied.Moved && len(applied.Written) > 0 {
		step.Warn("Your files differ from those that the patch was made on, so the checks did not see the result. Run them again.")
	}
	state.Applied(applied.Before)
	return applied.Written, nil
}

// commitOnBranch leaves the patch waiting, since the user's files have not got it.
func commitOnBranch(ctx context.Context, step *call.Step, repo call.Repo, state patch.State, branch string, outcome *result.Result) error {
	defer step.Time(ctx, call.Applying)()
	change, err := repo.Diff(ctx, state.Base(), state.Tree())
	if err != nil {
		return err
	}
	commit, err := repo.CommitOnBranch(ctx, state.Base(), state.Tree(), branch, commitMessage(state.Tasks()))
	if err != nil {
		return err
	}
	if head, err := repo.Pin(ctx, "commit:HEAD"); err != nil || head.Tree != state.Base() {
		step.Warn("HEAD differs from the files that the patch was made on, so the checks did not see the result. Run them on the branch.")
	}
	outcome.Answer = fmt.Sprintf("The patch is committed as %.12s on the new branch %s. Your files, index and HEAD are untouched.", commit, workspace.Quote(branch))
	outcome.Changed = change.Names()
	return nil
}

// commitMessage has the first task's start as its subject, and below it whatever that leaves out.
func commitMessage(tasks []string) string {
	const longestSubject = 72
	whole := strings.Join(tasks, "\n\n")
	first, _, _ := strings.Cut(whole, "\n")
	subject := cmp.Or(text.Clip(strings.TrimSpace(first), longestSubject), "Apply a delegated patch")
	if body := strings.TrimSpace(strings.TrimPrefix(whole, subject)); body != "" {
		return subject + "\n\n" + body + "\n"
	}
	return subject + "\n"
}

// recoverApply deals with an apply that was cut short, and says what it did.
func recoverApply(ctx context.Context, step *call.Step, repo call.Repo) error {
	recovery, err := repo.RecoverApply(ctx, step.Journal(step.Workspace.Root))
	tellRecovery(step, recovery)
	return err
}

func tellRecovery(step *call.Step, recovery workspace.Recovery) {
	if recovery.RolledBack {
		step.Warn("An earlier apply was cut short, and has been rolled back: its files are as they were before it.")
	}
	if len(recovery.Left) > 0 {
		step.Warn("An earlier apply was cut short. Your files or HEAD have changed since, so nothing was rolled back, and these may hold part of its patch: " +
			text.List(workspace.QuoteAll(recovery.Left), 10))
	}
	if recovery.Copies != "" {
		step.Warn("The files as they were before that apply are kept in " + recovery.Copies)
	}
}
