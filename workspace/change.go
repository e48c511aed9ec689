package workspace

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Status says what happened to a file.
type Status string

// The statuses. A change of mode or type is Modified.
const (
	Added    Status = "A"
	Modified Status = "M"
	Deleted  Status = "D"
	Renamed  Status = "R"
)

// Change is the difference between two trees.
type Change struct {
	// Files are sorted by path.
	Files  []File
	Unread []Gap
	// TooLarge says that the patches pass MaxDiff. Every file is listed, but
	// patches are missing.
	TooLarge bool
	// Largest is then the path with the longest patch, which has LargestBytes.
	Largest      string
	LargestBytes int
}

// Gap is something that changed and is in no patch, so coverage is partial.
type Gap struct{ Path, Reason string }

// File is one file of a Change. Paths start at the repository's top level, have
// forward slashes, and may hold any bytes: show them through Quote.
type File struct {
	Status        Status
	Path, OldPath string
	// Added and Deleted count lines.
	Added, Deleted int
	// Omitted says why there is no Patch: "binary", "lock file", "secret-looking",
	// "LFS pointer", "nested repository", "special file", "generated", "minified",
	// "notebook outputs" or "submodule".
	Omitted string
	// Trimmed says what changed and is not in the Patch that there is: "notebook
	// outputs" or "submodule's files".
	Trimmed string
	// Patch is for reading, not for applying. It is valid UTF-8: NUL and any other
	// byte are written as \xe9.
	Patch string
}

// String gives one line, such as "M retry.go" or "R old.go -> new.go".
func (f File) String() string {
	if f.OldPath != "" {
		return string(f.Status) + " " + Quote(f.OldPath) + " -> " + Quote(f.Path)
	}
	return string(f.Status) + " " + Quote(f.Path)
}

// Names lists each file as its String. It is never nil.
func (c Change) Names() []string {
	names := make([]string, len(c.Files))
	for i, file := range c.Files {
		names[i] = file.String()
	}
	return names
}

// Quote returns a plain, printable path unchanged, and any other as a Go string.
func Quote(path string) string {
	odd := func(r rune) bool { return r == '"' || !strconv.IsPrint(r) }
	if path == "" || path != strings.TrimSpace(path) || !utf8.ValidString(path) || strings.ContainsFunc(path, odd) {
		return strconv.Quote(path)
	}
	return path
}

// QuoteAll applies Quote to each path.
func QuoteAll(paths []string) []string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = Quote(path)
	}
	return quoted
}

func sortFiles(files []File) {
	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}
