package project

import (
	"io/fs"
	"strings"
	"testing"
)

// A pattern stays in the repository, names itself, and covers what is in a folder that it names.
func FuzzPatterns(f *testing.F) {
	f.Add("", "**/*_test.go", "a/b_test.go")
	f.Add("app/[id]", "/tests/", "app/[id]/tests")
	f.Add("a", "../{b,c}/?", "c/d")
	f.Fuzz(func(t *testing.T, folder, given, name string) {
		// Matching backtracks, and people write short patterns.
		if folder != "" && !fs.ValidPath(folder) || !fs.ValidPath(name) || name == "." || len(folder+given) > 40 || len(name) > 40 {
			return
		}
		patterns, err := NewPatterns(folder, []string{given})
		if err != nil {
			return
		}
		whole := patterns[0]
		if whole == ".." || strings.HasPrefix(whole, "../") || strings.HasPrefix(whole, "/") || !patterns.Match(whole) {
			t.Fatalf("%q in %q is %q", given, folder, whole)
		}
		if patterns.Match(name) && !patterns.Match(name+"/file") {
			t.Fatalf("%q names %q, but not a file in it", whole, name)
		}
	})
}
