//go:build !windows

package workspace

import "testing"

func TestIsUndone(t *testing.T) {
	t.Parallel()
	const undo = "git checkout -q .; rm new out; "
	for name, c := range map[string]struct {
		meanwhile, after      string
		moved, undone, asBase bool
	}{
		"still there":         {after: "true"},
		"committed":           {after: "git add -A; git commit -qm two"},
		"restored":            {after: undo + "echo mine >other", undone: true, asBase: true},
		"new file stays":      {after: "git checkout -q .; rm out"},
		"ignored file stays":  {after: "git checkout -q .; rm new"},
		"mode differs":        {after: undo + "chmod +x a.txt"},
		"hidden by a flag":    {after: "git checkout -q b.txt; rm new out; git update-index --assume-unchanged a.txt"},
		"restored, had moved": {meanwhile: "git mv a.txt c.txt; git commit -qm two", after: undo, moved: true, undone: true},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.sh("echo out >.gitignore; " + firstCommit)
			d := p.pendingPatch("echo 21 >>a.txt; rm b.txt; echo n >new; echo o >out")
			p.sh(c.meanwhile)
			applied, err := d.r.ApplyChange(t.Context(), d.ApplyOptions)
			must(t, err)
			same(t, "moved", applied.Moved, c.moved)
			p.sh(c.after)
			for before, want := range map[string]bool{applied.Before: c.undone, "": c.asBase} {
				p.untouched(func() {
					undone, err := d.r.IsUndone(t.Context(), d.Base, d.Tree, before)
					must(t, err)
					same(t, "undone, given "+before, undone, want)
				})
			}
		})
	}
}
