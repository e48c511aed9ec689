package result

import (
	"fmt"
	"strings"
	"unicode/utf16"

	"coagent8/internal/text"
)

// MaxCharacters bounds a tool result, in UTF-16 units as hosts count them.
const MaxCharacters = 24_000

// Bounds, in bytes, on what shares a page with the answer.
const (
	maxErrorBytes      = 4_000
	maxFooterLineBytes = 1_000
	maxFooterBytes     = 8_000
)

// Text returns the whole result: the error if any, the answer, the footer.
func (r *Result) Text() string {
	return join(r.errorText(), quoteLookalikes(r.body()), strings.Join(r.footer(), "\n"))
}

// Page is Text within MaxCharacters.
func (r *Result) Page() string {
	head, body, footer := text.Clip(r.errorText(), maxErrorBytes), r.body(), bounded(r.footer())
	const noticeRoom = 300
	shown := fit(body, MaxCharacters-characters(join(head, "-", strings.Join(footer, "\n")))-noticeRoom)
	if len(shown) < len(body) {
		footer = append(footer, footerLine("Notice", fmt.Sprintf("The answer is cut after %d of %d bytes.", len(shown), len(body))))
	}
	return join(head, quoteLookalikes(shown), strings.Join(footer, "\n"))
}

func (r *Result) body() string { return r.Answer }

func (r *Result) errorText() string {
	if r.Error == nil {
		return ""
	}
	code := string(r.Error.Code)
	if r.Error.Retryable {
		code += ", retryable"
	}
	// The message may quote a CLI. Its first line follows our prefix.
	first, rest, _ := strings.Cut(r.Error.Message, "\n")
	return strings.TrimSpace(fmt.Sprintf("Error [%s]: %s\n%s", code, first, quoteLookalikes(rest)))
}

func bounded(footer []string) []string {
	size := 0
	for i, line := range footer {
		footer[i] = text.Clip(line, maxFooterLineBytes)
		if size += len(footer[i]); size > maxFooterBytes {
			return append(footer[:i], footerLine("Notice", text.Count(len(footer)-i, "more footer line")+" did not fit."))
		}
	}
	return footer
}

// fit returns the longest start of body that is within room once quoted.
func fit(body string, room int) string {
	end := 0
	for line := range strings.Lines(text.Head(body, 3*room)) {
		if looksLikeFooter(line) {
			room -= len("> ")
		}
		for _, r := range line {
			if room -= utf16.RuneLen(r); room < 0 {
				return body[:end]
			}
			end += len(string(r))
		}
	}
	return body[:end]
}

func characters(s string) int { return len(utf16.Encode([]rune(s))) }

func join(sections ...string) string {
	var present []string
	for _, section := range sections {
		if section != "" {
			present = append(present, section)
		}
	}
	return strings.Join(present, "\n\n")
}
