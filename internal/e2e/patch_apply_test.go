//go:build !windows

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

const unseenByChecks = "the checks did not see the result"

// passedPatch has a worker set the limit to ten, with no review.
func passedPatch(t *testing.T, flags ...string) (w *world.World, handle string) {
	t.Helper()
	w = appWorld(t)
	works(w, setLimit("10"))
	return w, delegates(t, w, "passed", append([]string{"--reviewer", "none"}, flags...)...).Handle
}

// killedApply leaves an apply of two files that has written both, and never ended.
func killedApply(t *testing.T) *world.World {
	t.Helper()
	w := appWorld(t)
	works(w, setLimit("10")+"; echo more >> README.md", "echo other > other.txt")
	handle := delegates(t, w, "passed", "--reviewer", "none").Handle
	// The filter holds the apply, once, as it reads back what it wrote.
	pidFile := filepath.Join(w.Home, "filter-pid")
	w.Write(".git/info/attributes", "app.txt filter=held\n")
	w.Git("config", "filter.held.clean", "if test ! -e "+pidFile+" && "+limitIsTen+" >/dev/null; then echo $$ > "+pidFile+"; exec sleep 600; fi; cat")
	apply := w.Command("apply", handle)
	must(t, apply.Start())
	filter := world.PID(t, pidFile)
	must(t, apply.Process.Kill())
	_ = apply.Wait() // It was killed.
	world.Eventually(t, "the filter ends", func() bool { return !world.Alive(filter) })
	return w
}

func TestRecoveryNeverUndoesTheUser(t *testing.T) {
	const left = "nothing was rolled back, and these may hold part of its patch: README.md, app.txt"
	type story struct {
		then            func(*world.World)
		warning, status string
		limit           string
	}
	forCases(t, map[string]story{
		"untouched": {func(*world.World) {}, "has been rolled back", "", "1"},
		"committed": {func(w *world.World) { w.Git("commit", "--quiet", "--all", "--message=By hand") }, left, "", "10"},
		"edited":    {func(w *world.World) { w.Write("app.txt", "limit = 12\n") }, left, " M README.md\n M app.txt", "12"},
	}, func(t *testing.T, c story) {
		w := killedApply(t)
		c.then(w)
		unrelated := delegates(t, w, "passed", "--reviewer", "none")
		contains(t, strings.Join(unrelated.Warnings, "\n"), "An earlier apply was cut short", c.warning)
		equal(t, "changed", unrelated.Changed, []string{"A other.txt"})
		equal(t, "status", w.Git("status", "--short"), c.status)
		equal(t, "app.txt", w.Read("app.txt"), "limit = "+c.limit+"\n")
		lacks(t, exits(t, w.Run("apply", unrelated.Handle), 0), "Warning:")
	})
}

func TestApplyWithATaskStopsIfTheUserHasMovedMeanwhile(t *testing.T) {
	type story struct {
		away, back []string
		want       string
	}
	forCases(t, map[string]story{
		"another branch": {[]string{"switch", "--quiet", "--create", "other"}, []string{"switch", "--quiet", "main"}, "The branch has changed"},
		"a bisect":       {[]string{"bisect", "start"}, []string{"bisect", "reset"}, "in the middle of a bisect"},
	}, func(t *testing.T, c story) {
		w := appWorld(t)
		w.Model.Script(func(r request) reply {
			if len(r.ToolResults) > 0 {
				return reply{Text: workerClaim}
			}
			w.Git(c.away...)
			return reply{Shell: setLimit("10")}
		})
		got := decodeDelegated(t, exits(t, w.Run("delegate", "--json", theTask, "--apply", "--reviewer", "none"), 3, "APPLY_CONFLICT", c.want), "passed")
		equal(t, "applied", got.Applied, false)
		equal(t, "status", w.Git("status", "--short"), "")
		w.Git(c.back...)
		exits(t, w.Run("apply", got.Handle), 0, "Changed: M app.txt")
	})
}

func TestOnlyForceAppliesInTheMiddleOfAGitOperation(t *testing.T) {
	t.Parallel()
	w, handle := passedPatch(t)
	w.Git("switch", "--quiet", "--create", "side")
	commitFile(w, "README.md", "theirs\n")
	w.Git("switch", "--quiet", "main")
	commitFile(w, "README.md", "ours\n")
	w.Git("config", "user.name", "Test")
	w.Git("config", "user.email", "test@example.invalid")
	host := w.MCP(world.MCPOptions{})
	for _, step := range [][3]string{{"merge", "side", "--abort"}, {"rebase", "side", "--abort"}, {"cherry-pick", "side", "--abort"}, {"bisect", "start", "reset"}} {
		operation := step[0]
		w.Shell("git " + operation + " " + step[1])
		before := workTree(t, w)
		exits(t, w.Run("apply", handle), 3, "Error [APPLY_CONFLICT]", "in the middle of a "+operation)
		fails(t, host.Call("delegate", applyByTool(handle)), "APPLY_CONFLICT", "in the middle of a "+operation)
		equal(t, "files during a "+operation, workTree(t, w), before)

		exits(t, w.Run("apply", "--force", handle), 0, "Changed: M app.txt", unseenByChecks)
		equal(t, "app.txt", w.Read("app.txt"), "limit = 10\n")
		w.Git("restore", "app.txt")
		w.Git(operation, step[2])
	}
}

