package workspace

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/text"
	"coagent8/security"
	"coagent8/workspace/internal/source"
)

const (
	generatedAttribute = "linguist-generated"
	maxSubmoduleLog    = 50
)

// sift tells source from the rest, where a name and Git's own guess do not settle it.
// An ordinary change costs one process.
func (r *Repository) sift(ctx context.Context, base string, d *diffReader, copies *readableCopies) error {
	var paths []string
	for _, file := range d.Files {
		paths = append(paths, file.Path, cmp.Or(file.OldPath, file.Path))
	}
	generated := newBaseAttribute(generatedAttribute, base, paths)
	attributes, names := generated.objects, slices.Clone(generated.objects)
	var blobs [][2]int // a file, and a side
	for i, file := range d.Files {
		if slices.Contains(d.pairs[i].modes[:], gitlinkMode) {
			r.describeSubmodule(ctx, &d.Files[i], &d.pairs[i])
		} else if file.Omitted == omittedBinary && !isLockFile(file.Path) || file.Omitted == "" && source.Doubtful(file.Path) {
			for side, id := range d.pairs[i].ids {
				if d.pairs[i].has(side) {
					names, blobs = append(names, id), append(blobs, [2]int{i, side})
				}
			}
		}
	}
	var sides [2]source.Content
	err := r.bare.readObjects(ctx, names, func(n int, id, kind string, content io.Reader) (err error) {
		if kind != "blob" {
			return nil
		}
		if n < len(attributes) {
			return generated.visit(n, id, kind, content)
		}
		i, side := blobs[n-len(attributes)][0], blobs[n-len(attributes)][1]
		name := [2]string{cmp.Or(d.Files[i].OldPath, d.Files[i].Path), d.Files[i].Path}[side]
		if sides[side], err = source.Read(name, content); err == nil && (side == 1 || !d.pairs[i].has(1)) {
			err, sides = d.judge(i, sides, copies), [2]source.Content{}
		}
		return err
	})
	if err != nil {
		return err
	}
	values, err := generated.values(ctx, r, paths)
	marked := func(name string) bool { return values[name] == "set" || values[name] == "true" }
	for i, file := range d.Files {
		// Both names count, or a rename would hide source.
		if file.Omitted == "" && marked(file.Path) && marked(cmp.Or(file.OldPath, file.Path)) {
			d.Files[i].Omitted, d.Files[i].Trimmed = omittedGenerated, ""
		}
	}
	return err
}

// judge leaves a file out, or has it compared by copies, or leaves it to diff-tree.
func (d *diffReader) judge(i int, sides [2]source.Content, copies *readableCopies) error {
	file, pair := &d.Files[i], &d.pairs[i]
	before, after := sides[0], sides[1]
	switch last := cmp.Or(after.Kind, before.Kind); {
	case last == source.Binary:
	// Source that becomes minified is still read, or one long line would hide it.
	case last == source.Minified && (before.Kind == last || before.Kind == "" && source.IsBundle(file.Path, after)):
		file.Omitted = omittedMinified
	case last == source.Notebook && bytes.Equal(before.Text, after.Text) && before.Outputs != after.Outputs &&
		file.Status == Modified && pair.modes[0] == pair.modes[1]:
		file.Omitted = omittedOutputs
	case file.Omitted == omittedBinary || before.Outputs+after.Outputs != "":
		file.Omitted, pair.copied, pair.remark = "", true, source.Remark(before, after)
		if before.Outputs != after.Outputs {
			file.Trimmed = omittedOutputs
		}
		return copies.add(i, before.Text, after.Text)
	}
	return nil
}

// describeSubmodule lists the commits of a move, if the user's copy has them.
func (r *Repository) describeSubmodule(ctx context.Context, file *File, pair *pair) {
	if file.Omitted != "" || pair.modes[1] != gitlinkMode || pair.ids[0] == pair.ids[1] {
		return
	}
	if pair.has(0) && pair.modes[0] != gitlinkMode {
		file.Trimmed = trimmedSubmodule // The file that it replaces is still shown.
		return
	}
	if file.Omitted = omittedSubmodule; !pair.has(0) || !filepath.IsLocal(file.Path) {
		return
	}
	inside := r.user
	inside.env = inside.env.Without("GIT_OBJECT_DIRECTORY", "GIT_WORK_TREE").With("GIT_DIR", filepath.Join(r.root, file.Path, ".git"))
	// Before Git 2.45, only this keeps a partial clone from fetching.
	log, err := inside.with("GIT_ALLOW_PROTOCOL", "none").line(ctx, "rev-list", "--left-right", "--no-commit-header", "--format=%m %h %s",
		"--encoding=UTF-8", fmt.Sprint("--max-count=", maxSubmoduleLog+1), pair.ids[0]+"..."+pair.ids[1], "--")
	if err != nil || log == "" {
		return
	}
	file.Omitted, file.Trimmed = "", trimmedSubmodule
	pair.remark = "(the submodule gains the commits marked > and loses those marked <; its files are left out on purpose)\n"
	for n, commit := range strings.Split(log, "\n") {
		if n == maxSubmoduleLog {
			commit = "and more"
		}
		pair.remark += "  " + text.Clip(security.Clean(commit), 200) + "\n"
	}
}
