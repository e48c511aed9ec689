// Package source tells from a file's content whether it is source, and gives it in a
// form that can be read.
package source

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"coagent8/internal/jsonc"
)

// Kind says what a file holds, in words that a reviewer is shown.
type Kind string

// The kinds. A file that does not exist has none.
const (
	Plain    Kind = "plain text"
	WithNUL  Kind = `text with NUL bytes, shown as \x00`
	UTF16    Kind = "UTF-16, shown decoded"
	Binary   Kind = "binary, not shown"
	Minified Kind = "minified"
	Notebook Kind = "a notebook"
)

const (
	// headSize is how far Git looks for a NUL.
	headSize = 8000
	maxSize  = 128 << 20
	longLine = 500
	// minBundle is the size below which a file costs too little to leave out on a guess.
	minBundle = 4 << 10
	// small is the size up to which a new or odd file that is named as source is read, whatever it looks like.
	small = 64 << 10
)

// Content is one version of a file.
type Content struct {
	Kind Kind
	// Text is what there is to read.
	Text []byte
	// Outputs is a digest of what a notebook's Text leaves out, or empty.
	Outputs string
}

// Doubtful reports whether a text file of this name may hold something other than source.
func Doubtful(name string) bool { return hasExtension(name, "ipynb "+minifiable) }

const (
	minifiable = "js mjs cjs css map"
	written    = "bash bat c cc cfg cjs clj cmd conf cpp cs css cxx dart erl ex exs fs go gradle groovy h hpp hs htm html ini java js json jsx " +
		"kt kts lua m md mjs mk php pl pm proto ps1 psd1 psm1 py r rb rc rs scala scss sh sql svelte swift tf toml ts tsx txt vb vbs vue xml yaml yml zig zsh"
)

func hasExtension(name, list string) bool {
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	return slices.Contains(strings.Fields(list), extension)
}

// Read judges a file. Of most binary ones it reads only the start.
func Read(name string, content io.Reader) (Content, error) {
	data, err := io.ReadAll(io.LimitReader(content, headSize))
	if err != nil {
		return Content{}, err
	}
	hasNUL := bytes.IndexByte(data, 0) >= 0
	if hasNUL && decode(name, data).Kind == Binary {
		return Content{Kind: Binary}, nil
	}
	whole := bytes.NewBuffer(data)
	if _, err := whole.ReadFrom(io.LimitReader(content, maxSize)); err != nil {
		return Content{}, err
	}
	switch data = whole.Bytes(); {
	case len(data) > maxSize:
		return Content{Kind: Binary}, nil
	case hasNUL:
		return decode(name, data), nil
	case hasExtension(name, "ipynb"):
		return readNotebook(data), nil
	case hasExtension(name, minifiable) && isMinified(name, data):
		return Content{Kind: Minified, Text: data}, nil
	}
	return Content{Kind: Plain, Text: data}, nil
}

// decode judges data that Git calls binary.
func decode(name string, data []byte) Content {
	// A video stream shares TypeScript's extension.
	video := hasExtension(name, "ts") && data[0] == 'G' && len(data) >= headSize
	named := hasExtension(name, written) && !video || bytes.HasPrefix(data, []byte("#!"))
	// A tool that knows no UTF-16 may have added a line break of one byte.
	even := data[:len(data)&^1]
	if decoded := jsonc.FromUTF16(even); decoded != string(even) {
		body, marked := strings.CutPrefix(decoded, "\ufeff")
		// Nearly any bytes decode to something, so with no mark it has to be mostly ASCII.
		if c := count([]byte(body)); marked && named || (marked || c.ascii > 1 && 4*c.ascii >= 3*c.all) && c.isText() {
			return Content{Kind: UTF16, Text: append([]byte(body), data[len(even):]...)}
		}
	}
	c := count(data)
	// In what is named as source, no number of NULs hides the text beside them.
	if named && (len(data) <= small || 10*c.odd <= c.all-c.nul) || c.isText() {
		return Content{Kind: WithNUL, Text: data}
	}
	return Content{Kind: Binary}
}

// census counts characters. The odd ones are controls and bytes that are not UTF-8.
type census struct{ all, ascii, nul, odd int }

func (c census) isText() bool { return 20*c.nul <= c.all && 100*c.odd <= c.all }

func count(data []byte) (c census) {
	for _, r := range string(data) {
		switch c.all++; {
		case r == 0:
			c.nul++
		case r == utf8.RuneError, r < ' ' && !strings.ContainsRune("\t\n\v\f\r\x1b", r):
			c.odd++
		case r < utf8.RuneSelf:
			c.ascii++
		}
	}
	return c
}

// isMinified wants nearly all of a file on long lines: a name alone hides nothing. Unless
// the name agrees, those must be dense code, and not data inside ordinary source.
func isMinified(name string, data []byte) bool {
	long, punctuation := 0, 0
	for line := range bytes.Lines(data) {
		if len(line) >= longLine {
			long += len(line)
			for _, mark := range []byte(";{}()") {
				punctuation += bytes.Count(line, []byte{mark})
			}
		}
	}
	if namedAsMinified(name) {
		return 2*long > len(data)
	}
	return long >= minBundle && 10*long >= 9*len(data) && 50*punctuation >= long
}

func namedAsMinified(name string) bool {
	return hasExtension(name, "map") || hasExtension(strings.TrimSuffix(name, path.Ext(name)), "min")
}

// IsBundle says whether a new file that looks minified may go unread. One long line is
// too easy a way to hide a small one.
func IsBundle(name string, content Content) bool {
	return namedAsMinified(name) || len(content.Text) > small
}

// Remark tells the reader of a diff how it differs from the file.
func Remark(before, after Content) string {
	switch {
	case before.Kind == Notebook || after.Kind == Notebook:
		return "(a notebook, with its outputs left out on purpose; these line numbers are not the file's, so search it for a finding's line)\n"
	case before.Kind == "" || after.Kind == "":
		return "(" + string(before.Kind+after.Kind) + ")\n"
	case before.Kind == after.Kind:
		return "(" + string(after.Kind) + ")\n"
	}
	return "(before: " + string(before.Kind) + "; after: " + string(after.Kind) + ")\n"
}
