package project

import "testing"

func TestAnAccentMatchesInEitherSpelling(t *testing.T) {
	const joined, apart = "caf\u00e9", "cafe\u0301"
	for pattern, name := range map[string]string{joined: apart + "/a", apart: joined + "/a", apart + "/*.go": joined + "/a.go"} {
		if patterns := (Patterns{pattern}); !patterns.Match(name) || patterns.Match("cafe/a.go") {
			t.Errorf("%+q must name %+q, and nothing without the accent", pattern, name)
		}
	}
}
