//go:build !windows

package workspace

import (
	"path/filepath"
	"strings"
	"testing"
)

const (
	forked     = firstCommit + "git checkout -qb topic; echo t >t.txt; git add .; git commit -qm t; git checkout -q main; echo m >m.txt; git add .; git commit -qm m; "
	conflicted = firstCommit + "git checkout -qb topic; echo t >b.txt; git commit -qam t; git checkout -q main; echo m >b.txt; git commit -qam m; git merge topic || true; "
	submodule  = firstCommit + "git init -q sub; (cd sub; " + firstCommit + "); git submodule -q add ./sub sub; git commit -qm sub; "
	shallow    = forked + `git clone -q --no-single-branch --depth=1 "file://$PWD" clone; `
	// Whatever holds this word must never reach a patch.
	private = "hunter2"
)

type pinCase struct {
	name, init, script, dir, scope string
	want, patch, warning           string
	elsewhere                      bool
}

var pinCases = []pinCase{
	{name: "no change", script: firstCommit},
	{name: "no commit and no index", script: "echo a >a", want: "A a", patch: "+a\n"},
	{name: "no commit, staged", script: "echo a >a; git add a", scope: "staged", want: "A a"},
	{name: "every kind of edit", script: firstCommit + "echo s >s; git add s; echo x >>a.txt; rm b.txt; echo u >u; echo i >i; git add -N i; echo '*.log' >.gitignore; echo x >x.log",
		want: "A .gitignore, M a.txt, D b.txt, A i, A s, A u", patch: "+x\n"},
	{name: "staged bug fixed in the work tree", script: firstCommit + "echo bug >b.txt; git add .; echo hunter2 >b.txt", scope: "staged", want: "M b.txt", patch: "+bug\n", elsewhere: true},
	{name: "staged beside an untracked file", script: firstCommit + "echo x >b.txt; git add .; echo u >u", scope: "staged", want: "M b.txt", elsewhere: true},
	{name: "root commit", script: firstCommit, scope: "HEAD", want: "A a.txt, A b.txt"},
	{name: "merge commit", script: forked + "git merge -q --no-edit topic", scope: "HEAD", want: "A t.txt"},
	{name: "earlier commit by tag", script: forked + "git tag -am v v1 topic", scope: "commit:v1", want: "A t.txt", elsewhere: true},
	{name: "two dots", script: forked, scope: "topic..main", want: "A m.txt, D t.txt"},
	{name: "three dots", script: forked, scope: "main...topic", want: "A t.txt", elsewhere: true},
	{name: "base with uncommitted work", script: forked + "echo x >b.txt; git add .", scope: "topic", want: "A m.txt", warning: "Uncommitted", elsewhere: true},
	{name: "shallow clone", script: shallow + "echo x >clone/b.txt", dir: "clone", want: "M b.txt"},
	{name: "linked worktree", script: firstCommit + "git worktree add -q linked; echo x >linked/b.txt; echo y >a.txt", dir: "linked", want: "M b.txt"},
	{name: "subfolder", script: firstCommit + "mkdir d; echo x >d/x; echo x >b.txt; git config diff.relative true", dir: "d", want: "M b.txt, A d/x"},
	{name: "sha256", init: "--object-format=sha256", script: firstCommit + "echo x >b.txt", want: "M b.txt"},
	{name: "sha256 root commit", init: "--object-format=sha256", script: firstCommit, scope: "HEAD", want: "A a.txt, A b.txt"},
	{name: "rename, mode and binary", script: firstCommit + `mv a.txt c.txt; chmod +x b.txt; printf 'hunter2\0' >bin`, want: "M b.txt, A bin (binary), R a.txt -> c.txt", patch: "new mode 100755"},
	{name: "file and folder swap", script: "mkdir d; echo 1 >d/x; " + firstCommit + "rm -r d b.txt; echo 2 >d; mkdir b.txt; echo 3 >b.txt/y", want: "D b.txt, A b.txt/y, A d, D d/x"},
	{name: "awkward names", script: firstCommit + `echo 1 >'größe 1'; echo 2 >'q"'; echo 3 >"$(printf 'n\nl')"; echo 4 >':(x)*'; echo 5 >-v`, want: `A -v, A :(x)*, A größe 1, A "n\nl", A "q\""`},
	{name: "content like a patch", script: firstCommit + "echo 'diff --git a/x b/x' >a; : >empty; head -c 200000 /dev/zero | tr '\\0' x >long", want: "A a, A empty, A long", patch: "+diff --git a/x"},
	{name: "CRLF kept", script: firstCommit + `printf 'x\r\n' >b.txt`, want: "M b.txt", patch: "+x\r\n"},
	{name: "CRLF converted", script: firstCommit + `git config core.autocrlf input; git config core.safecrlf true; printf 'b\r\nx\r\n' >b.txt`, want: "M b.txt", patch: " b\n+x\n"},
	{name: "CRLF against its attributes", script: `printf 'x\r\n' >w; ` + firstCommit + "echo 'w text' >.gitattributes; git add .gitattributes; git commit -qm a; echo u >u", scope: "HEAD", want: "A .gitattributes", elsewhere: true},
	{name: "not UTF-8", script: firstCommit + `printf 'caf\351\n' >b.txt`, want: "M b.txt", patch: `+caf\xe9`},
	{name: "clean filter", script: firstCommit + "git config filter.up.clean 'tr a-z A-Z'; echo 'f filter=up' >.gitattributes; echo abc >f", want: "A .gitattributes, A f", patch: "+ABC"},
	{name: "moved submodule", script: submodule + "git -C sub commit -q --allow-empty -m two", want: "M sub", patch: "+Subproject commit"},
	{name: "edited submodule", script: submodule + "git config submodule.sub.ignore all; echo hunter2 >sub/b.txt", want: "unread sub"},
	{name: "nested repositories", script: firstCommit + "git init -q empty; git init -q full; (cd full; " + firstCommit + ")", want: "A empty (nested repository), A full (nested repository)"},
	{name: "FIFO", script: firstCommit + "rm b.txt; mkfifo b.txt pipe; echo x >x", want: "M b.txt (special file), A x"},
	{name: "merge conflict", script: conflicted, want: "M b.txt", patch: "+<<<<<<<", warning: "conflicts"},
	{name: "diff settings", script: firstCommit + "echo x >>a.txt; echo '* -diff' >.gitattributes; for s in 'color.ui always' 'diff.noprefix true' 'diff.external false' 'core.bigFileThreshold 1' 'status.showUntrackedFiles no'; do git config --global $s; done",
		want: "A .gitattributes, M a.txt", patch: "+++ b/a.txt\n@@ -18,3 +18,4 @@\n 18\n 19\n 20\n+x\n"},
	{name: "split index and hooks", script: firstCommit + `git config core.splitIndex true; git update-index --split-index; mkdir .git/hooks; printf '#!/bin/sh\ntouch fired' >.git/hooks/post-index-change; chmod +x .git/hooks/*; echo x >b.txt`, want: "M b.txt"},
	{name: "sparse index", script: "mkdir in out; echo 1 >in/a; echo 2 >out/a; " + firstCommit + "git sparse-checkout set --sparse-index in; echo x >in/a", want: "M in/a"},
	{name: "secrets and lock files", script: firstCommit + "echo hunter2 | tee .env go.sum k.pem; echo K= >.env.example", want: "A .env (secret-looking), A .env.example, A go.sum (lock file), A k.pem (secret-looking)"},
	{name: "renamed secrets", script: "(seq 50 70; echo hunter2) >.env; " + firstCommit + "mv .env plain; echo x >>plain; mv a.txt a.key; echo hunter2 >>a.key", want: "R a.txt -> a.key (secret-looking), R .env -> plain (secret-looking)"},
	{name: "links to outside", script: firstCommit + `echo hunter2 >"$HOME/s"; ln -sf "$HOME/s" b.txt; ln -s "$HOME" home; ln -s gone z`, want: "M b.txt, A home, A z", patch: "+gone"},
	{name: "large untracked files", script: firstCommit + "for f in big added; do dd if=/dev/null of=$f bs=1 seek=10485761; done; git add -N added", want: "unread added, unread big"},
	{name: "sparse, without the changed path", script: "mkdir in out; echo 1 >in/a; " + firstCommit + "echo 2 >out/a; git add .; git commit -qm two; git sparse-checkout set --sparse-index in", scope: "HEAD", want: "A out/a", elsewhere: true},
	{name: "sparse, without a staged path", script: "mkdir in out; echo 1 >in/a; " + firstCommit + "echo 2 >out/a; git add .; git sparse-checkout set in", want: "A out/a", elsewhere: true},
	{name: "staged beside a hidden deletion", script: firstCommit + "echo x >b.txt; git add .; git update-index --assume-unchanged a.txt; rm a.txt", scope: "staged", want: "M b.txt", elsewhere: true},
	{name: "LFS pointers", script: `pointer() { printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize %d\n' $1 $1; }; pointer 1 >old; ` + firstCommit + "pointer 2 >old; pointer 3 >new; (pointer 4; echo code) >text",
		want: "A new (LFS pointer), M old (LFS pointer), A text", patch: "+code"},
	{name: "hidden edits", script: "echo c >c; " + firstCommit + "git update-index --assume-unchanged a.txt c; git update-index --skip-worktree b.txt; echo hunter2 | tee a.txt b.txt", warning: "left out: a.txt, b.txt."},
	{name: "staged beside a hidden edit", script: firstCommit + "echo x >b.txt; git add .; git update-index --assume-unchanged b.txt; echo hunter2 >b.txt", scope: "staged", want: "M b.txt", elsewhere: true},
}

