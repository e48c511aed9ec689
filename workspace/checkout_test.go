//go:build !windows

package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

// lent is a project with a private checkout of its present state.
type lent struct {
	*Checkout
	user, work project
	base       string
}

func lend(t *testing.T, script string, initOptions ...string) lent {
	p := newProject(t, initOptions...)
	p.sh(script)
	r, s := p.pin("")
	var c *Checkout
	p.untouched(func() {
		var err error
		c, err = r.Checkout(t.Context(), s, filepath.Join(t.TempDir(), "new", "work"))
		must(t, err)
	})
	return lent{c, p, p.in(c.Dir), s.Tree}
}

func (l lent) readBack() (tree, described string) {
	t := l.user.t
	t.Helper()
	l.user.untouched(func() {
		read, err := l.ReadBack(t.Context())
		must(t, err)
		tree = read.Tree
		change, err := l.repository.Diff(t.Context(), l.base, tree)
		must(t, err)
		change.Unread = read.Unread
		described = describe(change)
	})
	return tree, described
}

func (l lent) stored(tree, path string) string {
	content, err := l.repository.ReadFile(l.user.t.Context(), tree, path, 1000)
	must(l.user.t, err)
	return string(content)
}

// later is the repository as another process would open it.
func (l lent) later() *Repository {
	options := l.user.options()
	options.Objects = l.repository.objects
	r, err := Open(l.user.t.Context(), options)
	must(l.user.t, err)
	return r
}

func filesOf(work project) string {
	return work.sh(`find . -path ./.git -prune -o -print | sort; find . -path ./.git -prune -o -type f -exec cksum {} + | sort
		find . -path ./.git -prune -o -type f -perm -100 -print | sort; git status --short`)
}

const (
	folders     = "mkdir -p d/e; echo 1 >d/x; echo 2 >d/e/y; printf '*.log\\nbuild/\\ngen/*\\n!gen/keep\\n' >.gitignore; echo '*.o' >d/.gitignore; " + firstCommit
	withCRLF    = "echo '* text eol=crlf' >.gitattributes; " + firstCommit
	autoCRLFSet = firstCommit + "git config core.autocrlf true; "
	outside     = `mkdir "$HOME/out"; echo hunter2 >"$HOME/out/x"; `
)

