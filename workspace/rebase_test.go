//go:build !windows

package workspace

import (
	"strings"
	"testing"
)

func TestRebase(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ worker, user, conflicts, marked, probe, want string }{
		"clean": {"echo w >b.txt", "echo u >a.txt", "", "", "cat a.txt b.txt", "u\nw"},
		"text": {"echo w >b.txt", "echo u >b.txt", "b.txt", "b.txt", "cat b.txt",
			"<<<<<<< the-user's-files\nu\n=======\nw\n>>>>>>> the-patch"},
		"renamed text":      {"echo w >>a.txt", "echo u >>a.txt; mv a.txt c", "c", "c", "ls", "b.txt\nc"},
		"CRLF":              {`printf 'w\r\n' >n`, `printf 'u\r\n' >n`, "n", "n", "grep -c . n", "5"},
		"binary":            {`printf 'w\0' >b.txt`, `printf 'u\0' >b.txt`, "b.txt", "", "head -c1 b.txt", "w"},
		"user deleted":      {"echo w >b.txt", "rm b.txt", "b.txt", "", "cat b.txt", "w"},
		"patch deletes":     {"rm b.txt", "echo u >b.txt", "b.txt", "", "ls", "a.txt"},
		"patch has a file":  {"echo w >n", "mkdir n; echo u >n/u", "n", "", "ls; cat n", "a.txt\nb.txt\nn\nw"},
		"patch has folder":  {"mkdir n; echo w >n/w", "echo u >n", "n", "", "ls; cat n/w", "a.txt\nb.txt\nn\nw"},
		"link against file": {"echo w >n", "ln -s a.txt n", "n", "", "ls; cat n", "a.txt\nb.txt\nn\nw"},
		"others' markers":   {"echo '<<<<<<< HEAD' >b.txt", "rm b.txt", "b.txt", "", "cat b.txt", "<<<<<<< HEAD"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.sh(firstCommit)
			d := p.pendingPatch(c.worker)
			p.sh(c.user)
			onto, err := d.r.Pin(t.Context(), "")
			must(t, err)
			p.untouched(func() {
				merged, conflicts, err := d.r.Rebase(t.Context(), d.Base, d.Tree, onto.Tree)
				must(t, err)
				same(t, "conflicts", strings.Join(conflicts, " "), c.conflicts)
				marked, err := d.r.Unresolved(t.Context(), merged, append(conflicts, "absent", "../x"))
				must(t, err)
				same(t, "unresolved", strings.Join(marked, " "), c.marked)
				same(t, c.probe, d.worker.sh("git read-tree --reset -u "+merged+"; "+c.probe), c.want)
			})
		})
	}
}

func TestHalfAMarkerIsUnresolved(t *testing.T) {
	t.Parallel()
	for content, want := range map[string]bool{
		"a\n>>>>>>> the-patch":                            true,
		"<<<<<<<< the-user's-files:a\n":                   true,
		strings.Repeat("x", 4096) + ">>>>>>> the-patch\n": false,
		"> the-patch\n>>>>>>> the-patchwork\n=======\n":   false,
	} {
		same(t, content, hasMarker(strings.NewReader(content)), want)
	}
}
