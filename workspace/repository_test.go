//go:build !windows

package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/storage"
)

func TestOpenErrors(t *testing.T) {
	t.Parallel()
	wrap := func(body string) string {
		return `mkdir "$HOME/bin"; printf '#!/bin/sh\n%s\n' "` + body + `" >"$HOME/bin/git"; chmod +x "$HOME/bin/git"`
	}
	for _, c := range []struct{ name, script, dir, want string }{
		{"no repository", "rm -rf .git", "", "not a Git repository"},
		{"bare repository", "rm -rf .git; git init -q --bare", "", "not a Git repository"},
		{"folder below a home of dotfiles", `git init -q "$HOME"; mkdir "$HOME/plain"`, "~/plain", "not a Git repository"},
		{"another owner", wrap(`GIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec $(command -v git) \"\$@\"`), "", "safe.directory"},
		{"old Git", wrap("echo git version 2.37.9"), "", "2.37 is too old"},
		{"broken Git", wrap("exit 3"), "", "did not give its version"},
		{"Git only in the workspace", `mkdir "$HOME/bin"; ln -s "$(command -v git)" git`, "", "not on PATH"},
		{"broken configuration", "echo '[' >>.git/config", "", "bad config"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newProject(t)
			p.sh(c.script)
			if bin := filepath.Join(p.env.Home(), "bin"); sameFile(bin, bin) {
				p.env = p.env.With("PATH", p.dir+":"+bin)
			}
			p.untouched(func() {
				_, err := Open(t.Context(), p.in(p.env.ExpandHome(c.dir)).options())
				refused(t, err, contract.WorkspaceInvalid, c.want)
			})
		})
	}
}

func TestPinErrors(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		script, dir, scope, want string
		code                     contract.Code
	}{
		{firstCommit, "", "nowhere", `"nowhere" is unknown`, contract.InputLimit},
		{firstCommit, "", "HEAD~3", "is unknown", contract.InputLimit},
		{firstCommit, "", "commit:HEAD^{tree}", "is unknown", contract.InputLimit},
		{firstCommit, "", "@{upstream}", "unknown", contract.InputLimit},
		{firstCommit, "", "--output=x", "looks like an option", contract.InputLimit},
		{":", "", "HEAD", "no commit yet", contract.InputLimit},
		{firstCommit + "git checkout -q --orphan other; git commit -qm other", "", "main", "no common ancestor", contract.InputLimit},
		{shallow, "clone", "HEAD", "--deepen", contract.WorkspaceInvalid},
		{shallow, "clone", "origin/topic", "--unshallow", contract.WorkspaceInvalid},
		{conflicted, "", "staged", "unresolved conflicts: b.txt", contract.WorkspaceInvalid},
		{"git config filter.f.clean false; git config filter.f.required true; echo 'x filter=f' >.gitattributes; echo x >x", "", "", "filter", contract.WorkspaceInvalid},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			p.sh(c.script)
			p.untouched(func() {
				_, err := p.in(c.dir).open().Pin(t.Context(), c.scope)
				refused(t, err, c.code, c.want)
			})
		})
	}
}

func TestCancellationIsNotBlamedOnGit(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	r := p.open()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Open(ctx, p.options())
	refused(t, err, contract.Aborted, "")
	_, err = r.Pin(ctx, "HEAD")
	refused(t, err, contract.Aborted, "")
}