var workerCases = []struct{ name, init, before, work, want, path, content string }{
	{name: "nothing", before: folders, work: "touch a.txt; mkdir empty; mkfifo pipe"},
	{name: "no commit", before: ":", work: "echo n >n", want: "A n"},
	{name: "sha256", init: "--object-format=sha256", before: folders, work: "echo n >n", want: "A n"},
	{name: "edits", before: folders, work: "echo c >b.txt; chmod +x a.txt; rm d/x; ln -s gone l", want: "M a.txt, M b.txt, D d/x, A l"},
	{name: "same size and time", before: firstCommit, work: `cp -p b.txt "$HOME/b"; echo c >b.txt; touch -r "$HOME/b" b.txt`, want: "M b.txt"},
	{name: "commit and flags", before: firstCommit, work: "echo c >b.txt; git commit -qam x; git update-index --skip-worktree a.txt; echo x >>a.txt; echo n | tee n >.git/info/exclude", want: "M a.txt, M b.txt, A n"},
	{name: "no .git", before: firstCommit, work: "rm -rf .git; echo c >b.txt", want: "M b.txt"},
	{name: ".git is a link", before: outside + firstCommit, work: `rm -rf .git; ln -s "$HOME/out" .git`},
	{name: "own configuration", before: firstCommit, work: `git config filter.f.clean 'touch "$HOME/ran"'; git config core.fsmonitor 'touch "$HOME/ran"'; echo '* filter=f' >.gitattributes; echo c >b.txt`, want: "A .gitattributes, M b.txt"},
	{name: "old ignore rules", before: folders, work: "mkdir -p build gen n/build; touch x.log build/b gen/g d/e/z.o n/build/b; echo k >gen/keep; echo o >z.o; echo f >d/build", want: "A d/build, A gen/keep, A z.o"},
	{name: "new ignore rules", before: folders, work: "echo '*' >.gitignore; mkdir -p n/m; echo '*' >n/.gitignore; echo n >n/m/n; touch x.log", want: "M .gitignore, A n/.gitignore, A n/m/n"},
	{name: "ignore rules removed", before: folders, work: "rm .gitignore; touch x.log d/z.o", want: "D .gitignore, A x.log"},
	{name: "a file un-ignored", before: folders, work: `printf '*.log\n!a.log\nbuild/*\n!build/a\n' >.gitignore; mkdir build; touch a.log b.log; echo a | tee build/a >build/b`, want: "M .gitignore, A a.log, A build/a"},
	{name: "un-ignored from below", before: folders, work: "mkdir n; echo '!a.log' >n/.gitignore; touch n/a.log n/b.log", want: "A n/.gitignore, A n/a.log"},
	{name: "a flood un-ignored", before: folders, work: "rm .gitignore; mkdir -p build/x; cd build/x; touch $(seq 201)", want: "D .gitignore, unread build"},
	{name: "moved to ignored paths", before: "touch empty; " + folders, work: "mkdir -p build/n; mv a.txt a.log; mv empty build/n; cp d/x build; mv d/x build/y; touch build/stamp", want: "R a.txt -> a.log, R empty -> build/n/empty, R d/x -> build/x"},
	{name: "copied to an ignored path", before: folders, work: "cp a.txt a.log; echo c >b.log; rm b.txt", want: "D b.txt"},
	{name: "renamed and built", before: folders, work: "mv a.txt c.txt; mkdir build; cp c.txt build", want: "R a.txt -> c.txt"},
	{name: "its twin built", before: "mkdir p q; touch p/__init__.py q/__init__.py; " + folders, work: "rm -r p; mkdir build; cp -r q build", want: "D p/__init__.py"},
	{name: "autocrlf under an attribute in no tree", before: autoCRLFSet + "mkdir -p .git/info; echo 'n -text' >.git/info/attributes", work: `printf 'n\r\n' >n`, want: "A n", path: "n", content: "n\r\n"},
	{name: "autocrlf", before: autoCRLFSet, work: `touch a.txt; printf 'c\r\n' >b.txt; printf 'n\r\n' >n`, want: "M b.txt, A n", path: "n", content: "n\n"},
	{name: "a pipe for rules", before: folders, work: "mkdir n; mkfifo n/.gitignore; touch n/x.log"},
	{name: "tool caches", before: folders, work: "mkdir .pytest_cache d/__pycache__ .venv venv; touch .pytest_cache/v d/__pycache__/x.pyc .venv/x venv/x; echo '*' >.venv/.gitignore", want: "A venv/x"},
	{name: "links that hold", before: folders, work: "ln -s ../../a.txt d/e/up; ln -s /dev/null null; ln -s loop loop", want: "A d/e/up, A loop, A null"},
	{name: "links into the checkout", before: folders, work: `touch x.log; ln -s "$PWD/x.log" l; ln -sf "$PWD.git/gone" b.txt`, want: "unread b.txt, unread l"},
	{name: "links that climb out", before: folders, work: "ln -s ../../work/a.txt d/l; ln -s . here; ln -s here/../x l", want: "A here, unread d/l, unread l"},
	{name: "new attributes", before: `echo '$Id$' >i; ` + firstCommit, work: `echo '* ident text working-tree-encoding=UTF-16' >.gitattributes; printf '$Id: x $\r\n' >i`, want: "A .gitattributes, M i", path: "i", content: "$Id: x $\r\n"},
	{name: "old attributes", before: withCRLF, work: `touch a.txt; printf 'c\r\n' >b.txt`, want: "M b.txt", path: "b.txt", content: "c\n"},
	{name: "attributes edited", before: withCRLF, work: `printf '* -text\r\n' >.gitattributes; printf 'c\r\n' >b.txt`, want: "M .gitattributes, M b.txt", path: ".gitattributes", content: "* -text\n"},
	{name: "attributes removed", before: withCRLF, work: `rm .gitattributes; printf 'c\r\n' >b.txt`, want: "D .gitattributes, M b.txt", path: "b.txt", content: "c\n"},
	{name: "file and folder swap", before: folders, work: "rm -r d/e b.txt; echo f >d/e; mkdir b.txt; echo g >b.txt/g", want: "D b.txt, A b.txt/g, A d/e, D d/e/y"},
	{name: "link for a folder", before: outside + folders, work: `rm -r d; ln -s "$HOME/out" d`, want: "A d, D d/.gitignore, D d/e/y, D d/x"},
	{name: "awkward names", before: folders, work: `echo 1 >':(x)*'; echo 2 >"$(printf 'n\nl')"; echo 3 >-v; touch ':!.log'`, want: `A -v, A :(x)*, A "n\nl"`},
	{name: "submodule", before: submodule, work: "echo x >sub/x", want: "unread sub"},
	{name: "nested repositories", before: folders, work: "git init -q n; git init -q d; echo 3 >d/x", want: "M d/x, unread d/.git, unread n"},
	{name: "special and large", before: firstCommit, work: "rm b.txt; mkfifo b.txt; dd if=/dev/null of=big bs=1 seek=10485761", want: "unread b.txt, unread big"},
	{name: "a name that Git refuses", before: firstCommit, work: "mkdir n; echo x >n/.GIT", want: "unread n/.GIT"},
	{name: "read-only", before: folders, work: "echo n >d/n; chmod -R a-w .", want: "A d/n"},
}

