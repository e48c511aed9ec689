package workspace

import (
	"context"
	"maps"
	"slices"

	"coagent8/internal/contract"
	"coagent8/internal/text"
)

// Snapshot is a change, pinned to two trees.
type Snapshot struct {
	// Scope is canonical, and valid as a scope again.
	Scope string
	// Label names the snapshot, as "3f2a9c1+uncommitted#<tree id>".
	Label string
	// Base and Tree are the ids of the trees before and after the change.
	Base, Tree string
	// InPlace says that the work tree is the snapshot.
	InPlace  bool
	Change   Change
	Warnings []string
	Notices  []string
	// Narrowed is Base with only Change made to it. That is Tree, unless Narrow has
	// left files out; LeftOut counts those.
	Narrowed string
	LeftOut  int

	kind scopeKind
	// start and tip are the commits of Base and of the end of the snapshot's history,
	// if it has them.
	start, tip commit
	baseline   baseline
	// left is what no tree holds, and unmerged what the index has in conflict.
	left     leftOut
	unmerged []string
}

// Commits gives the ids that bound the scope's history: its own commits are from..to.
// They are equal for uncommitted and staged. One that does not exist is "".
func (s *Snapshot) Commits() (from, to string) { return s.start.id, s.tip.id }

// Pin records the change that a scope names. The empty scope is "uncommitted".
func (r *Repository) Pin(ctx context.Context, scope string) (*Snapshot, error) {
	parsed, err := r.readScope(ctx, scope)
	if err != nil {
		return nil, err
	}
	index, err := r.copyIndex()
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Scope: parsed.String(), kind: parsed.kind, baseline: baseline{git: index, submodules: intoSubmodules}}
	var hidden []string
	err = together(func() error {
		switch parsed.kind {
		case scopeUncommitted:
			return r.pinWorkTree(ctx, s, func() error { return r.startAtHead(ctx, s) })
		case scopeSince:
			return r.pinWorkTree(ctx, s, func() error { return r.startAtBase(ctx, s, parsed) })
		case scopeStaged:
			return r.pinStaged(ctx, s)
		default:
			return r.pinCommitted(ctx, s, parsed)
		}
	}, func() (err error) {
		// Staging replaces the index meanwhile, but atomically, and leaves flags alone.
		if s.baseline.unseen, err = index.flagged(ctx); err == nil {
			hidden, err = r.hiddenEdits(ctx, s.baseline.unseen)
		}
		return err
	})
	if err != nil {
		discardIndex(index)
		return nil, err
	}
	s.Label, s.Narrowed = s.Label+"#"+s.Tree, s.Tree
	if len(hidden) > 0 {
		s.InPlace = s.kind.endsInWorkTree()
		if s.InPlace || s.kind == scopeBase {
			s.warn("Edits hidden by assume-unchanged or skip-worktree are left out: " + listPaths(hidden) + ".")
		}
	}
	// A sparse checkout may lack the very files that changed.
	s.InPlace = s.InPlace && !slices.ContainsFunc(s.Change.Files, func(file File) bool {
		return file.Status != Deleted && stateOf(r.root, file.Path) == fileState{}
	})
	if !s.InPlace {
		discardIndex(index)
	}
	return s, nil
}

// CheckoutWarnings say what a private checkout of this repository lacks.
func (r *Repository) CheckoutWarnings() []string {
	if stateOf(r.root, ".gitmodules").size > 0 {
		return []string{"Submodules are empty folders in the private checkout. Only checks get a copy, and only of one that is unchanged."}
	}
	return nil
}

// pinWorkTree ends the change at the user's files, while start finds where it begins.
func (r *Repository) pinWorkTree(ctx context.Context, s *Snapshot, start func() error) error {
	index := s.baseline.git
	var left leftOut
	err := together(start, func() error {
		status, err := index.status(ctx, intoSubmodules)
		if err != nil {
			return err
		}
		if s.unmerged = status.conflicts(); len(s.unmerged) > 0 {
			s.warn("Unresolved conflicts are taken as they stand, markers included: " + listPaths(s.unmerged) + ".")
		}
		if left, err = index.stage(ctx, status.edits); err != nil {
			return err
		}
		for _, path := range status.unseen {
			left.gaps = append(left.gaps, Gap{path, gapUnreadable})
		}
		if skipped := slices.Concat(left.unreadable, status.closed); len(skipped) > 0 {
			s.warn("These cannot be read, and are left out: " + listPaths(skipped) + ". Change their permissions, or have Git ignore them.")
		}
		s.Tree, err = index.line(ctx, "write-tree")
		return err
	})
	if err != nil {
		return err
	}
	if s.Change, err = r.Diff(ctx, s.Base, s.Tree); err != nil {
		return err
	}
	s.InPlace, s.left = true, left
	left.addTo(&s.Change)
	s.baseline.excused = left.paths()
	maps.Copy(s.baseline.excused, setOf(left.unreadable))
	return nil
}

