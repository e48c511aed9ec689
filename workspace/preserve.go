package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"coagent8/internal/proc"
)

// Preserve copies what a tree borrows from the user's store into ours, where
// their `git gc` cannot reach it. What an earlier call copied is not copied again.
func (r *Repository) Preserve(ctx context.Context, tree string) error {
	if err := r.checkTrees(tree); err != nil {
		return err
	}
	marks, packs := r.preservedMarks(), filepath.Join(r.objects, "pack")
	if err := errors.Join(os.MkdirAll(marks, 0o700), os.MkdirAll(packs, 0o700)); err != nil {
		return err
	}
	earlier, err := os.ReadDir(marks)
	if err != nil {
		return err
	}
	revisions := []string{tree}
	for _, mark := range earlier {
		if mark.Name() == tree {
			return nil
		}
		if r.checkTrees(mark.Name()) == nil {
			revisions = append(revisions, "^"+mark.Name())
		}
	}
	_, err = r.bare.execute(ctx, proc.RunOptions{Stdin: strings.NewReader(strings.Join(revisions, "\n") + "\n"), MaxStdout: maxListing},
		[]string{"pack-objects", "--quiet", "--revs", "--window=0", "--compression=1", "--non-empty", filepath.Join(packs, "pack")})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(marks, tree), nil, 0o600)
}

// preservedMarks has an empty file for each preserved tree, made once its pack is whole.
func (r *Repository) preservedMarks() string { return filepath.Join(r.objects, "info", "preserved") }
