//go:build !windows

package skills

import (
	"os"
	"path/filepath"
	"testing"
)

func TestClientsThatShareAFolderShareTheirChoices(t *testing.T) {
	r := newRig(t)
	must(t, os.MkdirAll(r.folder("codex"), 0o700))
	must(t, os.MkdirAll(filepath.Dir(r.folder("claude")), 0o700))
	must(t, os.Symlink(r.folder("codex"), r.folder("claude")))
	both := func(action Action) int {
		plan, err := r.Plan(t.Context(), Request{Action: action})
		must(t, err)
		must(t, r.Apply(t.Context(), plan))
		return len(plan.Changes)
	}
	equal(t, "changes", both(Sync), len(Names()))
	r.do(Disable)
	equal(t, "changes", both(Sync), 0)
	equal(t, "states", r.states("claude"), all(Disabled))
	r.do(Enable)
	equal(t, "states", r.states("claude"), all(Installed))
}

func TestLinkedSkillIsTheUsersOwn(t *testing.T) {
	r := newRig(t)
	r.do(Sync)
	folder, moved := filepath.Dir(r.path(consult)), filepath.Join(r.home, "dotfiles")
	must(t, os.Rename(folder, moved))
	must(t, os.Symlink(moved, folder))
	r.do(Remove)
	equal(t, "states", r.states("codex"), "foreign missing missing missing missing missing")
	equal(t, "text", r.files()["/dotfiles/SKILL.md"], content(consult))
}
