//go:build !windows

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

const (
	// richWork makes every kind of change to a richWorld.
	richWork = `echo new > 'new file.txt' && rm gone.txt && mkdir moved && mv old.txt moved/here.txt && printf 'a\000\377b' > data.bin && ` +
		`chmod +x run.sh && ln -s app.txt link && printf 'key = ` + madeUpSecret + `\r\n\033[0m' > key.txt && ` +
		`sed 's/^1$/first/' long.txt > edited && mv edited long.txt`
	madeUpSecret = "sk-ant-api03-" + "madeUpForTests0123456789abcdefghijklmnop"
	longMiddle   = "\n2\n3\n4\n5\n6\n7\n8\n"
)

func richWorld(t *testing.T) (w *world.World, handle string) {
	t.Helper()
	w = appWorld(t)
	for name, content := range map[string]string{"gone.txt": "gone\n", "old.txt": lines(400), "run.sh": "true\n"} {
		w.Write(name, content)
	}
	w.Git("add", ".")
	w.Git("commit", "--quiet", "--message=More")
	w.Write("long.txt", "1"+longMiddle+"9\n")
	works(w, richWork)
	return w, delegates(t, w, "passed", "--reviewer", "none").Handle
}

func hasRichWork(t *testing.T, w *world.World, long string) {
	t.Helper()
	for name, content := range map[string]string{
		"new file.txt": "new\n", "moved/here.txt": lines(400), "data.bin": "a\x00\xffb", "key.txt": "key = " + madeUpSecret + "\r\n\x1b[0m", "long.txt": long,
	} {
		equal(t, name, w.Read(name), content)
	}
	files := workTree(t, w)
	equal(t, "removed files", files["gone.txt"]+files["old.txt"], "")
	contains(t, files["run.sh"], "-rwx")
	target, err := os.Readlink(w.Repo + "/link")
	must(t, err)
	equal(t, "link", target, "app.txt")
}

func TestApplyCarriesEveryKindOfChangeOntoATreeThatMovedOn(t *testing.T) {
	t.Parallel()
	w, handle := richWorld(t)
	commitFile(w, "later.txt", "later\n")
	w.Write("long.txt", "1"+longMiddle+"last\n")
	w.Git("add", "long.txt")
	gitFolder := world.Digest(t, w.Repo+"/.git")
	output := exits(t, w.Run("apply", "--json", handle), 0)
	decodeReport(t, output)
	equal(t, "applied", decode[delegated](t, output).Applied, true)
	hasRichWork(t, w, "first"+longMiddle+"last\n")
	equal(t, ".git", world.Digest(t, w.Repo+"/.git"), gitFolder)

	// A repeat must not bring back even what the user has undone.
	must(t, os.Remove(w.Repo+"/link"))
	before := world.Digest(t, w.Repo)
	exits(t, w.Run("apply", handle), 0, "applied before")
	succeeds(t, w.MCP(world.MCPOptions{}).Call("delegate", applyByTool(handle)), "applied before")
	equal(t, "repository", world.Digest(t, w.Repo), before)
}

func TestDiffPipesIntoGitApply(t *testing.T) {
	t.Parallel()
	w, handle := richWorld(t)
	pipe := exec.Command("/bin/sh", "-c", `"$0" diff "$1" | git apply`, world.Binary(t), handle)
	pipe.Dir, pipe.Env = w.Repo, w.Env
	if output, err := pipe.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	hasRichWork(t, w, "first"+longMiddle+"9\n")
	before := workTree(t, w)
	exits(t, w.Run("apply", handle), 0)
	equal(t, "work tree", workTree(t, w), before)

	contains(t, decodeReport(t, exits(t, w.Run("diff", "--json", handle), 0)).Answer, "+first")
	unknown := w.Run("diff", "syn_sess_"+strings.Repeat("0", 24))
	equal(t, "what git apply would get", exits(t, unknown, 3), "")
	contains(t, unknown.Stderr, "Error [SESSION_INVALID]")
}