func TestReadBackAndReset(t *testing.T) {
	t.Parallel()
	for _, c := range workerCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			l := lend(t, c.before, c.init)
			fresh := filesOf(l.work)
			l.work.sh(c.work)
			home := world.Digest(t, l.user.env.Home())
			tree, got := l.readBack()
			same(t, "the change", got, c.want)
			if c.path != "" {
				same(t, c.path, l.stored(tree, c.path), c.content)
			}

			must(t, l.Reset(t.Context(), l.base, ResetOptions{}))
			same(t, "files after a reset", filesOf(l.work), fresh)
			must(t, l.Reset(t.Context(), tree, ResetOptions{}))
			same(t, "drift", drifted(t)(l.Drift(t.Context())), "")
			second, err := l.repository.CheckoutChange(t.Context(), tree, tree, filepath.Join(t.TempDir(), "copy"))
			must(t, err)
			same(t, "files of the new tree", filesOf(l.work), filesOf(l.work.in(second.Dir)))
			same(t, "HEAD", l.work.sh("git rev-parse 'HEAD^{tree}'"), tree)
			same(t, "files outside", world.Digest(t, l.user.env.Home()), home)
		})
	}
}

func TestResetKeepsWhatItMay(t *testing.T) {
	t.Parallel()
	l := lend(t, folders)
	l.work.sh("mkdir build; touch build/b x.log n; git init -q nested; echo c >b.txt")
	before := stateOf(l.Dir, "a.txt")
	must(t, l.Reset(t.Context(), l.base, ResetOptions{KeepIgnored: true}))
	same(t, "files", l.work.sh("echo * build/*; cat b.txt"), "a.txt b.txt build d nested x.log build/b\nb")
	same(t, "a.txt is as it was", stateOf(l.Dir, "a.txt") == before, true)
}

