// Package text has the small string helpers that messages are built from.
package text

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Head returns at most limit bytes from the start of s, in whole characters.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:max(limit, 0)]
}

// Clip is Head, with an ellipsis inside the limit where something was cut.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return Head(s, limit-len("...")) + "..."
}

// LastLines is the end of a check's output, long enough to reach back past a test runner's summary to the failure.
func LastLines(output string) string {
	const shown = 25
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	return strings.Join(lines[max(0, len(lines)-shown):], "\n")
}

// OneLine folds every run of white space, line breaks included, into a space.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// Count gives "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// List joins the first limit items with commas, and counts the rest.
func List(items []string, limit int) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// Seconds gives a duration as "4.1s".
func Seconds(d time.Duration) string { return fmt.Sprintf("%.1fs", d.Seconds()) }

// Digest is 32 hex digits that are equal only for equal lists. Stored keys rest on it, so it must not change.
func Digest(facts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", facts)))
}
