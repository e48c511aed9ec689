package workspace

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"maps"
	"slices"
)

// Rebase carries the change from base to tree over to the tree onto, merging as
// ApplyChange does. In merged, a text file that conflicts has markers, and any other
// conflict has the patch's side. Only our store is written to.
func (r *Repository) Rebase(ctx context.Context, base, tree, onto string) (merged string, conflicts []string, err error) {
	if err := r.checkTrees(base, tree, onto); err != nil {
		return "", nil, err
	}
	result, err := r.merge(ctx, base, onto, tree)
	if err != nil || len(result.conflicts) == 0 {
		return result.tree, nil, err
	}
	marked, err := r.Unresolved(ctx, result.tree, slices.Collect(maps.Keys(result.conflicts)))
	if err != nil {
		return "", nil, err
	}
	kept, dropped, taken := setOf(marked), listing{}, listing{}
	for name, patched := range result.conflicts {
		if kept[name] && name == undisplaced(name) {
			continue
		}
		dropped[name] = r.noEntry()
		if patched != (stored{}) {
			taken[undisplaced(name)] = patched
		}
	}
	merged, err = r.editTree(ctx, result.tree, append(dropped.entries(), taken.entries()...))
	return merged, result.paths(), err
}

// Unresolved picks the paths whose file in tree still has a marker that Rebase wrote.
func (r *Repository) Unresolved(ctx context.Context, tree string, paths []string) (marked []string, err error) {
	if err := r.checkTrees(tree); err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !isWorkTreePath(path) })
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = tree + ":" + path
	}
	err = r.bare.readObjects(ctx, names, func(i int, _, kind string, content io.Reader) error {
		if kind == "blob" && hasMarker(content) {
			marked = append(marked, paths[i])
		}
		return nil
	})
	return marked, err
}

func hasMarker(content io.Reader) bool {
	lines := bufio.NewReader(content)
	for atStart := true; ; {
		piece, more, err := lines.ReadLine()
		if err != nil {
			return false
		}
		if atStart && (isMarker(piece, "<", usersSide) || isMarker(piece, ">", patchSide)) {
			return true
		}
		atStart = !more
	}
}

// isMarker allows for the longer marker of a nested conflict, and the path after a rename's.
func isMarker(line []byte, sign, side string) bool {
	rest := bytes.TrimLeft(line, sign)
	label, _, _ := bytes.Cut(rest, []byte(":"))
	return len(line)-len(rest) >= 7 && string(label) == " "+side
}