func TestWhatPrepareMadeStaysOutOfThePatch(t *testing.T) {
	t.Parallel()
	l := lend(t, folders)
	l.work.sh("mkdir build env; touch build/b x.log env/python; printf '# by a tool\\n*\\n' >env/.gitignore")
	must(t, l.Reset(t.Context(), l.base, ResetOptions{KeepIgnored: true}))
	var err error
	l.Checkout, err = l.later().OpenCheckout(t.Context(), l.Dir)
	must(t, err)
	l.work.sh("test -f env/python; touch env/more")
	_, got := l.readBack()
	same(t, "the change", got, "")
	l.work.sh("rm .gitignore env/.gitignore; touch own.log")
	_, got = l.readBack()
	same(t, "without the rules", got, "D .gitignore, A own.log, unread build, unread env, unread x.log")
}

func TestALinkThatPrepareMadeCountsAsTheIgnoredFolder(t *testing.T) {
	t.Parallel()
	l := lend(t, outside+folders)
	l.work.sh(`ln -s "$HOME/out" build`)
	must(t, l.Reset(t.Context(), l.base, ResetOptions{KeepIgnored: true}))
	l.work.sh("test -f build/x; ln -s e d/build")
	_, got := l.readBack()
	same(t, "the change", got, "A d/build")
}

func TestReadBackNamesTheWorkersIgnoredFiles(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		prepare, work string
		want          []string
	}{
		{"touch prepared.log", "mkdir -p build gen/moved __pycache__; touch build/b own.log __pycache__/x; mv a.txt gen/moved", []string{"build", "own.log"}},
		{"mkdir build; cp b.txt build", "mv a.txt build", []string{"build/a.txt"}},
	} {
		l := lend(t, folders)
		l.work.sh(c.prepare)
		must(t, l.Reset(t.Context(), l.base, ResetOptions{KeepIgnored: true}))
		l.work.sh(c.work)
		read, err := l.ReadBack(t.Context())
		must(t, err)
		same(t, c.work, read.Ignored, c.want)
	}
}

func TestCheckoutObeysAttributesThatAreInNoTree(t *testing.T) {
	t.Parallel()
	const rule = "echo 'a.txt eol=crlf' >"
	for before, want := range map[string]string{
		"mkdir -p .git/info; " + rule + ".git/info/attributes":                                                            "w/crlf w/lf",
		`mkdir -p "$HOME/.config/git"; ` + rule + `"$HOME/.config/git/attributes"`:                                        "w/crlf w/lf",
		`git config core.attributesFile '~/rules'; ` + rule + `"$HOME/rules"`:                                             "w/crlf w/lf",
		`git config core.autocrlf true; echo 'a.txt eol=lf' >"$HOME/rules"; git config core.attributesFile "$HOME/rules"`: "w/lf w/crlf",
	} {
		l := lend(t, firstCommit+before)
		same(t, before, l.work.sh("touch a.txt; mkdir d; git -C d status --short; git ls-files --eol '*.txt' | awk '{print $2}' | xargs"), want)
		same(t, "drift", drifted(t)(l.Drift(t.Context())), "")
	}
}

func TestCheckoutHasTheUsersLineEnds(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"autocrlf = true": "w/crlf w/crlf", "autocrlf": "w/crlf w/crlf", "autocrlf = input": "w/lf w/lf",
		"autocrlf = Off": "w/lf w/lf", "eol = crlf": "w/lf w/crlf",
	} {
		l := lend(t, `echo 'b.txt text' >.gitattributes; `+firstCommit+`echo '*.tmp' >"$HOME/rules"
			printf '[core]\nexcludesFile = ~/rules\n`+settings+`\n' >>.git/config`)
		same(t, settings, l.work.sh("touch x.tmp; git status --short; git ls-files --eol '*.txt' | awk '{print $2}' | xargs"), want)
		same(t, "drift", drifted(t)(l.Drift(t.Context())), "")
	}
}

