//go:build !windows

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

func realGit(t *testing.T) string {
	t.Helper()
	git, err := exec.LookPath("git")
	must(t, err)
	return git
}

func TestReviewInAPreCommitHook(t *testing.T) {
	forEach(t, []string{"installed", "written by hand"}, reviewsInAHook)
}

func reviewsInAHook(t *testing.T, how string) {
	w := changedWorld(t)
	// A hook's GIT_INDEX_FILE must not reach a check, which may run Git itself.
	const check = `test -z "$GIT_INDEX_FILE" && test ! -e scribble.txt && grep -q limit app.txt`
	commitFile(w, ".coagent8.json", project("", check))
	allowChecks(w, check)
	w.Write("scribble.txt", "not to be committed\n")
	must(t, os.Symlink(world.Binary(t), filepath.Join(w.Bin, "coagent8")))
	if how == "installed" {
		installHooks(t, w, "pre-commit")
	} else {
		writeScript(t, w, filepath.Join(w.Repo, ".git", "hooks", "pre-commit"), "#!/bin/sh\ngit diff --cached --quiet || exec coagent8 review staged --timeout 10m\n")
	}
	commit := func(flags ...string) (string, bool) {
		git := exec.CommandContext(t.Context(), realGit(t), "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-a", "-m", "Raise the limit")
		git.Dir, git.Env, git.Args = w.Repo, w.Env, append(git.Args, flags...)
		output, err := git.CombinedOutput()
		return string(output), err == nil
	}

	say(w, reply{Text: answerWithFinding("P2", "app.txt", 1)}, reply{Text: readyAnswer})
	status := w.Git("status", "--porcelain")
	output, committed := commit()
	contains(t, output, "[P2] app.txt:1\n", "Verdict: BLOCKED (1 P2 finding)")
	equal(t, "committed", committed, false)
	equal(t, "status", w.Git("status", "--porcelain"), status)

	w.Write("app.txt", "limit = 10\n")
	output, committed = commit()
	contains(t, output, "Verdict: READY\n", "Check: PASS")
	equal(t, "committed", committed, true)
	equal(t, "the commit", w.Git("show", "HEAD:app.txt"), "limit = 10")
	equal(t, "faults in the repository", w.Git("fsck", "--no-dangling"), "")
	_, committed = commit("--amend")
	equal(t, "reworded", committed, true)
	calls := modelCalls(t, w, 2)
	contains(t, calls[0].Prompt, "+limit = 11\n")
	contains(t, calls[1].Prompt, "+limit = 10\n")
	lacks(t, calls[1].Prompt, "scribble.txt")
	lacks(t, strings.Join(calls[1].Env, "\n"), "GIT_INDEX_FILE")
}

func TestReviewSendsNoSecretFileAndFollowsNoLink(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Write(".env", "WORD=heliotrope\n")
	w.Write(filepath.Join(w.Home, "private", "diary"), "marzipan\n")
	must(t, os.Symlink(filepath.Join(w.Home, "private", "diary"), filepath.Join(w.Repo, "file-link")))
	must(t, os.Symlink(filepath.Join(w.Home, "private"), filepath.Join(w.Repo, "folder-link")))
	before := world.Digest(t, w.Repo)
	output := exits(t, w.Run("review"), 0)
	contains(t, verdictIn(output), "READY", "not reviewed: .env")
	asked := modelCalls(t, w, 1)[0]
	contains(t, asked.Prompt, ".env", "file-link", "folder-link")
	lacks(t, asked.Transcript+output, "heliotrope", "marzipan")
	equal(t, "repository", world.Digest(t, w.Repo), before)
}

func TestReviewFromASubfolderCoversTheRepository(t *testing.T) {
	forEach(t, []string{"uncommitted", "staged"}, func(t *testing.T, scope string) {
		w := stagedWorld(t)
		w.Write("lib/inner.txt", "inner\n")
		w.Git("add", "lib")
		allowChecks(w, "test -f app.txt")
		say(w, reply{Text: answerWithFinding("P3", "lib/inner.txt", 1)})
		before := world.Digest(t, w.Repo)
		host := w.MCP(world.MCPOptions{Dir: filepath.Join(w.Repo, "lib")})
		succeeds(t, host.Call("review", args{"scope": scope, "checks": []string{"test -f app.txt"}}.String()),
			"[P3] lib/inner.txt:1\n", "Verdict: READY\n", "Changed: M app.txt, A lib/inner.txt")
		contains(t, modelCalls(t, w, 1)[0].Prompt, "-limit = 1\n", "+inner\n")
		equal(t, "repository", world.Digest(t, w.Repo), before)
	})
}

func TestReviewBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	must(t, os.RemoveAll(filepath.Join(w.Repo, ".git")))
	w.Git("init", "--quiet")
	say(w, reply{Text: readyAnswer})
	before := world.Digest(t, w.Repo)
	exits(t, w.Run("review"), 0, "Changed: A README.md\n")
	equal(t, "repository", world.Digest(t, w.Repo), before)

	w.Write("app.txt", "limit = 1\n")
	w.Git("add", "app.txt")
	exits(t, w.Run("review", "staged", "--check", "test ! -e README.md"), 0, "Changed: A app.txt\n")
	contains(t, modelCalls(t, w, 2)[0].Prompt, "+# Example\n")
}

func TestReviewOfABranchWarnsOfWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Git("switch", "--quiet", "--create", "topic")
	commitFile(w, "topic.txt", "on the branch\n")
	output := exits(t, w.Run("review", "main", "--check", "grep -qx 'limit = 1' app.txt"), 0, "Changed: A topic.txt\n")
	contains(t, strings.ToLower(world.ToolResult{Text: output}.Line("Warning: ")), "uncommitted")
	lacks(t, modelCalls(t, w, 1)[0].Prompt, "limit = 11")
}

func TestReviewThatCannotStartSaysWhy(t *testing.T) {
	type obstacle struct {
		scope   string
		arrange func(t *testing.T, w *world.World)
		code    int
		wants   []string
	}
	wrapGit := func(line string) func(*testing.T, *world.World) {
		return func(t *testing.T, w *world.World) {
			writeScript(t, w, filepath.Join(w.Bin, "git"), "#!/bin/sh\n"+line+"\nexec '"+realGit(t)+"' \"$@\"\n")
		}
	}
	forCases(t, map[string]obstacle{
		"not a repository": {
			arrange: func(t *testing.T, w *world.World) { must(t, os.RemoveAll(filepath.Join(w.Repo, ".git"))) },
			code:    3, wants: []string{"Error [WORKSPACE_INVALID]", "Git repository"},
		},
		"unknown ref":          {scope: "base:nowhere", code: 2, wants: []string{"nowhere"}},
		"ref like an option":   {scope: "--output=planted", code: 2, wants: []string{"--output=planted", "option"}},
		"range with an option": {scope: "HEAD..--output=planted", code: 2, wants: []string{"--output=planted", "option"}},
		"dubious ownership": {
			arrange: wrapGit("export GIT_TEST_ASSUME_DIFFERENT_OWNER=1"), code: 3, wants: []string{"Error [WORKSPACE_INVALID]", "safe.directory"},
		},
		"old Git": {
			arrange: wrapGit(`case "$*" in *version) exec echo git version 2.30.2;; esac`), code: 3, wants: []string{"2.30", "2.38"},
		},
		"no Git": {
			arrange: func(_ *testing.T, w *world.World) { w.Setenv("PATH", w.Bin) }, code: 3, wants: []string{"Git", "2.38"},
		},
	}, func(t *testing.T, c obstacle) {
		w := changedWorld(t)
		w.Setenv("LANGUAGE", "de")
		w.Setenv("LC_ALL", "C.UTF-8")
		if c.arrange != nil {
			c.arrange(t, w)
		}
		before := world.Digest(t, w.Repo)
		got := w.Run("review", "--check", countedCheck, "--", c.scope)
		lacks(t, exits(t, got, c.code), "Verdict:")
		contains(t, got.Stdout+got.Stderr, c.wants...)
		nothingRan(t, w)
		equal(t, "repository", world.Digest(t, w.Repo), before)
		equal(t, "sessions", len(listSessions(t, w).Sessions), 0)
	})
}

func TestReviewOfAPartialCloneNamesACommandThatHelps(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	commitFile(w, "app.txt", "limit = 11\n")
	clone := filepath.Join(w.Home, "clone")
	w.Git("config", "uploadpack.allowFilter", "true")
	w.Git("clone", "--quiet", "--filter=blob:none", "file://"+w.Repo, clone)
	exits(t, w.Run("review", "HEAD", "--workspace-path", clone), 3, "`git fetch --refetch --no-filter`")
	w.Git("-C", clone, "-c", "maintenance.auto=false", "fetch", "--quiet", "--refetch", "--no-filter")
	exits(t, w.Run("review", "HEAD", "--workspace-path", clone), 0, "Changed: M app.txt")
}
