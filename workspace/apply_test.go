//go:build !windows

package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

// pendingPatch is a worker's change to a project, not yet applied.
type pendingPatch struct {
	project
	r      *Repository
	worker project
	ApplyOptions
}

func (p project) pendingPatch(script string) *pendingPatch {
	p.t.Helper()
	r, s := p.pin("")
	worker := p.in(p.t.TempDir())
	worker.env = worker.env.With("GIT_DIR", filepath.Join(p.t.TempDir(), "git")).With("GIT_WORK_TREE", worker.dir).
		With("GIT_OBJECT_DIRECTORY", r.objects)
	worker.sh("git init -q --template= --object-format=" + r.objectFormat + "; git read-tree --reset -u " + s.Tree)
	d := &pendingPatch{p, r, worker, ApplyOptions{Tree: s.Tree, Journal: filepath.Join(p.t.TempDir(), "journal")}}
	d.nextRound(script)
	return d
}

func (d *pendingPatch) nextRound(script string) {
	d.t.Helper()
	d.Base, d.Tree = d.Tree, d.worker.sh(script+"; git add -Af 2>/dev/null; git write-tree")
}

// apply holds that .git stays as it is, and that a second apply changes nothing.
func (d *pendingPatch) apply() string {
	d.t.Helper()
	var written string
	d.in(".git").untouched(func() { written = drifted(d.t)(d.r.Apply(d.t.Context(), d.ApplyOptions)) })
	d.untouched(func() { same(d.t, "written again", drifted(d.t)(d.r.Apply(d.t.Context(), d.ApplyOptions)), "") })
	same(d.t, "the journal", d.sh("ls "+d.Journal), "lock")
	return written
}

func (d *pendingPatch) fails(code contract.Code, words string) {
	d.t.Helper()
	d.untouched(func() {
		_, err := d.r.Apply(d.t.Context(), d.ApplyOptions)
		refused(d.t, err, code, words)
	})
}

func workFiles(p project) map[string]string {
	files := world.Digest(p.t, p.dir)
	maps.DeleteFunc(files, func(path, _ string) bool { return path == "." || path == ".git" || strings.HasPrefix(path, ".git/") })
	return files
}

const (
	variedProject = `mkdir -p dir/deep gone; echo x >dir/deep/x; echo y >gone/y; echo f >file; seq 100 130 >old; echo run >run; ln -s a.txt link; ` + firstCommit
	variedChange  = `sed 's/^2$/two/' a.txt >t; mv t a.txt; rm -r b.txt dir file gone link; echo d >dir; mkdir file; echo in >file/in; ` +
		`mv old moved; chmod +x run; ln -s moved link; printf '\0\1\2' >bin; echo token >.env`
)

func TestApplyCarriesEveryKindOfChange(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		p := newProject(t, "--object-format="+format)
		p.sh(variedProject)
		d := p.pendingPatch(variedChange + `; echo odd >':(x)*
name'`)
		const movesOn = `sed 's/^19$/nineteen/' a.txt >t; mv t a.txt; chmod 600 a.txt; echo mine >mine; `
		p.sh(movesOn + "chmod 640 run; echo 131 >>old; git add mine; git commit -qm two")
		d.worker.sh(movesOn + "chmod 750 run; echo 131 >>moved")
		if written := d.apply(); !strings.Contains(written, "R old -> moved") || strings.Contains(written, "mine") {
			t.Errorf("written: %s", written)
		}
		same(t, "files", workFiles(p), workFiles(d.worker))
	}
}

func TestPatchIsWhatGitApplyReads(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh("echo '* -diff' >.gitattributes; git config diff.noprefix true; " + variedProject)
	d := p.pendingPatch(variedChange)
	patch, err := d.r.Patch(t.Context(), d.Base, d.Tree)
	must(t, err)
	file := filepath.Join(t.TempDir(), "patch")
	must(t, os.WriteFile(file, patch, 0o600))
	same(t, "tree", p.sh("git apply --cached "+file+"; git write-tree"), d.Tree)
	_, err = d.r.Patch(t.Context(), "--output=x", d.Tree)
	refused(t, err, contract.InputLimit, "not the id of a tree")
}

