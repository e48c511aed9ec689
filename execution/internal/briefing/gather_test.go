//go:build !windows

package briefing

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"coagent8/review"
	"coagent8/security"
	"coagent8/workspace"
)

// project runs a script in a new repository, in which `c` commits everything.
func project(t *testing.T, script string) (root string, env security.Env) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	env = security.Env{"PATH=" + os.Getenv("PATH"), "HOME=" + top, "GIT_CONFIG_NOSYSTEM=1"}
	command := exec.Command("/bin/sh", "-ec", `git config --global user.name A; git config --global user.email a@example.com
		git config --global maintenance.auto false; c() { git add -A; git commit -q --allow-empty -m "${1:-one}"; }
		echo outside >outside.md; git init -q -b main repo; cd repo; mkdir -p a/b z; `+script)
	command.Dir, command.Env = top, env
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return filepath.Join(top, "repo"), env
}

func gathered(t *testing.T, script, scope string) review.Background {
	root, env := project(t, script)
	repo, err := workspace.Open(t.Context(), workspace.OpenOptions{
		Workspace: workspace.Workspace{Root: root, Dir: root}, Env: env, Objects: t.TempDir(), Temp: t.TempDir(),
	})
	must(t, err)
	snapshot, err := repo.Pin(t.Context(), scope)
	must(t, err)
	background, err := Gather(t.Context(), repo, Of(snapshot))
	must(t, err)
	return background
}

func TestRulesAreTheBases(t *testing.T) {
	const ignore = "echo CLAUDE.md >.gitignore; "
	for name, c := range map[string]struct{ script, scope, want string }{
		"folders above": {"echo 1 >AGENTS.md; echo 2 >a/REVIEW.md; echo 3 >a/b/CLAUDE.md; echo 4 >z/AGENTS.md; c", "", "a/REVIEW.md=2 | AGENTS.md=1 | a/b/CLAUDE.md=3"},
		"moved out":     {"echo 1 >z/AGENTS.md; seq 9 >z/f; c; git mv z/f a/f", "", "z/AGENTS.md=1"},
		"rewritten":     {"echo 1 >AGENTS.md; echo 2 >CLAUDE.md; c; echo new >AGENTS.md; rm CLAUDE.md; echo new >REVIEW.md", "", "AGENTS.md=1 | CLAUDE.md=2"},
		"no commit yet": {"echo new >AGENTS.md", "", ""},

		"ignored":               {ignore + "c; echo 1 >a/CLAUDE.md; echo 2 >z/CLAUDE.md", "", "a/CLAUDE.md*=1"},
		"ignored by the user":   {"c; mkdir -p .git/info ../.config/git; echo AGENTS.md >.git/info/exclude; echo REVIEW.md >../.config/git/ignore; echo 1 >AGENTS.md; echo 2 >REVIEW.md", "", "REVIEW.md*=2 | AGENTS.md*=1"},
		"ignored by the change": {"c; " + ignore + "echo new >CLAUDE.md; printf 'AGENTS.md\n.gitignore\n' >a/.gitignore; echo new >a/AGENTS.md", "", ""},
		"added by force":        {ignore + "c; echo new >CLAUDE.md; git add -f CLAUDE.md; c; git rm -q --cached CLAUDE.md", "commit:HEAD", ""},
		"added later":           {ignore + "c; echo 1 >f; c; echo new >CLAUDE.md; git add -f CLAUDE.md", "commit:HEAD", ""},
		"in a linked folder":    {ignore + "echo 1 >z/f; c; rm -r z; echo 1 >a/CLAUDE.md; ln -s a z", "", "a/CLAUDE.md*=1"},

		"link":           {"echo 1 >z/r; ln -s ../z/r a/CLAUDE.md; c; echo new >z/r", "", "a/CLAUDE.md=1"},
		"ignored link":   {ignore + "echo 1 >AGENTS.md; c; ln -s \"$PWD/AGENTS.md\" CLAUDE.md; echo new >AGENTS.md", "", "AGENTS.md,CLAUDE.md*=1"},
		"ignored import": {ignore + "echo 1 >z/r.md; c; echo @z/r.md @z/s.md >CLAUDE.md; echo new >z/r.md; echo new >z/s.md", "", "CLAUDE.md*=@z/r.md @z/s.md | z/r.md=1"},
		"no way out":     {ignore + waysOut, "", "a/AGENTS.md=@../../outside.md"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			equal(t, outline(gathered(t, c.script+"; echo 1 >a/b/changed", c.scope).Rules), c.want)
		})
	}
}

const waysOut = `ln -s ../outside.md AGENTS.md; ln -s "$HOME/outside.md" CLAUDE.md; echo @../../outside.md >a/AGENTS.md
	echo A=1 >.env; ln -s .env REVIEW.md; ln -s ../.git/config a/CLAUDE.md; ln -s .. up; ln -s ../up/outside.md a/REVIEW.md; c; mkfifo a/b/CLAUDE.md`

func TestInstructionsStayInTheFolder(t *testing.T) {
	root, _ := project(t, waysOut+"; echo 1 >z/in.md; ln -s z linked")
	names := strings.Fields("AGENTS.md CLAUDE.md REVIEW.md a/AGENTS.md a/CLAUDE.md a/REVIEW.md a/b/CLAUDE.md linked/in.md")
	equal(t, outline(inFolder(root, names)), "a/AGENTS.md=@../../outside.md | linked/in.md=1")
}

func TestCommitsAreTheScopes(t *testing.T) {
	for scope, want := range map[string]string{"": "", "base:main": "three\n\ntwo\n\nWhy.", "commit:HEAD": "three", "commit:main": "one"} {
		t.Run(scope, func(t *testing.T) {
			t.Parallel()
			got := gathered(t, "echo 1 >f; c; git checkout -qb work; echo 2 >f; c 'two\n\nWhy.'; echo 3 >f; c three; echo 4 >f", scope).Commits
			equal(t, regexp.MustCompile(`(?m)^[0-9a-f]{7,} `).ReplaceAllString(got, ""), want)
		})
	}
}
