//go:build !windows

package workspace

import (
	"cmp"
	"path/filepath"
	"testing"
)

func TestPosition(t *testing.T) {
	t.Parallel()
	position := func(p project) Position {
		found, err := p.open().Position(p.t.Context())
		must(p.t, err)
		return found
	}
	same(t, "unborn", position(newProject(t)), Position{Branch: "main"})
	for script, want := range map[string]Position{
		"git tag main":              {"main", ""},
		"git checkout -q --detach":  {"", ""},
		"! git merge side":          {"main", "merge"},
		"! git rebase side":         {"", "rebase"},
		"! git rebase --apply side": {"", "rebase"},
		"! git cherry-pick side~":   {"main", "cherry-pick"},
		"! git cherry-pick side~ side; git commit -qam resolved": {"main", "cherry-pick"},
		"! git revert side~": {"main", "revert"},
		"! git revert side~ side; git commit -qam resolved": {"main", "revert"},
		"git bisect start": {"main", "bisect"},
		"git format-patch -1 --stdout side~ >mail; ! git am mail": {"main", "am"},
	} {
		t.Run(script, func(t *testing.T) {
			p, linked := newProject(t), filepath.Join(t.TempDir(), "linked")
			p.sh(firstCommit + "git checkout -qb side; echo s >b.txt; git commit -qam s; echo s >a.txt; git commit -qam t; " +
				"git checkout -q main; echo m >b.txt; git commit -qam m; git worktree add -q -b a/b " + linked + "; " + script + "; true")
			want.Branch = cmp.Or(want.Branch, p.sh("git rev-parse HEAD"))
			same(t, "position", position(p), want)
			same(t, "another work tree", position(p.in(linked)), Position{Branch: "a/b"})
		})
	}
}
