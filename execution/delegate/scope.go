package delegate

import (
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/internal/text"
	"coagent8/workspace"
)

// Scope is the files and folders that a worker may change, from the repository's
// top, with forward slashes. An empty one is everything.
type Scope []string

// NewScope reads paths as the caller wrote them. They need not exist yet, and a
// relative one starts at the caller's folder.
func NewScope(paths []string, where workspace.Workspace) (Scope, error) {
	var scope Scope
	for _, given := range paths {
		path := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(given), "/**"), "/*")
		blank := path == ""
		if found, ok := where.Locate(path); ok && filepath.IsAbs(path) {
			path = filepath.Join(where.Root, found)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(where.Dir, path)
		}
		relative, err := filepath.Rel(where.Root, path)
		if err != nil || !filepath.IsLocal(relative) || blank || strings.ContainsAny(relative, "*?") {
			return nil, contract.BadArgument("The scope %q is not a file or folder within %s. Give plain paths, not patterns.", text.Clip(given, 200), where.Root)
		}
		scope = append(scope, filepath.ToSlash(relative))
	}
	return scope, nil
}

// Outside lists the changed paths that the scope does not hold.
func (s Scope) Outside(change workspace.Change) []string {
	var outside []string
	for _, file := range change.Files {
		for _, path := range []string{file.OldPath, file.Path} {
			if path != "" && !s.holds(path) {
				outside = append(outside, workspace.Quote(path))
			}
		}
	}
	return slices.Compact(outside)
}

// holds goes by whole segments: src does not hold src2.
func (s Scope) holds(path string) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(allowed string) bool {
		return allowed == "." || path == allowed || strings.HasPrefix(path, allowed+"/")
	})
}

func (s Scope) String() string { return strings.Join(workspace.QuoteAll(s), ", ") }

// protected lists the changed paths that the patterns name.
func protected(patterns project.Patterns, change workspace.Change) (touched []string) {
	for _, file := range change.Files {
		for _, path := range []string{file.OldPath, file.Path} {
			if path != "" && patterns.Match(path) {
				touched = append(touched, workspace.Quote(path))
			}
		}
	}
	return touched
}
