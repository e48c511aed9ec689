package delegating

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/patch"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/sessions"
	"coagent8/storage"
	"coagent8/workspace"
)

// editPatch runs act under the session's lease, outside any run, and saves the state
// afterwards. It first reads in whatever a crash left in the worker's checkout.
// Without needsFiles, it also works when the user's repository is gone.
func editPatch(ctx context.Context, step *call.Step, needsFiles bool, act func(call.Repo, *patch.State) error) error {
	root := step.Workspace.Root
	var repo call.Repo
	unsaved, err := step.Jobs.Edit(ctx, root, step.Handle, func(record *sessions.Record) error {
		state, err := patch.Of(*record)
		if err != nil {
			return err
		}
		if repo, err = openFor(ctx, step, needsFiles); err != nil {
			return err
		}
		if state.Unread() {
			err = catchUp(ctx, step, repo, record.Backend, &state)
		}
		if state.Gaps() != "" {
			step.Warn("The patch lacks " + state.Gaps())
		}
		if err == nil {
			err = act(repo, &state)
		}
		state.StoreIn(record)
		return err
	})
	if unsaved != nil {
		step.Warn("The session could not be saved: " + unsaved.Error())
	} else if repo.Repository != nil {
		parkRecorded(ctx, step, repo)
	}
	return err
}

func openFor(ctx context.Context, step *call.Step, needsFiles bool) (repo call.Repo, err error) {
	root := step.Workspace.Root
	err = contract.Errorf(contract.WorkspaceInvalid,
		"The workspace %s is gone. Check it out there again or, to apply its patch elsewhere, run `coagent8 diff %s | git apply`.", root, step.Handle)
	if storage.Exists(root) {
		repo, err = step.OpenRepo(ctx)
	}
	if contract.HasCode(err, contract.WorkspaceInvalid) && !needsFiles {
		return step.OpenStore(ctx)
	}
	return repo, err
}

// parkRecorded gives up a checkout that a crash left, now that its work is saved.
func parkRecorded(ctx context.Context, step *call.Step, repo call.Repo) {
	if !storage.Exists(workerHome(repo)) {
		return
	}
	// If this fails, the checkout goes with the session.
	_, _ = step.Jobs.Edit(ctx, step.Workspace.Root, step.Handle, func(record *sessions.Record) error {
		if state, err := patch.Of(*record); err == nil && !state.Unrecorded() {
			step.Pool.Park(step.Workspace.Root, workerHome(repo), step.Handle, "")
		}
		return nil
	})
}

func catchUp(ctx context.Context, step *call.Step, repo call.Repo, backend string, state *patch.State) error {
	checkout, err := repo.OpenCheckout(ctx, filepath.Join(workerHome(repo), state.CheckoutPath()))
	if err == nil {
		tidy(step, backend, checkout)
		_, err = record(ctx, repo, checkout, state)
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case contract.HasCode(err, contract.SessionInvalid):
		state.Lost("its checkout is gone")
	default:
		state.Lost("its checkout could not be read: " + text.Clip(contract.AsError(err).Message, 300))
	}
	return nil
}

// CatchUp reads in what a crash left, before a session is closed and loses its checkout.
func CatchUp(ctx context.Context, step *call.Step, forgetTasks bool) error {
	return editPatch(ctx, step, false, func(_ call.Repo, state *patch.State) error {
		if forgetTasks {
			state.ForgetTasks()
		}
		return nil
	})
}

// Diff returns a delegation's patch, not redacted, as `git apply` reads it. After an
// apply and before the next round, it is the patch that was applied.
func Diff(ctx context.Context, step *call.Step) (content []byte, change workspace.Change, err error) {
	err = readPatch(ctx, step, func(repo call.Repo, base, tree string) error {
		if change, err = repo.Diff(ctx, base, tree); err == nil {
			content, err = repo.Patch(ctx, base, tree)
		}
		return err
	})
	return content, change, err
}

// Change is Diff without the patch's text.
func Change(ctx context.Context, step *call.Step) (change workspace.Change, err error) {
	err = readPatch(ctx, step, func(repo call.Repo, base, tree string) error {
		change, err = repo.Diff(ctx, base, tree)
		return err
	})
	return change, err
}

func readPatch(ctx context.Context, step *call.Step, read func(repo call.Repo, base, tree string) error) error {
	return editPatch(ctx, step, false, func(repo call.Repo, state *patch.State) error {
		shown := *state
		shown.Undone()
		return read(repo, shown.Base(), shown.Tree())
	})
}

// Stat has a line for each file of a change, and then the sums.
func Stat(change workspace.Change) string {
	var rows [][]string
	var added, deleted int
	for _, file := range change.Files {
		counts := fmt.Sprintf("+%d -%d", file.Added, file.Deleted)
		if file.Added+file.Deleted == 0 {
			counts = cmp.Or(file.Omitted, counts)
		}
		rows, added, deleted = append(rows, []string{file.String(), counts}), added+file.Added, deleted+file.Deleted
	}
	sums := fmt.Sprintf("%s changed, +%d -%d", text.Count(len(rows), "file"), added, deleted)
	return strings.TrimPrefix(text.Table(rows)+"\n"+sums, "\n")
}
