//go:build !windows

package workspace

import (
	"os"
	"strings"
	"testing"

	"coagent8/internal/contract"
)

func TestAPatchOutlivesItsRepository(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		p := newProject(t, "--object-format="+format)
		p.sh(firstCommit + "git gc -q")
		d := p.pendingPatch("mv a.txt c.txt; echo w >>b.txt")
		must(t, d.r.Preserve(t.Context(), d.Base))
		must(t, d.r.Preserve(t.Context(), d.Tree))
		options := p.options()
		_, err := OpenStore(t.Context(), options)
		refused(t, err, contract.SessionInvalid, "is gone")
		options.Objects = d.r.objects
		must(t, os.RemoveAll(p.dir))

		r, err := OpenStore(t.Context(), options)
		must(t, err)
		change, err := r.Diff(t.Context(), d.Base, d.Tree)
		same(t, "change", drifted(t)(change.Files, err), "M b.txt, R a.txt -> c.txt")
		patch, err := r.Patch(t.Context(), d.Base, d.Tree)
		must(t, err)
		same(t, "patch", strings.Contains(string(patch), "\n b\n+w\n"), true)
		content, err := r.ReadFile(t.Context(), d.Base, "b.txt", 10)
		must(t, err)
		same(t, "old file", string(content), "b\n")
	}
}

func TestPreserveCompresses(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh("yes line | head -n 200000 >large; " + firstCommit)
	r, s := p.pin("")
	must(t, r.Preserve(t.Context(), s.Tree))
	p.in(r.objects).sh("test $(cat pack/*.pack | wc -c) -lt 100000")
}
