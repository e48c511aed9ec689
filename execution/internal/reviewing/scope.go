package reviewing

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/security"
	"coagent8/workspace"
)

const maxNamed = 5

// narrowing is Git pathspecs, and the folder in which they were given.
type narrowing struct {
	Specs  []string `json:"specs"`
	Folder string   `json:"folder,omitempty"`
}

func (n narrowing) String() string { return listed(n.Specs) }

// key is equal for equal narrowings, and empty for none.
func (n narrowing) key() string {
	if len(n.Specs) == 0 {
		return ""
	}
	return fmt.Sprintf(" %q %q", n.Folder, slices.Sorted(slices.Values(n.Specs)))
}

func listed(paths []string) string { return text.List(workspace.QuoteAll(paths), maxNamed) }

// narrow applies the request's paths, or else those of the round before.
func (f *flow) narrow(ctx context.Context, known memory) error {
	f.paths = known.Paths
	if given := slices.DeleteFunc(slices.Clone(f.request.Paths), func(spec string) bool { return spec == "" }); len(given) > 0 {
		f.paths = narrowing{given, f.CallerFolder()}
	}
	if len(f.paths.Specs) == 0 {
		return nil
	}
	var changed []string
	for _, file := range f.snapshot.Change.Files {
		changed = append(changed, file.Path)
	}
	unmatched, err := f.repo.Narrow(ctx, f.snapshot, f.paths.Folder, f.paths.Specs)
	if change := f.snapshot.Change; len(change.Files)+len(change.Unread) == 0 && len(unmatched) == 0 {
		unmatched = f.paths.Specs // The exclusions took everything.
	}
	switch {
	// A fix may have undone all that a path of the round before matched.
	case err != nil || len(unmatched) == 0 || f.paths.key() == known.Paths.key():
		return err
	case len(changed) == 0:
		return contract.BadArgument("No changed file matches %s: the scope %s has no changed file. Give another scope.", listed(unmatched), f.snapshot.Scope)
	}
	return contract.BadArgument("No changed file matches %s. Correct or leave out the path, which is a Git pathspec from %s. The scope %s changes, from the top: %s.",
		listed(unmatched), cmp.Or(f.paths.Folder, "the repository's top"), f.snapshot.Scope, listed(changed))
}

// lookOutside refuses a follow-up that would show the reviewers the same change again,
// when the user has meanwhile edited what the scope does not see.
func (f *flow) lookOutside(ctx context.Context, known memory) error {
	snapshot := f.snapshot
	if f.request.DryRun && known.Present == "" {
		return nil
	}
	// This only spares a turn, so a file that Git cannot read, or an object that it has
	// pruned, is no reason to fail.
	f.present, _ = f.repo.Present(ctx, snapshot)
	same, open := f.roundBefore()
	cited := func(file workspace.File) bool {
		return slices.ContainsFunc(open, func(finding review.Finding) bool { return finding.File == file.Path })
	}
	if start, tip := snapshot.Commits(); start == tip && known.Start != "" && known.Start != start {
		committed := fmt.Sprintf("What was committed since the round before is outside the scope %s. The scope since:%.12s would see it.", snapshot.Scope, known.Start)
		if files := snapshot.Change.Files; len(files) > 0 && len(open) > 0 && !slices.ContainsFunc(files, cited) {
			return contract.BadArgument("No turn was started: the change has no file of an open finding. %s For other work, start a new review.", committed)
		}
		snapshot.Notices = append(snapshot.Notices, committed)
		return nil
	}
	edits, matched, _ := f.repo.EditsOutside(ctx, snapshot, known.Present, f.present, f.paths.Folder, f.paths.Specs)
	var unseen, beyondPaths []string
	fixed := false
	for _, edit := range edits {
		inChange := slices.ContainsFunc(snapshot.Change.Files, func(file workspace.File) bool { return file.Path == edit.Path })
		fixed = fixed || cited(edit) || inChange && len(open) > 0
		switch {
		case !cited(edit) && !mayBeFix(edit, snapshot.Change):
		case matched[edit.Path]:
			unseen = append(unseen, edit.Path)
		case cited(edit) || same && len(open) > 0:
			beyondPaths = append(beyondPaths, edit.Path)
		}
	}
	var outside string
	switch {
	case len(unseen) > 0:
		outside = fmt.Sprintf("Your edits to %s are outside the scope %s. Follow up with the scope %s, which would see them.", listed(unseen), snapshot.Scope, snapshot.Wider())
	case len(beyondPaths) > 0:
		outside = fmt.Sprintf("Your edits to %s are outside the paths %s. Follow up with paths that include them.", listed(beyondPaths), f.paths)
	default:
		return nil
	}
	// Work on other files must not stand in the way of a rebuttal.
	if same && fixed {
		return contract.BadArgument("No turn was started: the reviewer would see the same change again. %s If they are no fix, start a new review.", outside)
	}
	f.Warn(outside)
	return nil
}

// roundBefore says whether a reviewer has read this very change, and gives the open findings.
func (f *flow) roundBefore() (same bool, open []review.Finding) {
	for _, member := range f.panel.Members {
		if member.Step != nil {
			known := memoryOf(member.Step.Session)
			same = same || known.Whole != nil && known.Whole.Base == f.snapshot.Base && known.Whole.Tree == f.snapshot.Narrowed
			open = append(open, known.Open...)
		}
	}
	return same, slices.DeleteFunc(marked(open, f.Dismissed()), func(finding review.Finding) bool { return finding.Dismissed != "" })
}

// mayBeFix takes a new file of a kind that the change does not have for a check's output or a report.
func mayBeFix(edit workspace.File, change workspace.Change) bool {
	return edit.Status != workspace.Added ||
		slices.ContainsFunc(change.Files, func(file workspace.File) bool { return path.Ext(file.Path) == path.Ext(edit.Path) })
}

func (f *flow) scopeInWords() string {
	if f.snapshot.LeftOut == 0 {
		return f.snapshot.Scope
	}
	return f.snapshot.Scope + ", narrowed to " + f.paths.String()
}

func (f *flow) leftOutInWords() string {
	return text.Count(f.snapshot.LeftOut, "changed file") + " left out by paths"
}

func (f *flow) conflictsInWords() string {
	return security.Clean("unresolved conflicts: " + listed(f.conflicts))
}
