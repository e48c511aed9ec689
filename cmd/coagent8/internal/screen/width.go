// Package screen lays out and colours what the command line shows to a person. It only
// makes text: its callers know the terminal.
package screen

import (
	"strings"
	"unicode"

	"coagent8/internal/text"
	"coagent8/security"
)

// wide has the East Asian scripts and emoji, which take two columns. Where a block is
// mixed it errs towards two, which only cuts a line early.
var wide = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x1100, Hi: 0x115f, Stride: 1}, {Lo: 0x231a, Hi: 0x23f3, Stride: 1}, {Lo: 0x2614, Hi: 0x27bf, Stride: 1},
		{Lo: 0x2b1b, Hi: 0x2b55, Stride: 1}, {Lo: 0x2e80, Hi: 0xa4cf, Stride: 1}, {Lo: 0xac00, Hi: 0xd7a3, Stride: 1},
		{Lo: 0xf900, Hi: 0xfaff, Stride: 1}, {Lo: 0xfe30, Hi: 0xfe6f, Stride: 1}, {Lo: 0xff00, Hi: 0xff60, Stride: 1},
		{Lo: 0xffe0, Hi: 0xffe6, Stride: 1},
	},
	R32: []unicode.Range32{{Lo: 0x1f000, Hi: 0x1faff, Stride: 1}, {Lo: 0x20000, Hi: 0x3ffff, Stride: 1}},
}

func columnsOf(r rune) int {
	switch {
	case r == '\ufe0f': // It makes a wide emoji of the character before.
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case unicode.Is(wide, r):
		return 2
	}
	return 1
}

// Width is the columns that a line with no control codes takes.
func Width(line string) (columns int) {
	for _, r := range line {
		columns += columnsOf(r)
	}
	return columns
}

// head is the longest start of a line that fits.
func head(line string, columns int) string {
	for i, r := range line {
		if columns -= columnsOf(r); columns < 0 {
			return line[:i]
		}
	}
	return line
}

// Fit makes any text one harmless line of at most so many columns.
func Fit(untrusted string, columns int) string {
	return clip(text.OneLine(security.Clean(untrusted)), columns)
}

func clip(line string, columns int) string {
	if Width(line) <= columns {
		return line
	}
	return head(head(line, columns-len("..."))+"...", columns)
}

func pad(line string, columns int) string {
	return line + strings.Repeat(" ", max(0, columns-Width(line)))
}
