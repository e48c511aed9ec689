package security

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// sequence is the kind of terminal escape sequence that is being dropped.
type sequence uint8

const (
	noSequence      sequence = iota
	afterEscape              // ESC
	shortSequence            // ESC and intermediate bytes, as in ESC ( B
	controlSequence          // CSI: colours and cursor movement
	commandString            // OSC, DCS, SOS, PM and APC: titles, links, the clipboard
)

const (
	bell   = '\a'
	escape = '\x1b'
)

// controlFilter drops control codes and normalises line ends. It holds back
// only the bytes of an incomplete character.
type controlFilter struct {
	incomplete string
	within     sequence
	afterCR    bool
}

func (f *controlFilter) write(fragment string, final bool) string {
	text := f.incomplete + fragment
	var out strings.Builder
	out.Grow(len(text))
	for text != "" && (final || utf8.FullRuneInString(text)) {
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		switch {
		case f.inSequence(r):
		case r == '\n' && f.afterCR:
			f.afterCR = false
		case endsLine(r):
			f.afterCR = r == '\r'
			out.WriteByte('\n')
		case r == '\t' || !unicode.IsControl(r) && !reordersText(r):
			f.afterCR = false
			out.WriteRune(r)
		}
	}
	f.incomplete = strings.Clone(text)
	return out.String()
}

// inSequence reports whether r is part of an escape sequence. The end of a line
// ends any sequence, so that an unfinished one cannot hide the rest of the text.
func (f *controlFilter) inSequence(r rune) bool {
	within := f.within
	f.within = noSequence
	if within == afterEscape && r >= '@' && r <= '_' {
		r += 0x40 // The two-byte spelling of a C1 control.
	}
	switch {
	case r == escape:
		f.within = afterEscape
	case r >= '\u0080' && r <= '\u009f' && !endsLine(r):
		f.within = openedBy(r)
	case within == noSequence || endsLine(r):
		return false
	case within == commandString:
		if r != bell {
			f.within = commandString
		}
	case within == controlSequence && r >= ' ' && r <= '?':
		f.within = controlSequence
	case r >= ' ' && r <= '/':
		f.within = shortSequence
	default:
		return r >= '0' && r <= '~' // A final byte; anything else is text again.
	}
	return true
}

func openedBy(control rune) sequence {
	switch control {
	case '\u009b':
		return controlSequence
	case '\u0090', '\u0098', '\u009d', '\u009e', '\u009f':
		return commandString
	}
	return noSequence
}

func endsLine(r rune) bool {
	return r >= '\n' && r <= '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

func reordersText(r rune) bool {
	return r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}
