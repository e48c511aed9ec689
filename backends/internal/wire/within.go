package wire

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether an absolute path is under dir and in no .git. It
// follows links as far as the path exists.
func Within(dir, path string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	// Cleaning would take out a ".." that the system applies after a link.
	if err != nil || !filepath.IsAbs(path) || slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "..") {
		return false
	}
	missing := ""
	for path = filepath.Clean(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil {
			break
		}
		missing = filepath.Join(filepath.Base(path), missing)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return false
	}
	relative, err := filepath.Rel(dir, filepath.Join(path, missing))
	return err == nil && filepath.IsLocal(relative) && !slices.ContainsFunc(strings.Split(filepath.ToSlash(relative), "/"), isGitFolder)
}

// isGitFolder allows for Windows, which drops the dots and spaces that end a name.
func isGitFolder(name string) bool { return strings.EqualFold(strings.TrimRight(name, ". "), ".git") }