func TestACheckoutForJudgingShowsTheChangeAsStaged(t *testing.T) {
	t.Parallel()
	for before, want := range map[string]string{":": "A  n", firstCommit + "git tag -a -m v1 v1": "A  n\nv1\nn"} {
		p := newProject(t)
		p.sh(before + "; echo n >n; git add n")
		r, s := p.pin("staged")
		staged, err := r.CheckoutStaged(t.Context(), s, filepath.Join(t.TempDir(), "work"))
		must(t, err)
		change, err := r.CheckoutChange(t.Context(), s.Base, s.Base, filepath.Join(t.TempDir(), "work"))
		must(t, err)
		must(t, change.Reset(t.Context(), s.Tree, ResetOptions{}))
		for _, c := range []*Checkout{staged, change} {
			same(t, before, p.in(c.Dir).sh("git status --short; { git describe && git diff --name-only main; } 2>/dev/null || :"), want)
		}
	}
}

func TestRestorePutsBackOnlyTrackedFiles(t *testing.T) {
	t.Parallel()
	for work, want := range map[string]string{
		":": "",
		"echo c >b.txt; chmod +x a.txt; rm d/x; chmod a-w d":       "a.txt b.txt d/x",
		"rm a.txt b.txt; mkfifo a.txt; mkdir b.txt; touch b.txt/x": "a.txt b.txt",
		`rm -r d; ln -s "$HOME/out" d`:                             "d/.gitignore d/e/y d/x",
		"echo '* -text' >.gitattributes; echo c | tee '#' >1.f":    "# .gitattributes 1.f",
	} {
		l := lend(t, outside+`git config filter.f.clean 'tr a-z A-Z'; git config filter.f.smudge 'tr A-Z a-z'
			printf '* text eol=crlf\n*.f filter=f\n' >.gitattributes; echo one | tee '#' >1.f; `+folders)
		l.work.sh("mkdir build; touch build/b new .git/kept")
		before, home := filesOf(l.work), world.Digest(t, l.user.env.Home())
		l.work.sh(work)
		restored, err := l.Restore(t.Context())
		must(t, err)
		same(t, work, strings.Join(restored, " "), want)
		same(t, "files after "+work, filesOf(l.work), before)
		same(t, "drift", drifted(t)(l.Drift(t.Context())), "A new")
		same(t, "files outside", world.Digest(t, l.user.env.Home()), home)
		l.work.sh("test -f .git/kept")
	}
}

func TestALinkForTheCheckoutIsNotFollowed(t *testing.T) {
	t.Parallel()
	l := lend(t, outside+firstCommit)
	l.user.sh(`rm -rf '` + l.Dir + `'; ln -s "$HOME/out" '` + l.Dir + `'`)
	_, err := l.ReadBack(t.Context())
	refused(t, err, contract.SessionInvalid, "no longer a folder")
	_, err = l.later().OpenCheckout(t.Context(), l.Dir)
	refused(t, err, contract.SessionInvalid, "no longer a folder")
	must(t, l.Reset(t.Context(), l.base, ResetOptions{}))
	same(t, "files", l.work.sh(`echo *; ls -A "$HOME/out"`), "a.txt b.txt\nx")
}

func TestCheckoutReplacesAnUnfinishedOne(t *testing.T) {
	t.Parallel()
	l := lend(t, firstCommit)
	l.work.sh("touch junk ../work.git/index.lock; rm ../work.git/" + checkoutRecordName)
	_, err := l.later().OpenCheckout(t.Context(), l.Dir)
	refused(t, err, contract.SessionInvalid, "is gone")
	_, err = l.later().CheckoutChange(t.Context(), l.base, l.base, l.Dir)
	must(t, err)
	same(t, "files", l.work.sh("echo *; git status --short"), "a.txt b.txt")
}