// TestHookIndex runs itself again, as the pre-commit hook of a real commit.
// Not parallel: while another test forks, the hook that this one writes could be too busy to run.
func TestHookIndex(t *testing.T) {
	if want := os.Getenv("HOOK_WANTS"); want != "" {
		dir, err := os.Getwd()
		must(t, err)
		p := project{t, dir, security.Env(os.Environ())}
		options := p.options()
		options.FromHook = true
		p.untouched(func() {
			r, err := Open(t.Context(), options)
			must(t, err)
			s, err := r.Pin(t.Context(), "staged")
			must(t, err)
			same(t, "files", describe(s.Change), want)
			fmt.Println("tree", s.Tree)
		})
		return
	}
	self, err := os.Executable()
	must(t, err)
	for _, c := range []struct{ prepare, commit, want string }{
		{":", "commit -a", "M a.txt, M b.txt"},
		{"git add a.txt", "commit b.txt", "M b.txt"},
		{"git add a.txt", "commit", "M a.txt"},
		{"git worktree add -q linked; cd linked; echo y >b.txt", "commit -a", "M b.txt"},
		{`mv .git "$HOME/git"; export GIT_DIR="$HOME/git" GIT_WORK_TREE="$PWD"`, "commit -a", "M a.txt, M b.txt"},
	} {
		p := newProject(t)
		hook := "#!/bin/sh\nexec '" + self + "' -test.run '^TestHookIndex$'\n"
		must(t, storage.Write(filepath.Join(p.dir, ".git/hooks/pre-commit"), []byte(hook), storage.WriteOptions{Mode: 0o700}))
		p.env = p.env.With("HOOK_WANTS", c.want)
		output := p.sh("seq 20 >a.txt; echo b >b.txt; git add .; git commit -nqm one; echo x | tee a.txt >b.txt; " +
			c.prepare + "; git " + c.commit + " -qm two; echo tree $(git rev-parse 'HEAD^{tree}')")
		if lines := strings.Split(output, "\n"); len(lines) < 2 || lines[0] != lines[len(lines)-1] {
			t.Errorf("%s; git %s: the hook pinned another tree than was committed:\n%s", c.prepare, c.commit, output)
		}
	}
}

func TestAnotherRepositorysVariablesAreIgnored(t *testing.T) {
	t.Parallel()
	p, other := newProject(t), newProject(t)
	p.sh(firstCommit + "echo x >>a.txt; git add .")
	other.sh("echo o >o; git add .")
	for _, fromHook := range []bool{false, true} {
		options := p.options()
		options.FromHook = fromHook
		options.Env = append(options.Env, "GIT_DIR="+other.dir+"/.git", "GIT_INDEX_FILE="+other.dir+"/.git/index", "GIT_DIFF_OPTS=-u0")
		other.untouched(func() {
			r, err := Open(t.Context(), options)
			must(t, err)
			s, err := r.Pin(t.Context(), "staged")
			must(t, err)
			same(t, "files", describe(s.Change), "M a.txt")
			same(t, "has context", strings.Contains(s.Change.Files[0].Patch, "\n 18\n"), true)
		})
	}
}

func TestReadingATree(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.sh(submodule + `mkdir d; printf 'a\nb' >d/open; : >empty; seq 100000 >long; echo 1 >"$(printf 'n\nl')"`)
	r, s := p.pin("")
	odd := []string{"", ".", "d", "sub", "../a.txt", "/etc/passwd", "gone", "go\nne\n", "a.txt\x00", "-v", "*", ":/", "x@{u}", "a.txt^{}", "x missing", strings.Repeat("x", 1<<20)}
	counts, err := r.Lines(t.Context(), s.Tree, append(odd, "a.txt", "./a.txt", "d/open", "empty", "long", "n\nl", "b.txt"))
	must(t, err)
	same(t, "lines", counts, map[string]int{"a.txt": 20, "./a.txt": 20, "d/open": 2, "empty": 0, "long": 100000, "n\nl": 1, "b.txt": 1})

	content, err := r.ReadFile(t.Context(), s.Tree, "d/open", 3)
	must(t, err)
	same(t, "content", string(content), "a\nb")
	_, err = r.ReadFile(t.Context(), s.Tree, "d/open", 2)
	same(t, "too large", errors.Is(err, storage.ErrTooLarge), true)
	for _, path := range odd {
		if _, err := r.ReadFile(t.Context(), s.Tree, path, 100); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%.20q gave %v", path, err)
		}
	}
	_, err = r.ReadFile(t.Context(), r.emptyTree(), "a.txt", 100)
	same(t, "absent from the empty tree", errors.Is(err, fs.ErrNotExist), true)
	_, err = r.ReadFile(t.Context(), strings.Repeat("1", 40), "a.txt", 100)
	refused(t, err, contract.WorkspaceInvalid, "ls-tree")
	_, err = r.Diff(t.Context(), strings.Repeat("1", 40), s.Tree)
	refused(t, err, contract.WorkspaceInvalid, "diff-tree")
	_, err = r.Diff(t.Context(), "--output=x", s.Tree)
	refused(t, err, contract.InputLimit, "not the id")
}
