package sessions

import (
	"slices"
	"strings"
	"testing"

	"coagent8/internal/contract"
)

func TestCheckName(t *testing.T) {
	for _, good := range []string{"fix-retry", "Add", "face", "v2", "2nd_try", "con", "lastly", strings.Repeat("x", 40)} {
		if err := CheckName(good); err != nil {
			t.Errorf("%q: %v", good, err)
		}
	}
	for _, bad := range []string{"", "last", "LAST", "facade", "3f9a61", "42", "syn_sess_x", "a/b", `a\b`, "..", "a.go", "c:x", "-x", "a b", "é", "\u212a", strings.Repeat("x", 41)} {
		if err := CheckName(bad); err == nil || !contract.AsError(err).Misuse {
			t.Errorf("%q: %v", bad, err)
		}
	}
}

func TestMatch(t *testing.T) {
	store := NewStore(Options{Folder: t.TempDir()})
	add := func(workspace, digits string, closed bool, names ...string) string {
		handle := handlePrefix + digits + strings.Repeat("0", handleDigits-len(digits))
		lease, err := store.Create(Record{Handle: handle, Workspace: workspace, Closed: closed})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = lease.Release() }()
		for _, name := range names {
			if err := lease.Rename(name); err != nil {
				t.Fatal(err)
			}
		}
		return handle
	}
	one, two := add("/here", "abcdef1", false, "former", "Twin"), add("/here", "abcdef2", false, "twin")
	shut, open := add("/here", "111111", true, "shut"), add("/here", "222222", false, "reused")
	add("/here", "333333", true, "reused")
	add("/there", "abcdef11", false)
	far := add("/there", "444444", false, "far")
	for word, want := range map[string][]string{
		one: {one}, "abcdef1": {one}, "syn_sess_abcdef2": {two}, "abcdef": {one, two}, "444444": {far},
		"twin": {one, two}, "shut": {shut}, "reused": {open},
		"abcde": nil, "555555": nil, "former": nil, "far": nil, "../twin": nil, one + "0": nil,
	} {
		got, err := store.Match("/here", word)
		if slices.Sort(got); !slices.Equal(got, want) || contract.HasCode(err, contract.SessionInvalid) != (want == nil) {
			t.Errorf("%s: got %v, %v; want %v", word, got, err, want)
		}
	}
}

func TestShortenLeavesPathsWhole(t *testing.T) {
	const handle = "syn_sess_0123456789abcdef01234567"
	got := Shorten(handle + " (" + handle + ") `diff " + handle + "` /debug/" + handle + ".log")
	if want := "01234567 (01234567) `diff 01234567` /debug/" + handle + ".log"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
