package tomledit

import (
	"slices"
	"strings"
)

// editor changes text one entry at a time. Each change makes earlier entries stale.
type editor struct {
	text    string
	entries []entry
	newline string
}

func newEditor(text string) *editor {
	edit := &editor{text: text, entries: scan(text), newline: "\n"}
	if first, _, ended := strings.Cut(text, "\n"); ended && strings.HasSuffix(first, "\r") {
		edit.newline = "\r\n"
	}
	return edit
}

func (ed *editor) splice(from, to int, text string) {
	ed.text = ed.text[:from] + text + ed.text[to:]
	ed.entries = scan(ed.text)
}

func (ed *editor) last(matches func(entry) bool) (entry, bool) {
	for _, e := range slices.Backward(ed.entries) {
		if matches(e) {
			return e, true
		}
	}
	return entry{}, false
}

func (ed *editor) lineStart(at int) int { return strings.LastIndexByte(ed.text[:at], '\n') + 1 }

// lineEnd is the offset after the line's terminator, if it has one.
func (ed *editor) lineEnd(at int) int {
	if length := strings.IndexByte(ed.text[at:], '\n'); length >= 0 {
		return at + length + 1
	}
	return len(ed.text)
}

// beforeNewline steps back over a terminator that ends at the offset.
func (ed *editor) beforeNewline(at int) int {
	if rest, ended := strings.CutSuffix(ed.text[:at], "\n"); ended {
		return len(strings.TrimSuffix(rest, "\r"))
	}
	return at
}

// appendSection sets lines apart at the end. A file without a final newline
// stays without one, which is how removal knows not to leave one.
func (ed *editor) appendSection(lines []string) {
	section, end := strings.Join(lines, ed.newline), len(ed.text)
	switch {
	case end == 0:
		ed.splice(end, end, section+ed.newline)
	case strings.HasSuffix(ed.text, "\n"):
		ed.splice(end, end, ed.newline+section+ed.newline)
	default:
		ed.splice(end, end, ed.newline+ed.newline+section)
	}
}

// addLine writes a line below an entry, with the same indentation.
func (ed *editor) addLine(after entry, line string) {
	at := ed.beforeNewline(ed.lineEnd(after.end))
	ed.splice(at, at, ed.newline+ed.text[ed.lineStart(after.start):after.start]+line)
}

func (ed *editor) addMember(inline entry, text string) {
	if inline.tail == 0 {
		ed.splice(inline.valueStart+1, inline.valueStart+1, text)
	} else {
		ed.splice(inline.tail, inline.tail, ", "+text)
	}
}

// removeAll works from the end, so that no key outlives its header.
func (ed *editor) removeAll(matches func(entry) bool) {
	for e, found := ed.last(matches); found; e, found = ed.last(matches) {
		if e.kind == member {
			ed.removeMember(e)
		} else {
			ed.removeLine(e)
		}
	}
}

func (ed *editor) removeLine(e entry) {
	if next := skipBlanks(ed.text, e.end); strings.HasPrefix(ed.text[next:], "#") {
		ed.splice(e.start, next, "")
		return
	}
	from, to := ed.lineStart(e.start), ed.lineEnd(e.end)
	if above := ed.beforeNewline(from); e.kind == header && ed.lineStart(above) == above {
		from = above // The empty line that set the section apart.
	}
	if ed.text[to-1] != '\n' {
		from = ed.beforeNewline(from)
	}
	ed.splice(from, to, "")
}

// removeMember takes one comma along: the one before, or for a first member the one after.
func (ed *editor) removeMember(e entry) {
	if e.before != 0 {
		comma := ed.nextToken(e.before)
		kept := ed.text[comma+1 : e.start]
		if !strings.Contains(kept, "#") {
			kept = ""
		}
		ed.splice(comma, e.end, kept)
	} else if comma := ed.nextToken(e.end); ed.text[comma] == ',' {
		ed.splice(e.start, skipBlanks(ed.text, comma+1), ed.text[e.end:comma])
	} else {
		ed.splice(e.start, e.end, "")
	}
}

// nextToken skips the white space and comments inside an inline table.
func (ed *editor) nextToken(at int) int {
	for {
		if at = skipBlanks(ed.text, at); !strings.ContainsRune("#\r\n", rune(ed.text[at])) {
			return at
		}
		at = ed.lineEnd(at)
	}
}
