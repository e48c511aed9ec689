package checks

import (
	"strings"

	"coagent8/internal/text"
)

// Mark is the word that a prover's test prints on the wrong behaviour.
const Mark = "COAGENT8_" + "REPRODUCED"

// What is kept around the mark.
const (
	markBytes                       = 600
	markLinesBefore, markLinesAfter = 1, 3
)

// marker finds the first Mark that was printed in a stream of any length.
type marker struct {
	kept  string
	found bool
	at    int
}

func (m *marker) write(more string) {
	if m.found {
		if len(m.kept) < m.at+markBytes {
			m.kept += more
		}
		return
	}
	from := max(len(m.kept)-len(Mark)+1, 0)
	m.kept += more
	for {
		next := strings.Index(m.kept[from:], Mark)
		if next < 0 {
			m.kept = m.kept[max(len(m.kept)-markBytes, 0):]
			return
		}
		if m.at = from + next; !echoed(m.kept[:m.at]) {
			m.found = true
			return
		}
		from = m.at + len(Mark)
	}
}

// echoed takes a word that opens a quotation for a value that a tool shows, as Go's compiler
// does with a constant that it has folded, and pytest with an argument. TAP quotes a message.
func echoed(before string) bool {
	return strings.HasSuffix(before, `"`) != strings.HasSuffix(before, `'`) && !strings.HasSuffix(before[:len(before)-1], "  error: ")
}

// lines is empty if the mark was not printed.
func (m *marker) lines() string {
	if !m.found {
		return ""
	}
	before := strings.Split(m.kept[max(m.at-markBytes, 0):m.at], "\n")
	after := strings.Split(text.Clip(m.kept[m.at:], markBytes), "\n")
	around := strings.Join(before[max(len(before)-1-markLinesBefore, 0):], "\n") + strings.Join(after[:min(len(after), 1+markLinesAfter)], "\n")
	return strings.Trim(strings.ToValidUTF8(around, ""), "\r\n")
}
