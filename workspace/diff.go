package workspace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Diff compares two trees, given by their full ids, for someone who reads source.
// Only fromTree's attributes can mark a file as generated, and no others count.
func (r *Repository) Diff(ctx context.Context, fromTree, toTree string) (Change, error) {
	if err := r.checkTrees(fromTree, toTree); err != nil || fromTree == toTree {
		return Change{}, err
	}
	d := diffReader{room: r.maxDiff}
	copies := readableCopies{parent: r.temp}
	defer copies.remove()
	err := r.bare.stream(ctx, nil, func(output *bufio.Reader) error {
		if d.output = output; !d.readFiles() || !d.readCounts() {
			return unexpectedOutput("diff-tree")
		}
		if err := r.sift(ctx, fromTree, &d, &copies); err != nil {
			return err
		}
		if !d.readPatches() {
			return unexpectedOutput("diff-tree")
		}
		return nil
	}, "diff-tree", "-r", "-z", "-M", "--raw", "--numstat", "-p", "--ignore-submodules=none", fromTree, toTree)
	if err == nil {
		err = copies.compare(ctx, r.bare, &d)
	}
	if err != nil {
		return Change{}, err
	}
	if !d.TooLarge {
		d.Largest, d.LargestBytes = "", 0
	}
	sortFiles(d.Files)
	return d.Change, nil
}

// diffReader reads diff-tree's three lists, which share one order: the files,
// their line counts, and their patches.
type diffReader struct {
	Change
	output *bufio.Reader
	// pairs has an item for each of Files.
	pairs []pair
	room  int
}

// pair is a file before and after the change.
type pair struct {
	modes, ids [2]string
	// sections is how many patches the file has: a change of type has two.
	sections int
	// copied says that the patch comes from readable copies, and not from diff-tree.
	copied bool
	// remark is added to the patch.
	remark string
}

// has reports whether the file exists on a side: 0 is before, and 1 after.
func (p pair) has(side int) bool { return p.modes[side] != "000000" }

func (d *diffReader) field() string {
	field, _ := d.output.ReadString(0)
	return strings.TrimSuffix(field, "\x00")
}

func (d *diffReader) comesNext(prefix string) bool {
	next, _ := d.output.Peek(len(prefix))
	return string(next) == prefix
}

func (d *diffReader) readFiles() bool {
	for d.comesNext(":") {
		entry := strings.Fields(d.field()) // two modes, two ids, status
		if len(entry) != 5 {
			return false
		}
		file, sections := File{Status: Status(entry[4][:1]), Path: d.field()}, 1
		switch file.Status {
		case Renamed:
			file.OldPath, file.Path = file.Path, d.field()
		case "T":
			file.Status, sections = Modified, 2
		}
		d.Files = append(d.Files, file)
		d.pairs = append(d.pairs, pair{modes: [2]string{entry[0][1:], entry[1]}, ids: [2]string(entry[2:4]), sections: sections})
	}
	return true
}

func (d *diffReader) readCounts() bool {
	for i := range d.Files {
		file, entry := &d.Files[i], strings.SplitN(d.field(), "\t", 3)
		if len(entry) == 3 && file.Status == Renamed && d.field() == file.OldPath {
			entry[2] = d.field()
		}
		if len(entry) != 3 || entry[2] != file.Path {
			return false
		}
		// A binary file has "-" for both.
		file.Added, _ = strconv.Atoi(entry[0])
		file.Deleted, _ = strconv.Atoi(entry[1])
		file.Omitted = omission(*file, entry[0] == "-")
	}
	return d.field() == ""
}

// A line of content always has a prefix, so none can pass for this.
const patchHeader = "diff --git "

func (d *diffReader) readPatches() bool {
	for i, pair := range d.pairs {
		patch := draft{}
		wanted := d.Files[i].Omitted == "" && !pair.copied
		if wanted {
			patch.room = d.room
		}
		for range pair.sections {
			if !d.comesNext(patchHeader) || !d.readSection(&patch) {
				return false
			}
		}
		if patch.add([]byte(pair.remark)); wanted {
			d.keep(&d.Files[i], &patch)
		}
	}
	_, err := d.output.Peek(1)
	return errors.Is(err, io.EOF)
}

// draft is a patch that is measured to its end, but held only as far as there is room.
type draft struct {
	held       []byte
	size, room int
}

func (p *draft) add(piece []byte) {
	if p.size += len(piece); p.size <= p.room {
		p.held = append(p.held, piece...)
	}
}

// keep gives a file its patch, if the change has room for it.
func (d *diffReader) keep(file *File, patch *draft) {
	if patch.size == len(patch.held) && isPointerPatch(patch.held) {
		file.Omitted = omittedPointer
		return
	}
	shown := escapeInvalid(patch.held)
	size := max(patch.size, len(shown))
	if size > d.LargestBytes {
		d.Largest, d.LargestBytes = file.Path, size
	}
	if size > d.room {
		d.TooLarge, d.room = true, 0
		return
	}
	file.Patch, d.room = shown, d.room-size
}

// readSection reads up to the next header, in pieces: a line may be of any length.
func (d *diffReader) readSection(patch *draft) bool {
	for {
		piece, err := d.output.ReadSlice('\n')
		switch patch.add(piece); {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil:
			return errors.Is(err, io.EOF)
		case d.comesNext(patchHeader):
			return true
		}
	}
}

// escapeInvalid keeps different bytes different, which U+FFFD would not.
func escapeInvalid(patch []byte) string {
	if utf8.Valid(patch) && bytes.IndexByte(patch, 0) < 0 {
		return string(patch)
	}
	var escaped strings.Builder
	for len(patch) > 0 {
		r, size := utf8.DecodeRune(patch)
		if r == 0 || r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&escaped, `\x%02x`, patch[0])
		} else {
			escaped.Write(patch[:size])
		}
		patch = patch[size:]
	}
	return escaped.String()
}