func TestPin(t *testing.T) {
	t.Parallel()
	for _, c := range pinCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.init)
			p.sh(c.script)
			p.untouched(func() { c.check(t, p.in(c.dir)) })
		})
	}
}

func (c pinCase) check(t *testing.T, p project) {
	r := p.open()
	s, err := r.Pin(t.Context(), c.scope)
	must(t, err)
	same(t, "files", describe(s.Change), c.want)
	same(t, "in place", s.InPlace, !c.elsewhere)
	var patches string
	for _, file := range s.Change.Files {
		if patches += file.Patch; (file.Patch == "") != (file.Omitted != "") {
			t.Errorf("%s has the patch %q, and the omission %q", file, file.Patch, file.Omitted)
		}
		if header, _, _ := strings.Cut(file.Patch, "\n"); header != "" && !strings.Contains(header, strings.Trim(Quote(file.Path), `"`)) {
			t.Errorf("%s has the patch of another file: %s", file, header)
		}
	}
	if !strings.Contains(patches, c.patch) || strings.Contains(patches, private) {
		t.Errorf("want %q and nothing private in:\n%s", c.patch, patches)
	}
	if warnings := strings.Join(s.Warnings, " "); !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
		t.Errorf("warnings are %q, want %q", warnings, c.warning)
	}
	if s.InPlace {
		same(t, "drift", drifted(t)(r.Drift(t.Context(), s)), "")
	}
	checkout, err := r.Checkout(t.Context(), s, filepath.Join(t.TempDir(), "work"))
	must(t, err)
	same(t, "the checkout's tree", p.in(checkout.Dir).sh("git log >/dev/null; git rev-parse 'HEAD^{tree}'"), s.Tree)
	same(t, "the checkout's drift", drifted(t)(checkout.Drift(t.Context())), "")
}

