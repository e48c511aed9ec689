package project

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// Patterns are paths or glob patterns from the repository's top, with forward slashes.
type Patterns []string

// NewPatterns reads those that were written in a folder. As in Git's ignore files, one
// with a wildcard and no slash holds at any depth, and a leading slash means that folder.
func NewPatterns(folder string, given []string) (Patterns, error) {
	var patterns Patterns
	for _, one := range given {
		written := strings.TrimSuffix(filepath.ToSlash(strings.TrimSpace(one)), "/")
		if !strings.Contains(written, "/") && strings.ContainsAny(written, "*?") {
			written = "**/" + written
		}
		whole := path.Join(".", folder, written)
		if written == "" || written[0] == '!' || whole == ".." || strings.HasPrefix(whole, "../") || !doublestar.ValidatePattern(written) {
			return nil, fmt.Errorf("%.200q is not a path or pattern within the repository, such as tests or **/*_test.go", one)
		}
		patterns = append(patterns, whole)
	}
	return patterns, nil
}

// Match says whether a file is named, or lies in a folder that is. An accent may be
// spelled either way: a name that is copied from macOS has it as a character of its own.
func (p Patterns) Match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		// A folder's own name may look like a pattern, as app/[id] does.
		pattern, rest := norm.NFC.String(pattern), norm.NFC.String(name)
		for first, more, _ := strings.Cut(pattern, "/"); ; first, more, _ = strings.Cut(pattern, "/") {
			if pattern == "." || rest == pattern || strings.HasPrefix(rest, pattern+"/") ||
				doublestar.MatchUnvalidated(pattern, rest) || doublestar.MatchUnvalidated(pattern+"/*/**", rest) {
				return true
			}
			if more == "" || !strings.HasPrefix(rest, first+"/") {
				return false
			}
			pattern, rest = more, rest[len(first)+1:]
		}
	})
}