func TestRefusedApplyLeavesEveryByte(t *testing.T) {
	forEach(t, []string{"long.txt", "data.bin"}, func(t *testing.T, name string) {
		w, handle := richWorld(t)
		w.Write(".git/info/exclude", "*.bin\n")
		w.Write(name, "mine"+longMiddle+"9\n")
		before := world.Digest(t, w.Repo)
		fails(t, w.MCP(world.MCPOptions{}).Call("delegate", applyByTool(handle)), "APPLY_CONFLICT", name)
		output := exits(t, w.Run("apply", "--force", "--json", handle), 3, "APPLY_CONFLICT")
		decodeReport(t, output)
		equal(t, "applied", decode[delegated](t, output).Applied, false)
		equal(t, "changed", decode[delegated](t, output).Changed, nil)
		equal(t, "repository", world.Digest(t, w.Repo), before)

		must(t, os.Remove(w.Repo+"/"+name))
		w.Write("long.txt", "1"+longMiddle+"9\n")
		exits(t, w.Run("apply", handle), 0)
		hasRichWork(t, w, "first"+longMiddle+"9\n")
	})
}

func TestPatchSurvivesGarbageCollection(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	// Both sides of the patch borrow objects that the user is about to drop.
	commitFile(w, "app.txt", "limit = 1"+longMiddle+"dropped\n")
	commitFile(w, "source.txt", "borrowed\n")
	borrowed := w.Git("rev-parse", "HEAD:source.txt")
	works(w, "cp source.txt copy.txt; sed 's/= 1/= 10/' app.txt > edited; mv edited app.txt", "touch more.txt")
	handle := delegates(t, w, "passed").Handle
	patch := patchOf(t, w, handle)
	w.Git("reset", "--quiet", "--hard", "HEAD~2")
	w.Git("update-ref", "-d", "ORIG_HEAD")
	w.Git("reflog", "expire", "--expire=now", "--all")
	w.Git("gc", "--quiet", "--prune=now")
	lacks(t, w.Git("cat-file", "--batch-all-objects", "--batch-check"), borrowed)

	equal(t, "patch", patchOf(t, w, handle), patch)
	delegates(t, w, "passed", "--session", handle, "--check", "test -f source.txt")
	w.Write("app.txt", "limit = 1"+longMiddle+"kept\n")
	exits(t, w.Run("apply", handle), 0)
	equal(t, "files", w.Read("app.txt")+w.Read("copy.txt"), "limit = 10"+longMiddle+"kept\nborrowed\n")
}

func TestFurtherRoundAfterAnApplyAppliesCleanly(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("10")+"; echo a > first.txt", setLimit("20"))
	handle := delegates(t, w, "passed", "--apply").Handle
	w.Write("first.txt", "the user's\n")
	equal(t, "changed", delegates(t, w, "passed", "--session", handle).Changed, []string{"M app.txt"})
	contains(t, patchOf(t, w, handle), "-limit = 10\n+limit = 20\n")

	w.Write("app.txt", "limit = 15\n")
	equal(t, "applied despite a conflict", decode[delegated](t, exits(t, w.Run("apply", "--json", handle), 3)).Applied, false)
	w.Write("app.txt", "limit = 10\n")
	exits(t, w.Run("delegate", "--apply", "--session", handle), 0, "Changed: M app.txt")
	equal(t, "files", w.Read("app.txt")+w.Read("first.txt"), "limit = 20\nthe user's\n")
}

func TestApplyInTheSameCallMeetsAnEditMadeMeanwhile(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	release := make(chan struct{})
	say(w, reply{Shell: setLimit("10")}, reply{Text: workerClaim, Stall: release})
	call := w.MCP(world.MCPOptions{}).Start("delegate", args{"task": theTask, "reviewer": "none", "apply": true}.String())
	awaitModelCalls(t, w, 2)
	w.Write("app.txt", "limit = 15\n")
	close(release)
	got := fails(t, call.Wait(), "APPLY_CONFLICT", "Outcome: passed")
	equal(t, "app.txt", w.Read("app.txt"), "limit = 15\n")
	w.Write("app.txt", "limit = 1\n")
	exits(t, w.Run("apply", got.Handle()), 0, "Changed: M app.txt")
}

