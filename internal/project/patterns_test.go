package project

import "testing"

func TestPatternsMatch(t *testing.T) {
	for _, c := range []struct {
		folder, pattern, name string
		want                  bool
	}{
		{"", "tests/", "tests/a/b.py", true},
		{"", "tests", "tests2/b.py", false},
		{"", "tests", "lib/tests/b.py", false},
		{"", "*_test.go", "a/b/c_test.go", true},
		{"", "/*_test.go", "a/c_test.go", false},
		{"", "pkg/*/golden", "pkg/a/golden/x/y.txt", true},
		{"", "pkg/*/golden", "pkg/a/golden.go", false},
		{"", "src/*.{snap,json}", "src/a.snap", true},
		{"", ".", "a", true},
		{"web", "*.snap", "api/a.snap", false},
		{"web", "../api", "api/a.go", true},
		{"app/[id]", "*.snap", "app/[id]/x/a.snap", true},
		{"", "app/[id]/page.tsx", "app/[id]/page.tsx", true},
	} {
		if patterns, err := NewPatterns(c.folder, []string{c.pattern}); err != nil || patterns.Match(c.name) != c.want {
			t.Errorf("%+v: %q, %v", c, patterns, err)
		}
	}
	for _, bad := range []string{" ", "../x", "/../x", "a[", "!a"} {
		if _, err := NewPatterns("", []string{bad}); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}