func TestApplyRefusesAndChangesNothing(t *testing.T) {
	t.Parallel()
	const ignore = "echo out >.gitignore; "
	for name, c := range map[string]struct{ worker, user, words string }{
		"same line":          {"echo w >b.txt", "echo u >b.txt", "conflicts with changes in the work tree: b.txt."},
		"merge driver":       {"echo w >b.txt", "echo u >b.txt; echo '* merge=ours' >.gitattributes; git config merge.ours.driver true", "tree: b.txt."},
		"untracked":          {"echo w >out", "echo u >out", "tree: out."},
		"file and folder":    {"mkdir out; echo w >out/w", "echo u >out", "tree: out."},
		"ignored file":       {"echo w >out", ignore + "echo u >out", "care: out."},
		"ignored parent":     {"mkdir out; echo w >out/w", ignore + "echo u >out", "care: out."},
		"ignored link":       {"mkdir out; echo w >out/w", ignore + "ln -s .git out", "care: out."},
		"ignored in folder":  {"rm -r dir; echo w >dir", ignore + "echo u >dir/out", "care: dir/out."},
		"large untracked":    {"echo w >out", "dd if=/dev/zero of=out bs=1 count=1 seek=11000000", "care: out."},
		"special file":       {"echo w >b.txt", "rm b.txt; mkfifo b.txt", "care: b.txt."},
		"nested repository":  {"mkdir out; echo w >out/w", "git init -q out", "nested repository: out."},
		"repository by file": {"echo w >out", "git init -q out", "nested repository: out."},
		"new submodule":      {"mkdir out; git update-index --add --cacheinfo 160000,$(git write-tree),out", "", "nested repository: out."},
		"assume-unchanged":   {"echo w >b.txt", "git update-index --assume-unchanged b.txt; echo u >b.txt", "skip-worktree: b.txt."},
		"skip-worktree":      {"rm b.txt", "git update-index --skip-worktree b.txt; echo u >b.txt", "skip-worktree: b.txt."},
		"sparse deletion":    {"rm dir/x", "git sparse-checkout set other", "not checked out: dir/x."},
		"Git directory":      {"mkdir -p out/hooks; echo w >out/hooks/w", ignore + "git init -q --separate-git-dir=out", "outside the work tree: out/hooks/w."},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.sh("mkdir dir; echo x >dir/x; " + firstCommit)
			d := p.pendingPatch("echo 21 >>a.txt; " + c.worker)
			p.sh(c.user)
			d.r = p.reopen(d.r)
			d.fails(contract.ApplyConflict, c.words)
		})
	}
}

// reopen is a later call of the same session.
func (p project) reopen(r *Repository) *Repository {
	options := p.options()
	options.Objects = r.objects
	r, err := Open(p.t.Context(), options)
	must(p.t, err)
	return r
}

func TestApplyRefusesATreeThatNamesGit(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(firstCommit)
	d := p.pendingPatch("echo w >b.txt")
	d.Tree = d.worker.sh(`{ git ls-tree ` + d.Base + `; printf '040000 tree ` + d.Tree + `\t.Git\n'; } | git mktree`)
	d.fails(contract.ApplyConflict, "into a Git directory")
}