func TestOnlyForceAppliesWhatHasNotPassed(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("10"), setLimit("2"))
	handle := delegates(t, w, "passed", "--check", limitIsTen).Handle
	delegates(t, w, "checks_failed", "--session", handle, "--max-rounds", "0")
	host := w.MCP(world.MCPOptions{})
	fails(t, host.Call("delegate", applyByTool(handle)), "POLICY_DENIED", "apply --force "+handle)
	fails(t, host.Call("delegate", args{"apply": true, "force": true, "session_handle": handle}.String()), "")
	exits(t, w.Run("apply", handle), 3, "Error [POLICY_DENIED]")
	equal(t, "app.txt", w.Read("app.txt"), "limit = 1\n")
	exits(t, w.Run("apply", "--force", handle), 0)
	equal(t, "app.txt", w.Read("app.txt"), "limit = 2\n")
}

func TestCloseDiscardsTheCheckoutAndKeepsThePatch(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, leavesAGap)
	handle, checkout := delegates(t, w, "out_of_scope", "--max-rounds=0").Handle, workerTurns(w)[0].Dir
	equal(t, "checkout before", present(checkout), true)
	exits(t, w.Run("session", "close", handle), 0, "patch is kept")
	equal(t, "checkout after", present(checkout), false)
	exits(t, w.Run("delegate", "--session", handle, "More."), 3, "Error [SESSION_INVALID]", "closed")
	exits(t, w.Run("apply", "--force", handle), 0)
	equal(t, "app.txt", w.Read("app.txt"), "limit = 10\n")
}

func TestAFileMovedToAnIgnoredPathIsNotLost(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	w.Write("app.txt", "limit = 2 (not committed)\n")
	works(w, "touch notes.local", "mv app.txt app.local")
	exits(t, w.Run("delegate", theTask), 1, "no_changes (the worker changed no file but ones that Git ignores)", "Git ignores: notes.local")
	equal(t, "changed", delegates(t, w, "passed", "--apply").Changed, []string{"R app.txt -> app.local"})
	equal(t, "the moved file", w.Read("app.local"), "limit = 2 (not committed)\n")
}

func TestApplyAloneDropsNoTaskOrTerm(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("9"), setLimit("10"))
	apply := []string{"delegate", "--apply", "--session", delegates(t, w, "passed").Handle}
	before := workTree(t, w)
	for _, term := range []string{"--check=false", "--scope=docs", "--reviewer=codex"} {
		refused := w.Run(append(apply, term)...)
		exits(t, refused, 2)
		contains(t, refused.Stderr, "give a task too")
	}
	equal(t, "files", workTree(t, w), before)
	exits(t, w.RunWith("No, make it ten.", apply...), 0, "Outcome: passed")
	contains(t, w.Git("diff"), "+limit = 10")
	exits(t, w.Run(apply...), 0, "applied before")
}

func TestAPatchOutlastsItsWorkspace(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("10"))
	handle, repo := delegates(t, w, "passed").Handle, w.Repo
	must(t, os.Rename(repo, repo+"-moved"))
	w.Repo = repo + "-moved"
	exits(t, w.Run("diff", handle), 0, "-limit = 1\n+limit = 10")
	exits(t, w.Run("apply", handle), 3, "WORKSPACE_INVALID", "Check it out there again")
	w.Repo = w.Home
	exits(t, w.Run("diff", handle, "-C", repo), 0, "+limit = 10")
	must(t, os.Rename(repo+"-moved", repo))
	exits(t, w.Run("diff", handle, "-C", repo), 0, "+limit = 10")
}
