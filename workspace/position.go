package workspace

import (
	"context"
	"path/filepath"
	"strings"

	"coagent8/storage"
)

const branchPrefix = "refs/heads/"

// Position is where the user stands in their repository.
type Position struct {
	// Branch is a short name, or for a detached HEAD the commit's id.
	Branch string
	// Operation is what Git is in the middle of in this work tree: "merge", "rebase",
	// "cherry-pick", "revert", "bisect", "am", or "" for nothing.
	Operation string
}

// Position reads the present branch and operation.
func (r *Repository) Position(ctx context.Context) (Position, error) {
	branch, err := r.headName(ctx)
	if err != nil {
		return Position{}, err
	}
	operation, err := r.operation(ctx)
	return Position{branch, operation}, err
}

func (r *Repository) headName(ctx context.Context) (string, error) {
	// With --short, the name would change as soon as a tag had the same one.
	ref, err := r.user.line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if matchedNothing(err) {
		return r.user.line(ctx, "rev-parse", "--verify", "HEAD")
	}
	return strings.TrimPrefix(ref, branchPrefix), err
}

// operation names a rebase before the merge or pick at which it has stopped.
func (r *Repository) operation(ctx context.Context) (string, error) {
	has := func(name string) bool { return stateOf(r.gitDir, name) != fileState{} }
	picking, reverting := has("CHERRY_PICK_HEAD"), has("REVERT_HEAD")
	if has("reftable") {
		found, err := r.commits(ctx, "CHERRY_PICK_HEAD", "REVERT_HEAD")
		if err != nil {
			return "", err
		}
		picking, reverting = found[0].id != "", found[1].id != ""
	}
	// Between two commits of a series, only this list is left.
	series, _ := storage.Read(filepath.Join(r.gitDir, "sequencer", "todo"), maxRules)
	switch {
	case has("rebase-apply/applying"):
		return "am", nil
	case has("rebase-apply"), has("rebase-merge"):
		return "rebase", nil
	case has("MERGE_HEAD"):
		return "merge", nil
	case reverting, strings.HasPrefix(string(series), "revert"):
		return "revert", nil
	case picking, len(series) > 0:
		return "cherry-pick", nil
	case has("BISECT_LOG"):
		return "bisect", nil
	default:
		return "", nil
	}
}
