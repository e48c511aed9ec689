package review

import (
	"slices"
	"strings"
	"testing"
)

// An id stands for one problem at one place, and a dismissal never passes to another file, line text or higher severity.
// Each byte is a finding, and the words of two rounds are mixed in.
func FuzzIdentify(f *testing.F) {
	f.Add([]byte{0, 1, 2, 4, 8}, []byte{0, 0, 129, 130, 132, 144}, "Off by one.|off BY one|Leaks")
	f.Add([]byte{32, 32}, []byte{128, 160, 16}, "[00000000] |")
	f.Fuzz(func(t *testing.T, first, second []byte, said string) {
		problems := strings.Split(said, "|")
		lineText := func(f Finding) string { return []string{"a", "b"}[f.Line%2] }
		var known []Finding
		for _, round := range [][]byte{first, second} {
			opinions := []Opinion{{Assessment: &Assessment{}}, {}, {Assessment: &Assessment{}}}
			for i, b := range round[:min(len(round), 30)] {
				one := Finding{File: []string{"x", "y"}[b&1], Line: 1 + int(b>>1&3), Severity: []string{"P2", "P1"}[b>>3&1], Problem: problems[int(b>>4&7)%len(problems)]}
				if b >= 128 && len(known) > 0 {
					one.Problem = "[" + known[i%len(known)].ID + "] " + one.Problem
				}
				own := opinions[i%2*2].Assessment
				own.Findings = append(own.Findings, one)
			}
			opinions = Identify(opinions, known, lineText)
			found := slices.Concat(opinions[0].Assessment.Findings, opinions[2].Assessment.Findings)
			for _, one := range found {
				if len(one.ID) != 8 || slices.ContainsFunc(found, func(o Finding) bool {
					return o.ID == one.ID && (o.File != one.File || o.Line != one.Line || words(o.Problem) != words(one.Problem))
				}) {
					t.Fatalf("the id of %+v is not its own: %+v", one, found)
				}
				if one.Dismissed != "" && !slices.ContainsFunc(known, func(k Finding) bool {
					return k.ID == one.ID && k.File == one.File && lineText(k) == lineText(one) && k.Severity <= one.Severity
				}) {
					t.Fatalf("%+v inherits a dismissal from %+v", one, known)
				}
			}
			for known = found; len(found) > 0; found = found[1:] {
				found[0].Dismissed = "accepted"
			}
		}
	})
}
