package workspace

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"coagent8/storage"
)

// ResetOptions adjust Reset.
type ResetOptions struct {
	// KeepIgnored spares ignored files and nested repositories.
	KeepIgnored bool
}

// Reset makes the folder hold exactly a tree, whatever was done to it, and gives
// it a new .git. It rewrites only what differs. The ignore rules stay those of
// the first tree.
func (c *Checkout) Reset(ctx context.Context, tree string, options ResetOptions) error {
	r := c.repository
	if err := r.checkTrees(tree); err != nil {
		return err
	}
	wanted, err := r.bare.listTree(ctx, tree)
	if err != nil {
		return err
	}
	head, err := r.commitOnto(ctx, commit{id: c.record.Head, tree: c.record.Tree}, tree, "Snapshot")
	if err != nil {
		return err
	}
	if !isRealFolder(c.Dir) {
		if err := errors.Join(storage.RemoveTree(c.Dir), os.Mkdir(c.Dir, 0o700)); err != nil {
			return err
		}
	}
	if err := c.inspect(ctx, true, func(s *survey) error { return s.rewrite(ctx, tree, wanted, options) }); err != nil {
		return err
	}
	c.record.Tree, c.record.Head = tree, head
	return c.finish(ctx)
}

func (s *survey) rewrite(ctx context.Context, tree string, wanted listing, options ResetOptions) error {
	stale, err := s.switchIndex(ctx, tree, wanted)
	if err != nil {
		return err
	}
	stale = slices.Concat(stale, s.modified, s.added, s.litter)
	if !options.KeepIgnored {
		stale = slices.Concat(stale, s.ignored, s.nested)
	}
	for name, mode := range s.present {
		if s.tracked[name] != wanted[name] || mode.IsRegular() && mode&0o600 != 0o600 {
			stale = append(stale, name)
		}
	}
	// The survey reached each of these through real folders only.
	for _, name := range stale {
		if err := storage.RemoveTree(s.onDisk(name)); err != nil {
			return err
		}
		delete(s.present, name)
	}
	for _, folder := range slices.Backward(s.folders[1:]) {
		os.Remove(s.onDisk(folder)) // Only an empty one goes.
	}
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(name string) bool {
		_, present := s.present[name]
		return present
	})
	if _, err := s.control(s.Dir).with("GIT_INDEX_FILE", s.index).onPaths(ctx, missing, "checkout-index", "--force", "--index"); err != nil {
		return err
	}
	next := s.controlPath("index.next")
	if err := copyIfPresent(s.index, next); err != nil {
		return err
	}
	return os.Rename(next, s.controlPath("index"))
}

// switchIndex reads tree into the index. It returns the files that the new
// attributes would write differently.
func (s *survey) switchIndex(ctx context.Context, tree string, wanted listing) ([]string, error) {
	var names []string
	if !maps.Equal(s.tracked.named(attributesFile), wanted.named(attributesFile)) {
		names = slices.Collect(maps.Keys(s.present))
	}
	index, err := s.aside("empty")
	if err != nil {
		return nil, err
	}
	query := []string{"--cached", "text", "eol", "crlf", "ident", "working-tree-encoding"}
	before, err := index.attributes(ctx, names, query...)
	if err != nil {
		return nil, err
	}
	if _, err := s.verbatim(s.index).run(ctx, "read-tree", "--reset", tree); err != nil {
		return nil, err
	}
	after, err := index.attributes(ctx, names, query...)
	return slices.DeleteFunc(names, func(name string) bool { return before[name] == after[name] }), err
}
