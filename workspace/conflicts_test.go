//go:build !windows

package workspace

import (
	"strings"
	"testing"
)

const markers = `<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n`

func TestConflicts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, scope, want string }{
		"unmerged":               {conflicted, "", "b.txt"},
		"unmerged, no markers":   {conflicted + "git show HEAD:b.txt >b.txt", "since:topic", "b.txt"},
		"added":                  {conflicted + "git add .", "staged", "b.txt"},
		"committed":              {conflicted + "git commit -qam merge", "HEAD", "b.txt"},
		"resolved":               {conflicted + "echo both >b.txt; git add .", "", ""},
		"in a lock file":         {"printf '" + markers + "' >go.sum", "", "go.sum"},
		"there before":           {"printf '" + markers + "' >old; " + firstCommit + "printf 'x\n' | cat - old >new; rm old", "", ""},
		"declared as a fixture":  {"echo 'fixture conflict-marker-size=32' >.gitattributes; " + firstCommit + "printf '" + markers + "' | tee fixture >code", "", "code"},
		"declared by the change": {"echo '* conflict-marker-size=32' >.gitattributes; printf '" + markers + "' >code", "", "code"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.sh(c.script)
			r, s := p.pin(c.scope)
			got, err := r.Conflicts(t.Context(), s)
			must(t, err)
			same(t, "conflicts", strings.Join(got, " "), c.want)
		})
	}
}

func TestWhatIsAMarker(t *testing.T) {
	whole := strings.ReplaceAll(markers, `\n`, "\n")
	for _, c := range []struct {
		content        string
		code, markdown bool
	}{
		{whole, true, true},
		{strings.ReplaceAll(whole, "\n", "\r\n"), true, true},
		{"ours\n=======\ntheirs\n>>>>>>> topic", true, false},
		{"Heading\n=======\n", false, false},
		{">>>>>>> a deep quotation\n", false, false},
		{"<<<<<<<<<< a banner\n<<<<<<<\n <<<<<<< HEAD\n", false, false},
		{strings.Repeat("x", 4096) + "<<<<<<< HEAD\n", false, false},
		{"````text\n```\n" + whole + "````\n", true, false},
		{"```\ncode\n```\n```inline```\n" + whole, true, true},
	} {
		for markdown, want := range map[bool]bool{false: c.code, true: c.markdown} {
			if got := countMarkers(strings.NewReader(c.content), usualMarkerSize, markdown) > 0; got != want {
				t.Errorf("%.80q, as Markdown %v: got %v", c.content, markdown, got)
			}
		}
	}
}
