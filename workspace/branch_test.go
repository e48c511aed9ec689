//go:build !windows

package workspace

import (
	"os"
	"testing"

	"coagent8/internal/contract"
)

func TestCommitOnBranchTakesOnlyThePatch(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(firstCommit + "echo mine >>a.txt; echo mine >untracked; echo staged >b.txt; git add b.txt; mkdir .git/hooks; " +
		"echo 'touch hooked' >.git/hooks/reference-transaction; chmod +x .git/hooks/*")
	d := p.pendingPatch("sed 's/^2$/two/' a.txt >t; mv t a.txt; echo new >new")
	const own = "cksum .git/index .git/HEAD; git rev-parse HEAD"
	files, state := workFiles(p), p.sh(own)
	commit, err := d.r.CommitOnBranch(t.Context(), d.Base, d.Tree, "fix/it", "--amend\n\n# why")
	must(t, err)
	same(t, "files", workFiles(p), files)
	same(t, "index and HEAD", p.sh(own), state)
	must(t, os.RemoveAll(d.r.objects))
	same(t, "commit", p.sh("git fsck --no-dangling; git log --format='%H %an %ce %B' --numstat main..fix/it"),
		commit+" A a@example.com --amend\n\n# why\n\n\n1\t1\ta.txt\n1\t0\tnew")
}

func TestCommitOnBranchRefuses(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(firstCommit + "git branch fix/it; git checkout -q fix/it; git checkout -q main; echo mine >untracked")
	d := p.pendingPatch("echo w >b.txt")
	fails := func(name string, code contract.Code, words string) {
		t.Helper()
		p.untouched(func() {
			_, err := d.r.CommitOnBranch(t.Context(), d.Base, d.Tree, name, "message")
			refused(t, err, code, words)
		})
	}
	for _, name := range []string{"", "-x", "@{-1}", "@", "HEAD", "a b", "a..b", "a\x00", "../x"} {
		fails(name, contract.InputLimit, "not a valid name")
	}
	for _, name := range []string{"main", "fix", "fix/it", "fix/it/more"} {
		fails(name, contract.InputLimit, "exists already")
	}
	p.env = p.env.Without("GIT_AUTHOR_*", "GIT_COMMITTER_*")
	p.sh("git config user.useConfigOnly true")
	d.r = p.reopen(d.r)
	fails("new", contract.WorkspaceInvalid, "user.email")
	d.nextRound("echo w >>untracked")
	fails("new", contract.ApplyConflict, "does not fit HEAD: untracked.")
	d.nextRound("rm untracked")
	fails("new", contract.ApplyConflict, "nothing to commit")
}

func TestCommitOnBranchBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	d := p.pendingPatch("echo w >new")
	_, err := d.r.CommitOnBranch(t.Context(), d.Base, d.Tree, "main", "message")
	refused(t, err, contract.InputLimit, "exists already")
	_, err = d.r.CommitOnBranch(t.Context(), d.Base, d.Tree, "other", "message")
	must(t, err)
	same(t, "content", p.sh("git show other:new"), "w")
}
