package workspace

import (
	"context"
	"maps"
	"slices"
	"strings"

	"coagent8/internal/proc"
)

// storeBefore keeps the updates as a blob of ours. A tree would borrow from the
// user's store, and be lost to their `git gc`.
func (r *Repository) storeBefore(ctx context.Context, updates []update) (string, error) {
	var raw strings.Builder
	for _, u := range updates {
		raw.WriteString(":" + strings.Join([]string{u.oldMode, u.newMode, u.oldID, u.newID, "M"}, " ") + "\x00" + u.path + "\x00")
	}
	id, err := r.bare.execute(ctx, proc.RunOptions{Stdin: strings.NewReader(raw.String())}, []string{"hash-object", "-w", "--stdin"})
	return strings.TrimSpace(id), err
}

// IsUndone says whether every file that an apply touched is again as it was. before
// is that apply's Before. If it is empty, the patch's files are compared with base.
func (r *Repository) IsUndone(ctx context.Context, base, tree, before string) (bool, error) {
	updates, err := r.touchedBy(ctx, base, tree, before)
	if err != nil || len(updates) == 0 {
		return false, err
	}
	touched := map[string]bool{}
	for _, u := range updates {
		touched[u.path] = true
	}
	index, err := r.copyIndex()
	defer discardIndex(index)
	if err != nil {
		return false, err
	}
	status, err := index.status(ctx, skipSubmodules)
	if err != nil {
		return false, err
	}
	left, err := index.stage(ctx, slices.DeleteFunc(status.edits, func(e edit) bool { return !touched[e.path] }))
	if err != nil || len(left.paths()) > 0 {
		return false, err
	}
	present, err := index.listIndex(ctx)
	if err != nil {
		return false, err
	}
	for _, u := range updates {
		if u.oldMode != absentMode && present[u.path] != (stored{u.oldMode, u.oldID}) {
			return false, nil
		}
		// The index knows nothing of a new file that is ignored.
		if state := stateOf(r.root, u.path); u.oldMode == absentMode && state != (fileState{}) && !state.mode.IsDir() && !r.isBehindLink(u.path) {
			return false, nil
		}
	}
	hidden, err := r.hiddenAmong(ctx, index, touched)
	return err == nil && len(hidden) == 0, err
}

func (r *Repository) isBehindLink(path string) bool {
	return slices.ContainsFunc(parentsOf(path), func(folder string) bool { return !stateOf(r.root, folder).mode.IsDir() })
}

func (r *Repository) touchedBy(ctx context.Context, base, tree, before string) ([]update, error) {
	if err := r.checkTrees(base, tree); err != nil {
		return nil, err
	}
	if before == "" {
		return r.updatesBetween(ctx, base, tree)
	}
	if err := r.checkTrees(before); err != nil {
		return nil, err
	}
	raw, err := r.bare.run(ctx, "cat-file", "blob", before)
	if err != nil {
		return nil, err
	}
	return parseUpdates(raw)
}

// hiddenAmong lists those of the paths whose edits a flag in the index hides.
func (r *Repository) hiddenAmong(ctx context.Context, index git, paths map[string]bool) ([]string, error) {
	flagged, err := index.flagged(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(flagged, func(path string, _ fileState) bool { return !paths[path] })
	return r.hiddenEdits(ctx, flagged)
}
