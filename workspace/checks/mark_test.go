package checks

import (
	"strings"
	"testing"
)

func TestMarkIsFoundAnywhereButInAnEcho(t *testing.T) {
	noise := strings.Repeat("noise\n", 3000)
	for name, c := range map[string][2]string{
		"far from the end":  {noise + "a\nb " + Mark + " c\nd\n" + noise, "a\nb " + Mark + " c\nd\nnoise\nnoise"},
		"alone":             {Mark, Mark},
		"a folded constant": {`(untyped string constant "` + Mark + `")` + noise, ""},
		"an argument":       {"word = '" + Mark + "'\n", ""},
		"after an echo":     {"'" + Mark + "'\n\n\n" + Mark, Mark},
		"a message in TAP":  {"  error: '" + Mark + "'", "  error: '" + Mark + "'"},
		"in halves":         {`"COAGENT8_" + "REPRODUCED"`, ""},
	} {
		for _, size := range []int{1, 7, len(c[0])} {
			var m marker
			for rest := c[0]; rest != ""; rest = rest[min(size, len(rest)):] {
				m.write(rest[:min(size, len(rest))])
			}
			if got := m.lines(); got != c[1] {
				t.Errorf("%s, %d bytes at a time: %q, want %q", name, size, got, c[1])
			}
		}
	}
}
