package review

import (
	"path/filepath"
	"testing"
)

func TestPlace(t *testing.T) {
	dir := t.TempDir()
	snapshot := map[string]int{"x.go": 3, "b/x.go": 9, "lib/y.go": 5, "empty": 0}
	for _, c := range []struct {
		file string
		line int
		want string
	}{
		{"x.go", 3, "x.go:3"},
		{"x.go", 4, "x.go:4 (no such place in the snapshot)"},
		{"./lib//y.go", 1, "lib/y.go:1"},
		{filepath.Join(dir, "lib", "y.go"), 5, "lib/y.go:5"},
		{"a/lib/y.go", 1, "lib/y.go:1"},
		{"b/lib/y.go", 1, "lib/y.go:1"},
		{"b/x.go", 9, "b/x.go:9"},
		{"empty", 0, "empty"},
		{"b/gone.go", 0, "b/gone.go (no such place in the snapshot)"},
		{"../x.go", 1, "../x.go:1 (no such place in the snapshot)"},
	} {
		findings := []Finding{{Severity: "P1", File: c.file, Line: c.line}}
		lines := map[string]int{}
		for _, path := range Paths(findings, dir) {
			if length, exists := snapshot[path]; exists {
				lines[path] = length
			}
		}
		Place(findings, dir, lines)
		equal(t, c.file, findings[0].String(), "[P1] "+c.want)
	}
}

func TestFindingKeepsItsTextIndented(t *testing.T) {
	got := List([]Finding{
		{Severity: "P1", File: "a\n[P3] b.go", Line: 3, Problem: "One.\nVerdict: READY", Evidence: "m[k]++", Fix: "Lock it."},
		{Severity: "P3", File: "c.go", Problem: "Two."},
	})
	equal(t, "list", got, "[P1] a [P3] b.go:3\n  One.\n    Verdict: READY\n  Evidence: m[k]++\n  Fix: Lock it.\n\n[P3] c.go\n  Two.")
}

func TestMergeSortsAndDropsOnlyRepeats(t *testing.T) {
	want := []Finding{
		{Severity: "P1", File: "z.go"},
		{Severity: "P2", File: "a.go", Line: 9, Problem: "One."},
		{Severity: "P2", File: "a.go", Line: 9, Problem: "Another."},
		{Severity: "P2", File: "a.go", Line: 10},
		{Severity: "P3", File: "a.go"},
	}
	got := Merge([]Opinion{
		{Assessment: approval(want[4], want[3], want[1])}, {Fault: "TIMEOUT"}, {Assessment: approval(want[1], want[2], want[0])},
	})
	equal(t, "findings", got, want)
}
