//go:build !windows

package workspace

import "testing"

func TestWorktreeIncludeAsPowerShellWritesIt(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(`echo '.env*' >.gitignore; printf '\377\376.\0e\0n\0v\0\r\0\n\0' >.worktreeinclude; ` + firstCommit + `echo named >.env; echo other >.env.local`)
	same(t, "what came along", p.in(p.furnish(newHome(t), "").Dir).sh("cat .env*"), "named")
}
