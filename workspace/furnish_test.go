//go:build !windows

package workspace

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coagent8/fixtures/world"
	"coagent8/storage"
	"coagent8/workspace/internal/relocate"
	"coagent8/workspace/internal/stamp"
)

// furnish makes a checkout of a scope in home, as a new call would.
func (p project) furnish(home, scope string, adjust ...func(*Furnishing)) (f *Furnished) {
	p.t.Helper()
	r, s := p.pin(scope)
	order := Furnishing{
		For: ForChecks, Home: home, Path: CheckoutPath(p.dir), Base: s.Base, Tree: s.Tree, Snapshot: s,
		Carry: true, KeepCaches: true, Env: p.env,
	}
	for _, change := range adjust {
		change(&order)
	}
	p.untouched(func() {
		var err error
		f, err = r.Furnish(p.t.Context(), order)
		must(p.t, err)
	})
	return f
}

func newHome(t *testing.T) string {
	t.Helper()
	home := filepath.Join(relocate.Resolve(t.TempDir()), "home")
	t.Cleanup(func() { _ = storage.RemoveTree(home) })
	return home
}

// seen is all that a command could tell of a checkout.
func (p project) seen(f *Furnished) map[string]string {
	files := world.Digest(p.t, f.Dir)
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasPrefix(name, ".git/") })
	files["git"] = p.in(f.Dir).sh("git status --porcelain --ignored; git config --local --list; ls .git .. ../..")
	files["drift"] = drifted(p.t)(f.Drift(p.t.Context()))
	return files
}

func TestAReusedCheckoutEqualsAFreshOne(t *testing.T) {
	t.Parallel()
	// Each acts on $f, which is any path in the checkout, or one of ours beside it.
	damages := []string{
		`cp -p $f $out/was; tr a-y b-z <$out/was >$f; touch -r $out/was $f`, `chmod 000 $f`, `chmod 777 $f`, `rm -rf $f`,
		`rm -rf $f; ln -s $out/kept $f`, `rm -rf $f; ln -s $out/kept/file $f`, `rm -rf $f; echo file >$f`, `rm -rf $f; mkdir -p $f/planted`,
		`echo planted >$f.new`, `rm -rf $f; mkfifo $f`, `git init -q $f.repo`, `git config core.autocrlf true; git add -f $f`,
	}
	paths := strings.Fields(`a.txt run.sh link src src/b.txt src/deep src/deep/c.txt .gitignore .git gen gen/h node_modules node_modules/m
		node_modules/m/i.js node_modules/.bin/m node_modules/own $PWD $PWD.git $PWD.git/index ${PWD%/*} $home $home/.coagent8 $home/.coagent8/ledger`)
	// Each is the user's next step.
	steps := []string{
		`echo more >>src/b.txt`, `echo more >>node_modules/m/i.js`, `git config core.autocrlf true`, `git config core.autocrlf false`,
		`echo '*.txt eol=crlf' >.gitattributes`, `rm -f .gitattributes`, `rm -rf src/deep; echo file >src/deep`, `chmod -x run.sh`,
		`rm -rf gen; ln -s src gen`, `git add -f node_modules/m/i.js`,
	}
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			p, home, out, random := newProject(t), newHome(t), t.TempDir(), rand.New(rand.NewPCG(seed, 0))
			p.sh(`mkdir -p src/deep gen node_modules/m node_modules/.bin ` + out + `/kept; printf 'gen\nnode_modules\n' >.gitignore
				for f in run.sh src/b.txt src/deep/c.txt gen/h node_modules/m/i.js ` + out + `/kept/file; do echo text >$f; done
				echo "#!$PWD/run.sh" >node_modules/.bin/m; chmod +x run.sh; ln -s src link; ln -s ../src node_modules/own; ` + firstCommit)
			kept, f := world.Digest(t, out+"/kept"), p.furnish(home, "")
			for range 3 {
				script := "set +e; out=" + out + "; home=" + home + "\n"
				for range 6 {
					// The damage itself must not go through a link that it has made.
					script += fmt.Sprintf(`(cd -P %[1]s && test "$PWD" = %[1]s && f=%s && test ! -L $f -a ! -p $f && cd -P "$(dirname $f)" &&
						case $PWD in %[4]s*) cd %[1]s; %[3]s;; esac) 2>/dev/null`+"\n",
						f.Dir, paths[random.IntN(len(paths))], damages[random.IntN(len(damages))], filepath.Dir(home))
				}
				p.sh(script + steps[random.IntN(len(steps))])
				reused := p.seen(p.furnish(home, ""))
				must(t, storage.RemoveTree(home))
				f = p.furnish(home, "")
				same(t, "after "+script, reused, p.seen(f))
				same(t, "what the links led to", world.Digest(t, out+"/kept"), kept)
			}
		})
	}
}