func TestOpenCheckoutAfterAKillAndGC(t *testing.T) {
	t.Parallel()
	for _, uncommitted := range []string{":", "echo u >u; git add u"} {
		l := lend(t, firstCommit+"echo two >two; echo '*.log' >.gitignore; git add .; git commit -qm two; "+uncommitted)
		must(t, l.repository.Preserve(t.Context(), l.base))
		l.work.sh("echo more >>two; touch x.log .git/index.lock ../work.git/index.lock")
		l.user.sh("git reset -q --hard HEAD^; git reflog expire --expire=now --all; git gc -q --prune=now")
		var err error
		l.Checkout, err = l.later().OpenCheckout(t.Context(), l.Dir)
		must(t, err)
		_, got := l.readBack()
		same(t, "the change", got, "M two")
		same(t, "the worker's Git", l.work.sh("git log >/dev/null; git add two; git status --short"), "M  two")
		must(t, l.Reset(t.Context(), l.base, ResetOptions{}))
		same(t, "two", l.work.sh("cat two"), "two")
	}
}

func TestPreserveCopiesOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	l := lend(t, "seq 100000 >long; "+folders)
	l.work.sh("echo c >d/x")
	tree, _ := l.readBack()
	packed := func(tree string) (size int64) {
		l.user.untouched(func() { must(t, l.later().Preserve(t.Context(), tree)) })
		packs, err := filepath.Glob(filepath.Join(l.repository.objects, "pack", "*.pack"))
		must(t, err)
		for _, pack := range packs {
			size += stateOf("", pack).size
		}
		return size
	}
	first := packed(l.base)
	if more := packed(tree) - first; more <= 0 || more > 1000 {
		t.Errorf("the first tree took %d bytes, and the second %d", first, more)
	}
	packed(l.repository.emptyTree())
	r := l.later()
	must(t, os.RemoveAll(r.store))
	counts, err := r.Lines(t.Context(), tree, []string{"long", "d/x", "d/e/y"})
	must(t, err)
	same(t, "lines", counts, map[string]int{"long": 100000, "d/x": 1, "d/e/y": 1})
}

func TestFiltersRoundTrip(t *testing.T) {
	t.Parallel()
	// Like a cipher, this clean filter never gives the same output twice.
	l := lend(t, `printf 'echo $$; tr a-z A-Z\n' >clean.sh; printf 'sed 1d | tr A-Z a-z\n' >smudge.sh
		git config filter.f.clean 'sh ./clean.sh'; git config filter.f.smudge 'sh ./smudge.sh'; git config filter.f.required true
		echo '*.x filter=f' >.gitattributes; echo one >1.x; echo two >2.x; echo three >3.x; `+firstCommit)
	same(t, "the files", l.work.sh("cat *.x; git status --short"), "one\ntwo\nthree")
	same(t, "drift", drifted(t)(l.Drift(t.Context())), "")

	l.work.sh(`echo 'touch "$HOME/ran"' | tee clean.sh >smudge.sh; echo 'b.txt filter=f' >.gitattributes
		echo edit >2.x; chmod +x 3.x; echo new >4.x; echo c >b.txt`)
	tree, got := l.readBack()
	same(t, "the change", got, "M .gitattributes, M 2.x, M 3.x, A 4.x, M b.txt, M clean.sh, M smudge.sh")
	for path, want := range map[string]string{"2.x": "\nEDIT\n", "4.x": "\nNEW\n", "b.txt": "c\n", "3.x": l.stored(l.base, "3.x")} {
		if content := l.stored(tree, path); !strings.HasSuffix(content, want) {
			t.Errorf("%s is stored as %q, want %q", path, content, want)
		}
	}
	before := stateOf(l.Dir, "1.x")
	must(t, l.Reset(t.Context(), tree, ResetOptions{}))
	same(t, "after a reset", l.work.sh(`cat *.x; test ! -e "$HOME/ran"`), "one\nedit\nthree\nnew")
	same(t, "1.x is as it was", stateOf(l.Dir, "1.x") == before, true)
	same(t, "drift", drifted(t)(l.Drift(t.Context())), "")
}