func (l leftOut) addTo(change *Change) {
	change.Unread, change.Files = append(change.Unread, l.gaps...), append(change.Files, l.omitted...)
	sortFiles(change.Files)
}

func (r *Repository) pinStaged(ctx context.Context, s *Snapshot) error {
	index := s.baseline.git
	return together(func() error {
		status, err := index.status(ctx, intoSubmodules)
		if conflicts := status.conflicts(); len(conflicts) > 0 {
			return contract.Errorf(contract.WorkspaceInvalid,
				"The index has unresolved conflicts: %s. Resolve and stage them, or use the scope uncommitted.", listPaths(conflicts))
		}
		s.InPlace = len(status.edits) == 0
		return err
	}, func() error {
		err := together(func() error { return r.startAtHead(ctx, s) }, func() (err error) {
			s.Tree, err = index.line(ctx, "write-tree")
			return err
		})
		if err == nil {
			s.Change, err = r.Diff(ctx, s.Base, s.Tree)
		}
		return err
	})
}

func (r *Repository) startAtHead(ctx context.Context, s *Snapshot) error {
	found, err := r.commits(ctx, "HEAD")
	s.start, s.tip = found[0], found[0]
	if s.Base, s.Label = s.tip.tree, s.tip.short()+"+"+string(s.kind); s.Base == "" {
		s.Base = r.emptyTree()
	}
	return err
}

func (r *Repository) startAtBase(ctx context.Context, s *Snapshot, parsed scope) error {
	ends, err := r.resolve(ctx, parsed)
	s.bound(ends, parsed)
	s.Label += "+" + string(scopeUncommitted)
	return err
}

// bound leaves Tree alone, which may be being written.
func (s *Snapshot) bound(ends span, parsed scope) {
	s.start, s.tip, s.Base, s.Label = ends.base, ends.tip, ends.base.tree, ends.tip.short()
	if parsed.kind != scopeCommit {
		s.Label = ends.base.short() + ".." + s.Label
	}
	if ends.upstream != "" {
		s.Notices = append(s.Notices, Quote(parsed.from)+" is behind "+Quote(ends.upstream)+", so the change starts at the merge base with "+Quote(ends.upstream)+".")
	}
}

func (r *Repository) pinCommitted(ctx context.Context, s *Snapshot, parsed scope) error {
	ends, err := r.resolve(ctx, parsed)
	if err != nil {
		return err
	}
	s.bound(ends, parsed)
	s.Tree = ends.tip.tree
	return together(func() (err error) {
		s.Change, err = r.Diff(ctx, s.Base, s.Tree)
		return err
	}, func() error {
		if s.Tree != ends.head.tree {
			return nil
		}
		status, err := s.baseline.git.status(ctx, intoSubmodules)
		if s.InPlace = !status.staged && len(status.edits) == 0; !s.InPlace && parsed.kind == scopeBase {
			s.warn("Uncommitted changes are left out. Commit them, or review them too with the scope " + s.Wider() + ".")
		}
		return err
	})
}

// hiddenEdits are those of the flagged files that differ from the index.
func (r *Repository) hiddenEdits(ctx context.Context, flagged map[string]fileState) (hidden []string, err error) {
	if len(flagged) == 0 {
		return nil, nil
	}
	index, err := r.copyIndex()
	defer discardIndex(index)
	if err != nil {
		return nil, err
	}
	// Git takes only one of these at a time.
	for _, option := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if err := index.updateIndex(ctx, slices.Collect(maps.Keys(flagged)), option); err != nil {
			return nil, err
		}
	}
	status, err := index.status(ctx, skipSubmodules)
	for _, edit := range status.edits {
		if _, ok := flagged[edit.path]; ok {
			hidden = append(hidden, edit.path)
		}
	}
	return hidden, err
}

func (s *Snapshot) warn(warning string) { s.Warnings = append(s.Warnings, warning) }

func listPaths(paths []string) string { return text.List(QuoteAll(paths), 5) }