func TestSnapshotFields(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(firstCommit + "seq 3 22 >a.txt; git add .")
	_, s := p.pin("")
	tree := p.sh("git write-tree")
	same(t, "fields", []string{s.Scope, s.Label, s.Base, s.Tree},
		[]string{"uncommitted", p.sh("git rev-parse --short=7 HEAD") + "+uncommitted#" + tree, p.sh("git rev-parse 'HEAD^{tree}'"), tree})
	same(t, "file", s.Change.Files, []File{{Status: Modified, Path: "a.txt", Added: 2, Deleted: 2, Patch: p.sh("git diff --cached") + "\n"}})
}

func TestAnEditOfTheSameSizeAndTimeIsSeen(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh("git config core.trustctime false; echo a >a; touch -t 202001010000 a; git add a; git commit -qm a; echo b >a; touch -t 202001010000 a .git/index")
	_, s := p.pin("")
	same(t, "files", describe(s.Change), "M a")
}

func TestMaxDiffCountsOnlyPastedPatches(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh("seq 100000 >go.sum; echo z >z")
	options := p.options()
	options.MaxDiff = 1000
	r, err := Open(t.Context(), options)
	must(t, err)
	s, err := r.Pin(t.Context(), "")
	must(t, err)
	same(t, "too large", s.Change.TooLarge, false)
	p.sh("seq 200000 >m")
	s, err = r.Pin(t.Context(), "")
	must(t, err)
	same(t, "too large", s.Change.TooLarge, true)
	same(t, "files", describe(s.Change), "A go.sum (lock file), A m, A z")
	same(t, "the large file", s.Change.Files[1], File{Status: Added, Path: "m", Added: 200000})
}

func TestConcurrentCallsShareAStore(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(firstCommit + "echo x >b.txt; git add .; echo y >y")
	shared, first := p.open(), p.options()
	var steps []func() error
	for scope, want := range map[string]string{"all": "M b.txt, A y", "": "M b.txt, A y", "staged": "M b.txt", "HEAD": "A a.txt, A b.txt"} {
		pin := func(r *Repository) error {
			s, err := r.Pin(t.Context(), scope)
			if err == nil {
				same(t, scope, describe(s.Change), want)
			}
			return err
		}
		options := p.options()
		options.Objects = first.Objects
		steps = append(steps, func() error { return pin(shared) }, func() error {
			own, err := Open(t.Context(), options)
			if err != nil {
				return err
			}
			return pin(own)
		})
	}
	p.untouched(func() { must(t, together(steps...)) })
}

func TestAHashIsToldFromABranchByResolving(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(forked + "git branch 1234567 topic")
	hash := p.sh("git rev-parse topic")
	for given, want := range map[string]string{
		hash[:6]: "commit:" + hash[:6] + " A t.txt", hash: "commit:" + hash + " A t.txt", hash[:7] + "^": "commit:" + hash[:7] + "^ A a.txt, A b.txt",
		"1234567": "base:1234567 A m.txt", "base:" + hash[:6]: "base:" + hash[:6] + " A m.txt",
	} {
		_, s := p.pin(given)
		same(t, given, s.Scope+" "+describe(s.Change), want)
	}
}
