package schema

import (
	"strconv"
	"strings"
	"unicode"
)

const (
	maxShownRunes  = 60
	maxIndexDigits = 9
)

// Fault is one thing that is wrong with a document.
type Fault struct {
	// Path leads to the value through keys and list positions. It is empty for
	// the whole document, and ends with the key that is unknown or missing.
	Path []string
	// Message says what is wrong, as in "must be a number, not a string".
	Message string
	// UnknownKey is set when the fault is a key that the schema does not allow.
	UnknownKey bool
}

// String gives the path and the message, as in "checks[0]: must not be empty".
func (f Fault) String() string {
	if len(f.Path) == 0 {
		return "the document " + f.Message
	}
	var path strings.Builder
	for i, step := range f.Path {
		if isIndex(step) && i > 0 {
			path.WriteString("[" + step + "]")
			continue
		}
		if i > 0 {
			path.WriteByte('.')
		}
		if step = clip(step); step == "" || strings.ContainsFunc(step, needsQuotes) {
			step = strconv.Quote(step)
		}
		path.WriteString(step)
	}
	return path.String() + ": " + f.Message
}

func needsQuotes(r rune) bool { return r == ' ' || r == '.' || !unicode.IsPrint(r) }

func isIndex(step string) bool {
	return step != "" && len(step) <= maxIndexDigits && strings.Trim(step, "0123456789") == ""
}

func clip(text string) string {
	runes := 0
	for offset := range text {
		if runes++; runes > maxShownRunes {
			return text[:offset] + "..."
		}
	}
	return text
}