func TestFurnishEmptiesNothingThroughALink(t *testing.T) {
	t.Parallel()
	p, home, elsewhere := newProject(t), newHome(t), t.TempDir()
	p.sh(firstCommit + "echo mine >" + elsewhere + "/file")
	before, f := world.Digest(t, elsewhere), p.furnish(home, "")
	for _, folder := range []string{home, filepath.Dir(f.Dir), f.Dir, f.Dir + ".git", f.own(), f.Caches(), f.sharedBuilds()} {
		p.sh("rm -rf " + folder + "; ln -s " + elsewhere + " " + folder)
		p.furnish(home, "")
		same(t, "behind "+folder, world.Digest(t, elsewhere), before)
	}
}

func TestFurnishRewritesOnlyWhatDiffersAndKeepsTheUsersTimes(t *testing.T) {
	t.Parallel()
	p, home := newProject(t), newHome(t)
	p.sh("echo vendor >.gitignore; mkdir vendor; echo v >vendor/v; " + firstCommit + `echo staged >b.txt; git add b.txt
		echo later >b.txt; echo new >c.txt; touch -t 202001010000 a.txt b.txt vendor/v`)
	f := p.furnish(home, "staged")
	same(t, "unlike", f.Unlike, []string{p.dir + "/b.txt", p.dir + "/c.txt"})
	stamps := func() (all []stamp.Stamp) {
		for _, name := range []string{"a.txt", "vendor/v"} {
			found, err := stamp.Of(filepath.Join(f.Dir, name))
			must(t, err)
			all = append(all, found)
		}
		return all
	}
	for name, asOld := range map[string]bool{"a.txt": true, "vendor/v": true, "b.txt": false} {
		same(t, name+" is as old as the user's", stateOf(f.Dir, name).modified == stateOf(p.dir, name).modified, asOld)
	}
	before := stamps()
	same(t, "unlike, of the present files", p.furnish(home, "").Unlike, nil)
	same(t, "untouched files", stamps(), before)
}

func TestCopiesLeadToTheCheckout(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(`printf '*.ini\nnode_modules\n' >.gitignore; echo asked.ini >.worktreeinclude; ` + firstCommit + `site=env/lib/python3/site-packages
		mkdir -p $site env/bin node_modules/m; echo '*' >env/.gitignore; ln -s "$PWD/a.txt" node_modules/own
		for f in env/pyvenv.cfg env/bin/tool $site/a.pth $site/__editable___a_finder.py local.ini asked.ini node_modules/m/i.js; do echo "$PWD/src" >$f; done`)
	f := p.furnish(newHome(t), "")
	same(t, "files that name the user's folder", p.in(f.Dir).sh("grep -rl "+p.dir+" env *.ini node_modules/m"), "node_modules/m/i.js")
	same(t, "the link", p.in(f.Dir).sh("readlink node_modules/own"), f.Dir+"/a.txt")
}

func TestLinksThatPrepareMakesLeadToCopies(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(`printf 'envs/\ntaken/\n.env\n' >.gitignore; ` + firstCommit + `mkdir -p envs/3/bin taken; echo secret >.env; echo theirs >taken/a
		ln -s /bin/sh envs/3/bin/sh; printf '%s\n' "#!$PWD/envs/3/bin/sh" 'echo ran' >envs/3/bin/tool; chmod +x envs/3/bin/tool`)
	f := p.furnish(newHome(t), "", func(order *Furnishing) { order.For, order.Prepare = ForWorker, "link" })
	inside := p.in(f.Dir)
	inside.sh("u=" + p.dir + "; mkdir taken; ln -s $u/envs/3 .venv; ln -s $u/envs/3/bin tools; ln -s $u/taken other; ln -s $u/.env .")
	p.untouched(func() {
		must(t, f.ReplaceLinks(t.Context()))
		must(t, f.Reset(t.Context(), f.record.Tree, ResetOptions{KeepIgnored: true}))
		same(t, "output", inside.sh(".venv/bin/tool; tools/tool; cat other/a .env; touch .venv/new tools/new other/new"), "ran\nran\ntheirs\nsecret")
	})
	read, err := f.ReadBack(t.Context())
	must(t, err)
	same(t, "the worker's tree", read.Tree, f.order.Tree)
}

