package workspace

import (
	"context"
	"errors"
	"slices"
)

// baseline is a work tree as it was at one moment.
type baseline struct {
	// git has an index of that moment, which nothing writes again.
	git        git
	submodules string
	// excused are the paths that differed from that index even then.
	excused map[string]bool
	// unseen are the files that status cannot judge, so sizes and times must do.
	unseen map[string]fileState
}

func (l leftOut) paths() map[string]bool {
	paths := map[string]bool{}
	for _, file := range l.omitted {
		paths[file.Path] = true
	}
	for _, gap := range l.gaps {
		paths[gap.Path] = true
	}
	return paths
}

func (b baseline) drift(ctx context.Context) ([]File, error) {
	status, err := b.git.status(ctx, b.submodules)
	if err != nil {
		return nil, err
	}
	var files []File
	for _, edit := range status.edits {
		if _, unseen := b.unseen[edit.path]; !unseen && (!b.excused[edit.path] || edit.moved) {
			files = append(files, File{Status: edit.status, Path: edit.path})
		}
	}
	for path, before := range b.unseen {
		switch stateOf(b.git.dir, path) {
		case before:
		case fileState{}:
			files = append(files, File{Status: Deleted, Path: path})
		default:
			files = append(files, File{Status: Modified, Path: path})
		}
	}
	sortFiles(files)
	return files, nil
}

// Drift lists, by Status and Path, how the work tree now differs from a snapshot
// that is InPlace. For the scope staged, a file whose staged content has changed
// is Modified too.
func (r *Repository) Drift(ctx context.Context, s *Snapshot) ([]File, error) {
	if !s.InPlace {
		return nil, errors.New("the work tree was never this snapshot, so it cannot drift from it")
	}
	var files []File
	var restaged []string
	err := together(func() (err error) {
		files, err = s.baseline.drift(ctx)
		return err
	}, func() (err error) {
		if s.kind == scopeStaged {
			restaged, err = r.stagedSince(ctx, s.Tree)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, path := range restaged {
		files = append(files, File{Status: Modified, Path: path})
	}
	sortFiles(files)
	// A path that is new in both places must not pass for a mere untracked file.
	for i := 1; i < len(files); i++ {
		if files[i].Path == files[i-1].Path && files[i-1].Status == Added {
			files[i-1].Status = Modified
		}
	}
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path }), nil
}

// stagedSince lists the paths at which the user's index differs from tree.
func (r *Repository) stagedSince(ctx context.Context, tree string) ([]string, error) {
	index, err := r.copyIndex()
	defer discardIndex(index)
	if err != nil {
		return nil, err
	}
	output, err := index.run(ctx, "diff-index", "--cached", "--name-only", "-z", "--no-renames",
		"--ita-invisible-in-index", "--ignore-submodules=none", tree, "--")
	return nulSeparated(output), err
}
