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

// Diff compares two trees, given by their full ids.
func (r *Repository) Diff(ctx context.Context, fromTree, toTree string) (Change, error) {
	if err := r.checkTrees(fromTree, toTree); err != nil || fromTree == toTree {
		return Change{}, err
	}
	diff := diffReader{room: r.maxDiff}
	err := r.bare.stream(ctx, nil, diff.read,
		"diff-tree", "-r", "-z", "-M", "--raw", "--numstat", "-p", "--ignore-submodules=none", fromTree, toTree)
	if err != nil {
		return Change{}, err
	}
	sortFiles(diff.Files)
	return diff.Change, nil
}

// diffReader reads diff-tree's three lists, which share one order: the files,
// their line counts, and their patches.
type diffReader struct {
	Change
	output *bufio.Reader
	// sections is how many patches each file has: a change of type has two.
	sections []int
	room     int
}

func (d *diffReader) read(output *bufio.Reader) error {
	d.output = output
	if !d.readFiles() || !d.readCounts() || !d.readPatches() {
		return unexpectedOutput("diff-tree")
	}
	return nil
}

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
		d.Files, d.sections = append(d.Files, file), append(d.sections, sections)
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
	for i := range d.Files {
		var patch bytes.Buffer
		for range d.sections[i] {
			if !d.comesNext(patchHeader) || !d.readSection(&patch, d.Files[i].Omitted == "") {
				return false
			}
			if d.TooLarge {
				return true
			}
		}
		if isPointerPatch(patch.Bytes()) {
			d.Files[i].Omitted = omittedPointer
			continue
		}
		shown := escapeInvalid(patch.Bytes())
		if d.room -= len(shown); d.room < 0 {
			d.TooLarge = true
			return true
		}
		d.Files[i].Patch = shown
	}
	_, err := d.output.Peek(1)
	return errors.Is(err, io.EOF)
}

// readSection reads up to the next header, in pieces: a line may be of any length.
func (d *diffReader) readSection(patch *bytes.Buffer, keep bool) bool {
	for {
		piece, err := d.output.ReadSlice('\n')
		if keep {
			patch.Write(piece)
		}
		switch {
		case patch.Len() > d.room:
			d.TooLarge = true
			return true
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
	if utf8.Valid(patch) {
		return string(patch)
	}
	var escaped strings.Builder
	for len(patch) > 0 {
		r, size := utf8.DecodeRune(patch)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&escaped, `\x%02x`, patch[0])
		} else {
			escaped.Write(patch[:size])
		}
		patch = patch[size:]
	}
	return escaped.String()
}
