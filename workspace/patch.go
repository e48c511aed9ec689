package workspace

import (
	"bytes"
	"context"

	"coagent8/internal/proc"
)

// Patch returns the whole change between two trees as `git apply` reads it,
// binary files included. Nothing is omitted or redacted.
func (r *Repository) Patch(ctx context.Context, fromTree, toTree string) ([]byte, error) {
	if err := r.checkTrees(fromTree, toTree); err != nil || fromTree == toTree {
		return nil, err
	}
	var patch bytes.Buffer
	_, err := r.bare.execute(ctx, proc.RunOptions{Stdout: &patch, MaxStdout: -1},
		[]string{"diff-tree", "-r", "-M", "-p", "--binary", "--full-index", "--ignore-submodules=none", fromTree, toTree})
	if err != nil {
		return nil, err
	}
	return patch.Bytes(), nil
}
