package jsonc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
)

const (
	blanks   = " \t"
	lineEnds = "\r\n"
)

// leadingLineEnd returns the line end that text starts with, or "".
func leadingLineEnd(text string) string {
	for _, end := range []string{"\r\n", "\n", "\r"} {
		if strings.HasPrefix(text, end) {
			return end
		}
	}
	return ""
}

// commentLength measures the comment that text starts with, less any line end.
func commentLength(text string) int {
	if strings.HasPrefix(text, "//") {
		if end := strings.IndexAny(text, lineEnds); end >= 0 {
			return end
		}
		return len(text)
	}
	if body, ok := strings.CutPrefix(text, "/*"); ok {
		if end := strings.Index(body, "*/"); end >= 0 {
			return end + len("/**/")
		}
		return len(text)
	}
	return 0
}

// gap describes the space and comments between two tokens.
type gap struct {
	// firstBreak is the first line end outside a comment, or -1.
	firstBreak int
	// commentsEnd is where the last comment ends, or where the gap starts.
	commentsEnd       int
	endsInLineComment bool
}

func (d *Document) gap(from, to int) gap {
	g := gap{firstBreak: -1, commentsEnd: from}
	for i := from; i < to; i++ {
		if length := commentLength(d.text[i:to]); length > 0 {
			g.commentsEnd, g.endsInLineComment = i+length, d.text[i+1] == '/'
			i += length - 1
		} else if g.firstBreak < 0 && leadingLineEnd(d.text[i:]) != "" {
			g.firstBreak = i
		}
	}
	return g
}

func (d *Document) lineEnd() string {
	if first := strings.IndexAny(d.text, lineEnds); first >= 0 {
		return leadingLineEnd(d.text[first:])
	}
	return "\n"
}

// indentAt returns the indentation of the line that holds offset, and whether
// only that comes before offset on a line other than the first.
func (d *Document) indentAt(offset int) (indent string, startsLine bool) {
	start := strings.LastIndexAny(d.text[:offset], lineEnds) + 1
	line := d.text[start:offset]
	indent = line[:len(line)-len(strings.TrimLeft(line, blanks))]
	return indent, start > 0 && indent == line
}

// indentStep is the indentation of one level.
func (d *Document) indentStep() string {
	outer, _ := d.indentAt(d.root.StartOffset)
	for _, it := range itemsOf(&d.root) {
		if indent, startsLine := d.indentAt(it.start()); startsLine {
			return cmp.Or(strings.TrimPrefix(indent, outer), "  ")
		}
	}
	return "  "
}

// oneLine reports whether the document has content, and all of it on one line.
func (d *Document) oneLine() bool {
	return len(itemsOf(&d.root)) > 0 && !strings.ContainsAny(d.text[d.root.StartOffset:d.root.EndOffset], lineEnds)
}

// space is what follows a colon or a comma within a line.
func (d *Document) space() string {
	if items := itemsOf(&d.root); d.oneLine() && len(items[0].value.BeforeExtra) == 0 {
		return ""
	}
	return " "
}

// spread lays out compact JSON over lines, for an item with that indentation.
func (d *Document) spread(value, indent string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(value), indent, d.indentStep()) // It came from compact.
	return strings.ReplaceAll(out.String(), "\n", d.lineEnd())
}

func compact(value any) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(out.String(), "\n"), err
}
