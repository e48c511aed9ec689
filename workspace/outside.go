package workspace

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// Wider names a scope that has the snapshot's change and all that the user has done since.
func (s *Snapshot) Wider() string {
	switch {
	case s.kind.endsInWorkTree():
		return s.Scope
	case s.kind == scopeStaged:
		return string(scopeUncommitted)
	case s.kind == scopeBase:
		return "since:" + strings.TrimPrefix(s.Scope, "base:")
	case s.start.id == "":
		return "since:" + s.tip.id[:12] // Nothing comes before a root commit.
	default:
		return "since:" + s.start.id[:12]
	}
}

// Present gives the tree of the user's files, or "" if they do not descend from the
// snapshot, as on another branch.
func (r *Repository) Present(ctx context.Context, s *Snapshot) (string, error) {
	if s.InPlace || s.kind.endsInWorkTree() {
		return s.Tree, nil
	}
	if s.kind == scopeCommit || s.kind == scopeRange {
		if _, err := r.user.run(ctx, "merge-base", "--is-ancestor", s.tip.id, "HEAD"); err != nil {
			if _, refused := errors.AsType[*gitFailure](err); refused {
				err = nil
			}
			return "", err
		}
	}
	index, err := r.copyIndex()
	defer discardIndex(index)
	if err != nil {
		return "", err
	}
	status, err := index.status(ctx, intoSubmodules)
	if err != nil {
		return "", err
	}
	if _, err := index.stage(ctx, status.edits); err != nil {
		return "", err
	}
	return index.line(ctx, "write-tree")
}

// EditsOutside lists, by Status and Path, what has changed from one Present to the next
// and is not so in the snapshot's Change. A file is Added if the snapshot lacks it.
// matched has those of them that the pathspecs, given in folder, would keep.
func (r *Repository) EditsOutside(ctx context.Context, s *Snapshot, before, now, folder string, pathspecs []string) (files []File, matched map[string]bool, err error) {
	if err := r.checkTrees(before, now); err != nil || before == now || now == s.Narrowed {
		return nil, nil, err
	}
	edited, err := r.matching(ctx, before, now, "")
	if err != nil {
		return nil, nil, err
	}
	listed, err := r.bare.run(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules=none", s.Narrowed, now)
	if err != nil {
		return nil, nil, err
	}
	for pair := range slices.Chunk(nulSeparated(listed), 2) {
		if len(pair) == 2 && edited[pair[1]] {
			files = append(files, File{Status: Status(strings.Replace(pair[0], "T", string(Modified), 1)), Path: pair[1]})
		}
	}
	if matched = edited; len(pathspecs) > 0 {
		matched, err = r.matching(ctx, before, now, folder, pathspecs...)
	}
	return files, matched, err
}
