package checks

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"coagent8/security"
)

const (
	// outputLimit bounds Result.Output, in bytes.
	outputLimit = 4 << 10
	cutMark     = "…"
)

// tail keeps the end of a stream. It cleans before it cuts, because a secret
// that has lost its start is no longer recognized.
type tail struct {
	cleaner security.Cleaner
	kept    []byte
	marker  marker
}

func (t *tail) Write(p []byte) (int, error) {
	cleaned := t.cleaner.Write(string(p))
	t.marker.write(cleaned)
	t.kept = append(t.kept, cleaned...)
	// More than the limit stays, by which end knows that there was a cut.
	if excess := len(t.kept) - 2*outputLimit; excess > outputLimit {
		t.kept = append(t.kept[:0], t.kept[excess:]...)
	}
	return len(p), nil
}

// end closes the stream. What it returns begins at a line, if one begins early
// enough.
func (t *tail) end() string {
	rest := t.cleaner.Flush()
	t.marker.write(rest)
	t.kept = append(t.kept, rest...)
	kept, mark := t.kept, ""
	if len(kept) > outputLimit {
		kept, mark = kept[len(kept)-outputLimit+len(cutMark):], cutMark
		kept = kept[max(bytes.IndexByte(kept[:outputLimit/4], '\n'), 0):]
		for !utf8.RuneStart(kept[0]) {
			kept = kept[1:]
		}
	}
	return mark + strings.TrimRight(string(kept), " \t\n")
}