func TestApplyAgain(t *testing.T) {
	t.Parallel()
	const before = "The patch was applied before. Nothing has changed."
	w := appWorld(t)
	works(w, setLimit("10")+"; echo more >> README.md")
	handle := delegates(t, w, "passed", "--reviewer", "none").Handle
	lacks(t, exits(t, w.Run("apply", handle), 0, "Changed: M README.md, M app.txt"), "Warning:")
	applied := workTree(t, w)
	exits(t, w.Run("apply", handle), 0, before)
	exits(t, w.Run("apply", "--force", handle), 0, before)

	for _, again := range [][]string{{"apply", handle}, {"apply", "--force", handle}} {
		w.Git("restore", ".")
		lacks(t, exits(t, w.Run(again...), 0, "Changed: M README.md, M app.txt"), "Warning:")
		equal(t, "files", workTree(t, w), applied)
	}

	// Putting back one file is a choice that a repeat must respect.
	w.Git("restore", "app.txt")
	exits(t, w.Run("apply", handle), 0, before)
	equal(t, "app.txt", w.Read("app.txt"), "limit = 1\n")
	exits(t, w.Run("apply", "--force", handle), 0, "Changed: M app.txt")
	equal(t, "files", workTree(t, w), applied)
}

func TestAForcedPatchThatWasUndoneNeedsForceAgain(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("2"))
	handle := delegates(t, w, "checks_failed", "--max-rounds", "0", "--check", limitIsTen).Handle
	exits(t, w.Run("apply", "--branch", "try", handle), 3, "Error [POLICY_DENIED]")
	exits(t, w.Run("apply", "--force", handle), 0)
	w.Git("restore", ".")
	exits(t, w.Run("apply", handle), 3, "Error [POLICY_DENIED]")
	equal(t, "app.txt", w.Read("app.txt"), "limit = 1\n")
}

func TestApplyOnABranch(t *testing.T) {
	t.Parallel()
	w, handle := passedPatch(t)
	w.Write("staged.txt", "mine\n")
	w.Git("add", "staged.txt")
	w.Git("config", "user.name", "Test")
	w.Git("config", "user.email", "test@example.invalid")
	files, index, head := workTree(t, w), w.Read(".git/index"), w.Git("rev-parse", "HEAD")

	lacks(t, exits(t, w.Run("apply", "--json", "--branch", "ten", handle), 0, "on the new branch ten", `"applied": false`), unseenByChecks)
	equal(t, "files", workTree(t, w), files)
	equal(t, "index", w.Read(".git/index"), index)
	equal(t, "HEAD", w.Git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"), head+"\nrefs/heads/main")
	equal(t, "commit", w.Git("show", "--name-status", "--format=%P %s", "ten"), head+" "+theTask+"\n\nM\tapp.txt")
	equal(t, "app.txt there", w.Git("show", "ten:app.txt"), "limit = 10")

	contains(t, w.Run("apply", "--branch", "ten", handle).Stderr, "ten", "exists")
	contains(t, w.Run("apply", "--branch", "", handle).Stderr, "give a name")
	equal(t, "files", workTree(t, w), files)

	// The patch still waits, and one that was undone is not in the work tree.
	exits(t, w.Run("apply", handle), 0, "Changed: M app.txt", unseenByChecks)
	w.Git("restore", "app.txt")
	commitFile(w, "README.md", "moved on\n")
	exits(t, w.Run("apply", "--json", "--branch", "later", handle), 0, unseenByChecks, `"applied": false`)

	commitFile(w, "app.txt", "limit = 5\n")
	exits(t, w.Run("apply", "--branch", "unfit", handle), 3, "Error [APPLY_CONFLICT]", "app.txt")
	equal(t, "branches", w.Git("branch", "--format=%(refname:short)"), "later\nmain\nten")
}

func TestANestedAgentCannotApply(t *testing.T) {
	t.Parallel()
	w, handle := passedPatch(t)
	// This is the environment that a worker has.
	for _, variable := range workerTurns(w)[0].Env {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "COAGENT8_") {
			w.Setenv(name, value)
		}
	}
	exits(t, w.Run("apply", "--force", handle), 3, "Error [NESTED_TURN]")
	fails(t, w.MCP(world.MCPOptions{}).Call("delegate", applyByTool(handle)), "NESTED_TURN")
	equal(t, "app.txt", w.Read("app.txt"), "limit = 1\n")
}

func TestAdviceFollowsThePatch(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("2"), setLimit("10"))
	handle := delegates(t, w, "checks_failed", "--reviewer", "none", "--max-rounds", "0", "--check", limitIsTen).Handle
	exits(t, w.Run("session", "result", handle), 1, "Only the user can apply it")
	delegates(t, w, "passed", "--session", handle)
	lacks(t, exits(t, w.Run("session", "result", handle), 0, "Apply it with `coagent8 apply "+handle), "--force", "apply=true")
	succeeds(t, w.MCP(world.MCPOptions{}).Call("session", action("result", handle)), "Apply it by calling delegate")
	exits(t, w.Run("session", "list", "--json"), 0, `"outcome": "passed"`, `"applied": false`)
	exits(t, w.Run("apply", "last"), 0)
	exits(t, w.Run("session", "list"), 0, "passed, applied")
	lacks(t, exits(t, w.Run("session", "result", "--json", handle), 0, "The patch is applied", `"applied": true`), "untouched")
}

func TestAnAppliedOrEmptyDelegationKeepsNoCheckout(t *testing.T) {
	forCases(t, map[string][]string{
		"applied": {setLimit("10"), "passed", "--apply"},
		"empty":   {"true", "no_changes"},
	}, func(t *testing.T, c []string) {
		w := appWorld(t)
		works(w, c[0])
		handle := delegates(t, w, c[1], append([]string{"--reviewer", "none"}, c[2:]...)...).Handle
		checkout := workerTurns(w)[0].Dir
		contains(t, checkout, sessionFile(t, w, handle, ""))
		_, err := os.Stat(checkout)
		equal(t, "the checkout is gone", os.IsNotExist(err), true)
	})
}
