package workspace

import (
	"strings"
	"testing"
)

// In code, no text hides a conflict after it. Line endings never count.
func FuzzMarkers(f *testing.F) {
	for _, seed := range []string{"", "Title\n=======\n>>>>>>> quoted", "```\n<<<<<<< a\n~~~\n```", strings.Repeat("x", 4096) + "<<<<<<< a", strings.Repeat("x", 4095)} {
		f.Add(seed, uint8(6))
	}
	f.Fuzz(func(t *testing.T, content string, less uint8) {
		size := 1 + int(less)
		count := func(text string, markdown bool) int { return countMarkers(strings.NewReader(text), size, markdown) }
		content = strings.ReplaceAll(content, "\r", "") + "\n"
		conflict := strings.Repeat("<", size) + " ours\na\n" + strings.Repeat("=", size) + "\nb\n" + strings.Repeat(">", size) + " theirs"
		if before, after := count(content, false), count(content+conflict, false); after != before+2 {
			t.Fatalf("%q has %d markers, and %d with a conflict", content, before, after)
		}
		for _, markdown := range []bool{false, true} {
			if lf, crlf := count(content, markdown), count(strings.ReplaceAll(content, "\n", "\r\n"), markdown); lf != crlf {
				t.Fatalf("%q has %d markers, and %d with CRLF", content, lf, crlf)
			}
		}
	})
}
