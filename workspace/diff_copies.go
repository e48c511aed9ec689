package workspace

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// readableCopies holds both sides of the files that Git cannot usefully compare as they
// are, in the folders a and b and under their numbers.
type readableCopies struct {
	parent, dir string
	// differing are the files whose copies are not the same, in order.
	differing []int
}

func (c *readableCopies) add(i int, before, after []byte) (err error) {
	if bytes.Equal(before, after) {
		return nil
	}
	if c.dir == "" {
		if c.dir, err = os.MkdirTemp(c.parent, "copies-"); err != nil {
			return err
		}
	}
	c.differing = append(c.differing, i)
	write := func(side string, content []byte) error {
		return errors.Join(os.MkdirAll(filepath.Join(c.dir, side), 0o700), os.WriteFile(filepath.Join(c.dir, side, copyName(i)), content, 0o600))
	}
	return errors.Join(write("a", before), write("b", after))
}

func copyName(i int) string { return fmt.Sprintf("%09d", i) }

func (c *readableCopies) remove() {
	if c.dir != "" {
		os.RemoveAll(c.dir)
	}
}

// compare gives the copied files their patches, with one process for all.
func (c *readableCopies) compare(ctx context.Context, bare git, d *diffReader) error {
	understood := false
	read := func(output *bufio.Reader) error {
		d.output = output
		understood = c.readPatches(d)
		return nil
	}
	if len(c.differing) == 0 {
		return read(nil)
	}
	bare.dir = c.dir
	err := bare.stream(ctx, nil, read, "diff", "--no-index", "--text", "--no-renames", "--no-prefix", "--", "a", "b")
	// An exit of 1 says that they differ.
	if failure, ok := errors.AsType[*gitFailure](err); err != nil && (!ok || failure.exit.Code != 1) {
		return err
	}
	if !understood {
		return unexpectedOutput("diff")
	}
	return nil
}

func (c *readableCopies) readPatches(d *diffReader) bool {
	for i, pair := range d.pairs {
		if !pair.copied {
			continue
		}
		file, patch := &d.Files[i], draft{room: d.room}
		patch.add([]byte(pair.heading(*file)))
		if len(c.differing) > 0 && c.differing[0] == i {
			if c.differing = c.differing[1:]; !d.comesNext(patchHeader+"a/"+copyName(i)) || !d.skipToHunk() || !d.readSection(&patch) {
				return false
			}
		}
		if file.Omitted != "" {
			continue
		}
		if d.keep(file, &patch); file.Added+file.Deleted == 0 {
			_, hunks, _ := bytes.Cut(patch.held, []byte("\n@@ "))
			file.Added, file.Deleted = bytes.Count(hunks, []byte("\n+")), bytes.Count(hunks, []byte("\n-"))
		}
	}
	return true
}

func (d *diffReader) skipToHunk() bool {
	for !d.comesNext("@@ ") {
		if _, err := d.output.ReadSlice('\n'); err != nil {
			return false
		}
	}
	return true
}

// heading stands in for Git's, which would name the copies.
func (p pair) heading(file File) string {
	before, after := Quote("a/"+cmp.Or(file.OldPath, file.Path)), Quote("b/"+file.Path)
	heading := patchHeader + before + " " + after + "\n"
	switch {
	case !p.has(0):
		heading, before = heading+"new file mode "+p.modes[1]+"\n", nowhere
	case !p.has(1):
		heading, after = heading+"deleted file mode "+p.modes[0]+"\n", nowhere
	case p.modes[0] != p.modes[1]:
		heading += "old mode " + p.modes[0] + "\nnew mode " + p.modes[1] + "\n"
	}
	return heading + p.remark + "--- " + before + "\n+++ " + after + "\n"
}
