package workspace

import (
	"context"
	"slices"
)

// Pinned is a snapshot as it is handed to another process that has the same object store.
type Pinned struct {
	snapshotFacts
}

type snapshotFacts struct {
	Snapshot   Snapshot
	Kind       scopeKind
	Start, Tip pinnedCommit
	Omitted    []File
	Gaps       []Gap
	Unmerged   []string
}

type pinnedCommit struct {
	ID, Tree  string
	HasParent bool
}

// Pinned must be taken before the snapshot is narrowed. It encodes as JSON.
func (s *Snapshot) Pinned() Pinned {
	facts := snapshotFacts{
		Snapshot: *s, Kind: s.kind, Omitted: slices.Clone(s.left.omitted), Gaps: slices.Clone(s.left.gaps), Unmerged: slices.Clone(s.unmerged),
		Start: pinnedCommit{s.start.id, s.start.tree, s.start.hasParent}, Tip: pinnedCommit{s.tip.id, s.tip.tree, s.tip.hasParent},
	}
	facts.Snapshot.Change = Change{} // JSON would spoil a path that is not UTF-8.
	return Pinned{facts}
}

// Resume gives the snapshot again. Drift from the work tree cannot be told for it.
func (r *Repository) Resume(ctx context.Context, p Pinned) (_ *Snapshot, err error) {
	s := p.Snapshot
	s.kind, s.left, s.unmerged = p.Kind, leftOut{omitted: p.Omitted, gaps: p.Gaps}, p.Unmerged
	s.start, s.tip = commit{p.Start.ID, p.Start.Tree, p.Start.HasParent}, commit{p.Tip.ID, p.Tip.Tree, p.Tip.HasParent}
	s.Change, err = r.Diff(ctx, s.Base, s.Tree)
	s.left.addTo(&s.Change)
	return &s, err
}
