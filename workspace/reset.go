package workspace

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"slices"

	"coagent8/storage"
)

// ResetOptions adjust Reset.
type ResetOptions struct {
	// KeepIgnored spares ignored files, folders that ignore themselves, and nested
	// repositories. ReadBack never stores those files, whatever becomes of the rules.
	KeepIgnored bool
}

// Reset makes the folder hold exactly a tree, whatever was done to it, and gives
// it a new .git. It rewrites only what differs.
func (c *Checkout) Reset(ctx context.Context, tree string, options ResetOptions) error {
	r := c.repository
	if err := r.checkTrees(tree); err != nil {
		return err
	}
	wanted, err := r.bare.listTree(ctx, tree)
	if err != nil {
		return err
	}
	head := c.record.Head
	if !c.record.Staged {
		if head, err = r.commitOnto(ctx, commit{id: head, tree: c.record.Tree}, tree, "Snapshot"); err != nil {
			return err
		}
	}
	if !isRealFolder(c.Dir) {
		if err := errors.Join(storage.RemoveTree(c.Dir), os.Mkdir(c.Dir, 0o700)); err != nil {
			return err
		}
	}
	how := surveyOptions{unlock: true, adopt: options.KeepIgnored}
	if err := c.inspect(ctx, how, func(s *survey) error { return s.rewrite(ctx, tree, wanted, options) }); err != nil {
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
	if s.record.Prepared = nil; options.KeepIgnored {
		s.record.Prepared = setOf(s.ignored)
	} else {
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
	return s.writeOut(ctx, missing)
}

// Restore puts back the files of the tree that were changed or deleted, and lists
// them. Whatever else is there stays, .git included, unless it is in their way.
func (c *Checkout) Restore(ctx context.Context) (restored []string, err error) {
	err = c.inspect(ctx, surveyOptions{unlock: true}, func(s *survey) error {
		special := slices.DeleteFunc(s.litter, func(name string) bool { return s.tracked[name].id == "" || s.present[name].IsDir() })
		restored = slices.Sorted(slices.Values(slices.Concat(s.modified, s.deleted, special)))
		// Git converts a file by the attributes that it finds on disk.
		var attributes, others []string
		for _, name := range restored {
			if path.Base(name) == attributesFile {
				attributes = append(attributes, name)
			} else {
				others = append(others, name)
			}
		}
		return s.writeOut(ctx, slices.Concat(attributes, others))
	})
	if err != nil || len(restored) == 0 {
		return nil, err
	}
	if _, err := c.smudge(ctx); err != nil {
		return nil, err
	}
	return restored, c.saveRecord()
}

// writeOut writes files of the survey's index in order, and makes that index ours.
// Git replaces a link that stands for a folder, and does not follow it.
func (s *survey) writeOut(ctx context.Context, names []string) error {
	if _, err := s.control(s.Dir).with("GIT_INDEX_FILE", s.index).onPaths(ctx, names, "checkout-index", "--force", "--index"); err != nil {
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
