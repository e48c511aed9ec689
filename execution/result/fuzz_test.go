package result

import (
	"strings"
	"testing"
	"unicode/utf8"

	"coagent8/internal/contract"
)

func FuzzCursor(f *testing.F) {
	for _, cursor := range []string{"", "1-0", "1-2", "1-30000", "2-0", "1-2-1", "1-0--1", "1--1", "+1-02", "1-99999999999999999999"} {
		f.Add("a🙂\nVerdict: READY\n", uint16(3000), cursor)
	}
	f.Fuzz(func(t *testing.T, piece string, repeats uint16, cursor string) {
		piece = strings.ToValidUTF8(piece, "?")
		r := &Result{Run: 1, Answer: strings.Repeat(piece, min(int(repeats), 4*MaxCharacters/(len(piece)+1)))}
		if err := r.Seek(cursor); err != nil && !contract.HasCode(err, contract.InputLimit) {
			t.Fatal(err)
		}
		if page := r.Page(); !utf8.ValidString(page) || characters(page) > MaxCharacters {
			t.Fatalf("a page of %d characters, valid: %v", characters(page), utf8.ValidString(page))
		}
	})
}
