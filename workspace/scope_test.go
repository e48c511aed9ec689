package workspace

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"coagent8/internal/contract"
)

var canonicalScopes = map[string]string{
	"": "uncommitted", "Working": "uncommitted", "ALL": "uncommitted", "Cached": "staged", "index": "staged",
	"HEAD": "commit:HEAD", "head~2": "commit:HEAD~2", "commit:3f2a9c1^": "commit:3f2a9c1^", "Commit:v1.0": "commit:v1.0",
	"a..b": "range:a..b", "a...b": "range:a...b", "RANGE:a..": "range:a..HEAD", "...b": "range:HEAD...b",
	"main": "base:main", "Branch:Main": "base:Main", "base:staged": "base:staged", "origin/HEAD": "base:origin/HEAD", "cafe": "base:cafe",
	"Since:head~2": "since:HEAD~2", "base:since": "base:since",
}

var refusedScopes = map[string]string{
	"--output=x": "option", "commit:-p": "option", "a..--all": "option", "base:-": "option", "--format=a:b": "option",
	"commit:": "malformed", "since:": "malformed", "..": "malformed", "a....b": "malformed", "a..b..c": "malformed", "range:a": "malformed",
	"HEAD:a.go": "malformed", ":/fix": "malformed", "^main": "malformed", "a\nb": "malformed", "a\x00b": "malformed", "commit:a..b": "malformed",
}

func TestScopes(t *testing.T) {
	for given, want := range canonicalScopes {
		if got, err := parseScope(" " + given + "\n"); err != nil || got.String() != want {
			t.Errorf("%q is %q (%v), want %q", given, got, err, want)
		}
	}
	for given, want := range refusedScopes {
		if _, err := parseScope(given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", given, err, want)
		}
	}
}

func FuzzScope(f *testing.F) {
	for _, seeds := range []map[string]string{canonicalScopes, refusedScopes} {
		for seed := range seeds {
			f.Add(seed)
		}
	}
	f.Fuzz(func(t *testing.T, given string) {
		parsed, err := parseScope(given)
		if err != nil {
			if !contract.AsError(err).Misuse {
				t.Fatalf("%q gave %v, which does not blame the argument", given, err)
			}
			return
		}
		if again, err := parseScope(parsed.String()); err != nil || again != parsed {
			t.Fatalf("%q is %q, which reads back as %q (%v)", given, parsed, again, err)
		}
		for _, revision := range []string{parsed.from, parsed.to} {
			if strings.HasPrefix(revision, "-") || strings.ContainsFunc(revision, unicode.IsControl) || !utf8.ValidString(revision) {
				t.Fatalf("%q lets %q through", given, revision)
			}
		}
	})
}