func TestApplyFollowsTheUsersSettings(t *testing.T) {
	t.Parallel()
	const rot13 = "git config filter.r.clean 'tr a-z n-za-m'; git config filter.r.smudge 'sh ./smudge'; echo 'tr a-z n-za-m' >smudge; echo 'b.txt filter=r' >.gitattributes"
	for name, c := range map[string]struct{ before, worker, user, probe, want string }{
		"autocrlf":       {"", "echo w >>b.txt", "git config core.autocrlf true; rm b.txt; git checkout -q b.txt", "tr '\r\n' RN <b.txt", "bRNwRN"},
		"new attributes": {"echo '*.txt eol=lf' >.gitattributes", "echo '*.txt eol=crlf' >.gitattributes; echo w >>b.txt", "", "tr '\r\n' RN <b.txt", "bRNwRN"},
		"filter":         {rot13, "echo j >>b.txt", "", "cat b.txt", "b\nw"},
		"sparse":         {"", "echo w >>dir/x; echo n >dir/n", "git sparse-checkout set other", "cat dir/x dir/n", "x\nw\nn"},
		"sparse index":   {"", "echo w >>dir/x; echo n >dir/n", "git sparse-checkout set --sparse-index other", "cat dir/x dir/n", "x\nw\nn"},
		"flagged file":   {"", "echo w >b.txt", "git update-index --assume-unchanged b.txt", "cat b.txt", "w"},
		"touched file":   {"", "echo w >b.txt", "touch -t 200101010101 b.txt", "cat b.txt", "w"},
		"moved folder":   {"", "echo n >dir/n", "git mv dir lib", "cat dir/n lib/x", "n\nx"},
		"folder's mode":  {"", "rm dir/x; echo n >dir/n", "chmod 700 dir", "ls -ld dir | cut -c1-10", "drwx------"},
		"link to folder": {"ln -s dir out", "rm out; mkdir out; echo w >out/x", "", "cat dir/x out/x", "x\nw"},
		"ignored, new":   {"echo out >.gitignore", "echo w >out", "", "cat out", "w"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.sh(c.before + "\nmkdir dir; echo x >dir/x; " + firstCommit)
			d := p.pendingPatch(c.worker)
			p.sh(c.user)
			d.apply()
			same(t, c.probe, p.sh(c.probe), c.want)
		})
	}
}

func TestApplyWithAFailingSmudgeFilter(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh("git config filter.r.clean 'tr a-z n-za-m'; git config filter.r.smudge false; echo 'moved filter=r' >.gitattributes; " + variedProject)
	d := p.pendingPatch(variedChange + "; echo text >>moved")
	d.fails(contract.ApplyConflict, "as the patch has them: moved.")
	p.sh("git config filter.r.required true")
	d.fails(contract.WorkspaceInvalid, "smudge filter r failed")
}

func TestApplyNoticesAnEditMadeMeanwhile(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh("git config filter.e.smudge 'echo mine >>a.txt; cat'; echo 'b.txt filter=e' >.gitattributes; " + firstCommit)
	d := p.pendingPatch("echo w >a.txt; echo w >b.txt")
	_, err := d.r.Apply(t.Context(), d.ApplyOptions)
	refused(t, err, contract.ApplyConflict, "being applied: a.txt.")
	same(t, "files", p.sh("tail -n 2 a.txt; cat b.txt"), "20\nmine\nb")
}

func TestApplyAFurtherRound(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh("seq 20 >a.txt")
	d := p.pendingPatch("echo first >>a.txt")
	same(t, "written", d.apply(), "M a.txt")
	p.sh("{ echo mine; cat a.txt; } >t; mv t a.txt")
	d.nextRound("{ seq 20; echo second; } >a.txt")
	same(t, "written", d.apply(), "M a.txt")
	same(t, "a.txt", p.sh("sed -n '1p;21,$p' a.txt"), "mine\n20\nsecond")
}

func TestAppliesTakeTurns(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(firstCommit)
	var applies []func() error
	journal := t.TempDir()
	for _, line := range []string{"2", "8", "14", "20"} {
		d := p.pendingPatch("sed 's/^" + line + "$/new/' a.txt >t; mv t a.txt")
		d.Journal = journal
		applies = append(applies, func() error {
			_, err := d.r.Apply(t.Context(), d.ApplyOptions)
			return err
		})
	}
	must(t, together(applies...))
	same(t, "changed lines", p.sh("grep -c new a.txt"), "4")
}
