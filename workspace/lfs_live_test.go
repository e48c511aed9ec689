//go:build live && !windows

package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"coagent8/fixtures/pinned"
)

// lfsProject has the real Git LFS, which notes each start in $HOME/starts.
func lfsProject(t *testing.T) project {
	tools, err := pinned.Toolchains()
	must(t, err)
	p, bin := newProject(t), t.TempDir()
	must(t, os.WriteFile(filepath.Join(bin, "git-lfs"), []byte("#!/bin/sh\necho \"$1\" >>\"$HOME/starts\"\nexec '"+tools+"/bin/git-lfs' \"$@\"\n"), 0o700))
	p.env = p.env.With("PATH", bin+":"+p.env.Get("PATH"))
	p.sh("git lfs install --skip-repo; echo '*.bin filter=lfs diff=lfs merge=lfs -text' >.gitattributes")
	return p
}

// lfsFiles are settled, so that no status has to read them.
const lfsFiles = "for i in $(seq 20); do seq $i 1000 >$i.bin; done; touch -t 200101010101 *.bin; " + firstCommit

func furnished(p project, r *Repository, home, tree string) (*Furnished, project) {
	f, err := r.Furnish(p.t.Context(), Furnishing{For: ForWorker, Home: home, Path: "a/b", Base: tree, Tree: tree, Env: p.env})
	must(p.t, err)
	return f, p.in(f.Dir)
}

func TestLiveLFSContentStaysOursUntilItIsApplied(t *testing.T) {
	p := lfsProject(t)
	p.sh(lfsFiles + "echo uncommitted >2.bin")
	r, s := p.pin("")
	var read Reading
	p.untouched(func() {
		p.sh(`: >"$HOME/starts"`)
		f, work := furnished(p, r, t.TempDir(), s.Tree)
		same(t, "checkout", work.sh("cat *.bin | cksum; git status --short"), p.sh("cat *.bin | cksum"))
		work.sh("for i in $(seq 5 15); do echo worker >>$i.bin; done; echo new >new.bin; : >empty.bin; mv 3.bin moved.bin")
		var err error
		read, err = f.ReadBack(t.Context())
		must(t, err)
		p.sh(`test $(wc -l <"$HOME/starts") -le 1`)
	})
	pointer, err := r.ReadFile(t.Context(), read.Tree, "new.bin", maxPointer)
	must(t, err)
	same(t, "pointer", string(pointer), p.sh("echo new >$HOME/new; cd; git lfs pointer --file=new 2>/dev/null")+"\n")
	p.sh("git lfs prune")

	p.in(".git").untouched(func() {
		_, err = r.ApplyChange(t.Context(), ApplyOptions{Base: s.Tree, Tree: read.Tree, Journal: t.TempDir()})
		must(t, err)
	})
	same(t, "applied", p.sh("cat new.bin empty.bin; tail -n1 5.bin; head -n1 moved.bin; git add -A; git write-tree"), "new\nworker\n3\n"+read.Tree)
}

func TestLiveLFSContentGoesWithABranch(t *testing.T) {
	for _, setup := range []string{"", "git config lfs.storage elsewhere; "} {
		p := lfsProject(t)
		p.sh(setup + lfsFiles)
		r, s := p.pin("")
		f, work := furnished(p, r, t.TempDir(), s.Tree)
		work.sh("echo worker >>1.bin")
		read, err := f.ReadBack(t.Context())
		must(t, err)
		_, err = r.CommitOnBranch(t.Context(), s.Tree, read.Tree, "new", "message")
		must(t, err)
		must(t, os.RemoveAll(r.objects))
		same(t, "content", p.sh("git checkout -q new; git lfs fsck >/dev/null; tail -n2 1.bin"), "1000\nworker")
	}
}

func TestLiveLFSFetchesNothing(t *testing.T) {
	origin := lfsProject(t)
	origin.sh(lfsFiles)
	p, home := origin.in(t.TempDir()), t.TempDir()
	p.sh("GIT_LFS_SKIP_SMUDGE=1 git clone -q file://" + origin.dir + " .")
	r, s := p.pin("")
	var read Reading
	p.untouched(func() {
		f, work := furnished(p, r, home, s.Tree)
		same(t, "pointers", work.sh("cat *.bin; mv 1.bin moved.bin"), p.sh("cat *.bin"))
		var err error
		read, err = f.ReadBack(t.Context())
		must(t, err)
	})
	pointer := p.sh("cat 1.bin")
	p.in(".git").untouched(func() {
		applied, err := r.ApplyChange(t.Context(), ApplyOptions{Base: s.Tree, Tree: read.Tree, Journal: t.TempDir()})
		same(t, "written", drifted(t)(applied.Written, err), "R 1.bin -> moved.bin")
	})
	same(t, "moved", p.sh("cat moved.bin"), pointer)

	p.sh("git lfs pull")
	_, work := furnished(p, r, home, s.Tree)
	same(t, "once the user has fetched", work.sh("head -n1 2.bin"), "2")
}

func TestLiveLFSSetsNothingUpInTheUsersRepository(t *testing.T) {
	p := lfsProject(t)
	p.sh("echo first >first.bin")
	_, s := p.pin("")
	same(t, "change", describe(s.Change), "A .gitattributes, A first.bin (LFS pointer)")
}

func TestLiveLFSExtension(t *testing.T) {
	p := lfsProject(t)
	p.sh("git config lfs.extension.r.clean 'tr a-z n-za-m'; git config lfs.extension.r.smudge 'tr a-z n-za-m'; git config lfs.extension.r.priority 0; echo old >old.bin; " + firstCommit)
	r, s := p.pin("")
	f, work := furnished(p, r, t.TempDir(), s.Tree)
	work.sh("{ cat old.bin; echo worker; } >new.bin")
	read, err := f.ReadBack(t.Context())
	must(t, err)
	_, err = r.ApplyChange(t.Context(), ApplyOptions{Base: s.Tree, Tree: read.Tree, Journal: t.TempDir()})
	must(t, err)
	same(t, "content", p.sh("cat new.bin; git add -A; git write-tree"), "old\nworker\n"+read.Tree)
}

func TestLiveAFilterThatServesManyFilesStartsOnce(t *testing.T) {
	p := lfsProject(t)
	p.sh("git config filter.other.process 'GIT_LFS_SKIP_SMUDGE=0 git-lfs filter-process'; echo '*.bin filter=other' >.gitattributes; " + lfsFiles + `: >"$HOME/starts"`)
	r, s := p.pin("")
	_, work := furnished(p, r, t.TempDir(), s.Tree)
	same(t, "checkout", work.sh(`head -n1 20.bin; cat "$HOME/starts"`), "20\nfilter-process")
}
