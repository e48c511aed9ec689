package wire

import (
	"cmp"
	"strings"
)

// Excerpt makes what a CLI printed fit into an error message.
func Excerpt(text string) string { return cmp.Or(Clip(text, 600), "(nothing)") }

// Clip puts text on one line of about limit bytes. It cuts only between words,
// because the head of a secret would escape redaction.
func Clip(text string, limit int) string {
	var words []string
	for word := range strings.FieldsSeq(text) {
		if limit -= len(word) + 1; limit < 0 {
			words = append(words, "…")
			break
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
