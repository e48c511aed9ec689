package schema

import (
	"math"
	"strings"
	"unicode"
)

const (
	maxWordBytes    = 256
	minPartialRunes = 4
)

// Nearest returns the candidate that word most likely stands for, or "" if none
// is near. Letter case and separators do not count. A few typing errors are
// near, and failing that, so is a part of a name: "timeout" for "timeout_ms".
// Of equally near candidates the first wins.
func Nearest(word string, candidates []string) string {
	if len(word) > maxWordBytes {
		return ""
	}
	typed := fold(word)
	nearest, least := "", math.MaxInt
	for _, candidate := range candidates {
		if candidate == word {
			return candidate
		}
		name := fold(candidate)
		cost := editDistance(typed, name)
		if cost > min(max(len(typed), len(name))/3, 3) {
			if !isPart(typed, name) && !isPart(name, typed) {
				continue
			}
			cost += maxWordBytes
		}
		if cost < least {
			nearest, least = candidate, cost
		}
	}
	return nearest
}

func fold(word string) (letters []rune) {
	for _, r := range word {
		if r != '_' && r != '-' && !unicode.IsSpace(r) {
			letters = append(letters, unicode.ToLower(r))
		}
	}
	return letters
}

func isPart(part, whole []rune) bool {
	return len(part) >= minPartialRunes && strings.Contains(string(whole), string(part))
}

// editDistance counts insertions, deletions, changes and swaps of neighbours.
func editDistance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
