package workspace

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"coagent8/internal/proc"
)

// Graft returns the tree onto, with some paths as the tree from has them. One that
// from lacks is removed. Only our store is written to.
func (r *Repository) Graft(ctx context.Context, onto, from string, paths []string) (string, error) {
	if err := r.checkTrees(onto, from); err != nil {
		return "", err
	}
	source, err := r.bare.listTree(ctx, from)
	if err != nil {
		return "", err
	}
	dropped, taken := listing{}, listing{}
	for _, name := range paths {
		if entry, has := source[name]; has {
			taken[name] = entry
		} else {
			dropped[name] = r.noEntry()
		}
	}
	return r.editTree(ctx, onto, append(dropped.entries(), taken.entries()...))
}

// noEntry removes a path from an index.
func (r *Repository) noEntry() stored { return stored{"0", strings.Repeat("0", len(r.emptyTree()))} }

// editTree sets entries, each as "MODE ID\tPATH". The mode 0 removes one.
func (r *Repository) editTree(ctx context.Context, tree string, entries []string) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	folder, err := os.MkdirTemp(r.temp, "index-")
	if err != nil {
		return "", err
	}
	// Nothing is checked out of this index, and a path that it refused would go unread.
	index := r.bare.with("GIT_INDEX_FILE", filepath.Join(folder, "index")).configured("core.protectNTFS=false", "core.protectHFS=false")
	defer discardIndex(index)
	if _, err := index.run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	output, err := index.capture(ctx, proc.RunOptions{Stdin: nulTerminated(entries)}, []string{"update-index", "-z", "--index-info"})
	if err != nil {
		return "", err
	}
	if strings.Contains(output.Stderr, "Ignoring path") {
		return "", &gitFailure{command: "update-index", stderr: output.Stderr}
	}
	return index.line(ctx, "write-tree", "--missing-ok")
}

// Adopt makes a tree of another session's store readable in ours. Both must be of
// the same repository, whose own objects are not copied.
func (r *Repository) Adopt(ctx context.Context, from *Repository, tree string) error {
	packs := filepath.Join(r.objects, "pack")
	if err := from.checkTrees(tree); err != nil {
		return err
	}
	if err := os.MkdirAll(packs, 0o700); err != nil {
		return err
	}
	_, err := from.bare.execute(ctx, proc.RunOptions{Stdin: strings.NewReader(tree + "\n"), MaxStdout: maxListing},
		[]string{"pack-objects", "--quiet", "--revs", "--local", "--window=0", "--compression=1", "--non-empty", filepath.Join(packs, "pack")})
	if err != nil {
		return err
	}
	return r.adoptLFS(from)
}