func TestOnlyTheBaseOrACommandOpensTheWayToASibling(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh("mkdir -p far/lib top/app/sub top/dep top/told top/new top/.hidden top/unnamed; rm -rf .git; git init -q top/app")
	p = p.in("top/app")
	p.sh(`echo 'replace a => ../../dep ../../.hidden ../../absent' >sub/go.mod; echo '{"a":"file:../../far/lib"}' >package.json; ` +
		firstCommit + "echo 'replace b => ../new' >go.mod")
	f := p.furnish(newHome(t), "", func(order *Furnishing) { order.Commands = []string{"make -C ../told"} })
	same(t, "beside the checkout", strings.Fields(p.in(f.Dir).sh("ls -A ..; ls ../../far")), []string{"app", "app.git", "dep", "told", "lib"})
	same(t, "lacks", f.Lacks, []string{"../new (only the change names it)"})
}

func TestChecksGetASubmoduleThatIsAsTheTreeHasIt(t *testing.T) {
	t.Parallel()
	p, sub, home := newProject(t), newProject(t), newHome(t)
	sub.sh(firstCommit)
	p.sh("git -c protocol.file.allow=always submodule -q add " + sub.dir + " sub; " + firstCommit)
	for range 2 {
		f := p.furnish(home, "staged")
		same(t, "its files", p.in(f.Dir).sh("ls -A sub"), "a.txt\nb.txt")
		restored, err := f.Restore(t.Context())
		same(t, "drift", drifted(t)(f.Drift(t.Context()))+drifted(t)(nil, err)+strings.Join(restored, " "), "")
	}
	p.sh("echo edited >sub/b.txt")
	f := p.furnish(home, "staged")
	same(t, "its files once it is edited", p.in(f.Dir).sh("ls -A sub"), "")
}

func TestARepositoryThatHoldsTheHomeFolderCarriesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh("echo vendor >.gitignore; mkdir vendor; touch vendor/a; " + firstCommit)
	f := p.furnish(newHome(t), "", func(order *Furnishing) { order.Env = p.env.With("HOME", p.dir) })
	same(t, "files, home, and why", []any{p.in(f.Dir).sh("ls"), f.Env().Home(), len(f.Lacks)}, []any{"a.txt\nb.txt", p.dir, 1})
}

func TestWitnessNamesTheSourcesThatNothingOpened(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(firstCommit + "for f in read.py listed.go ours.rs notes.md; do echo x >$f; done; touch empty.py; ln -s a.txt link.py")
	f := p.furnish(newHome(t), "", func(order *Furnishing) {
		order.Changed = strings.Fields("read.py listed.go ours.rs notes.md empty.py link.py")
	})
	witness, want := f.Witness(), []string{"listed.go", "ours.rs"}
	if !recordsReads(f.own()) {
		want = nil
	}
	p.in(f.Dir).sh("cat read.py; ls -l")
	witness.Observe()
	_, err := os.ReadFile(filepath.Join(f.Dir, "ours.rs"))
	must(t, err)
	witness.Arm()
	if got := witness.Observe(); !slices.Equal(got, want) {
		t.Errorf("unopened: %q, want %q", got, want)
	}
}

func TestWatchTouchesSeesAStashOfEveryKindOfChange(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{"edited": "echo x >b.txt", "new": "echo x >c.txt", "deleted": "rm -r d"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.sh("mkdir d; echo e >d/e; " + firstCommit + change)
			r, s := p.pin("")
			touched, err := r.WatchTouches(t.Context(), s)
			must(t, err)
			p.sh("cat a.txt; git status")
			same(t, "touched by reading", touched(), false)
			p.sh("git stash -qu; git stash pop -q")
			same(t, "touched", touched(), true)
		})
	}
}
