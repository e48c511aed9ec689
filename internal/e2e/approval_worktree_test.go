//go:build !windows

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"coagent8/fixtures/world"
)

// beside is a path next to the world's repository.
func beside(w *world.World, name string) string { return filepath.Join(filepath.Dir(w.Repo), name) }

func addWorktree(w *world.World, repository, name string) string {
	w.Git("-C", repository, "worktree", "add", "--quiet", "--detach", beside(w, name))
	return beside(w, name)
}

// agentReviews has an agent name a check for a change in dir.
func agentReviews(w *world.World, host *world.Client, dir string) world.ToolResult {
	w.Write(filepath.Join(dir, "note.txt"), "new\n")
	return host.Call("review", args{"checks": []string{"true"}, "workspace_path": dir}.String())
}

func TestAlwaysHoldsInEveryWorktree(t *testing.T) {
	// Each gives the worktree in which the user approves, then the others.
	layouts := map[string]func(w *world.World) []string{
		"from the main one": func(w *world.World) []string { return []string{w.Repo, addWorktree(w, w.Repo, "one")} },
		"from a linked one": func(w *world.World) []string {
			return []string{addWorktree(w, w.Repo, "one"), w.Repo, addWorktree(w, w.Repo, "two")}
		},
		"bare": func(w *world.World) []string {
			bare := beside(w, "bare.git")
			w.Git("clone", "--quiet", "--bare", w.Repo, bare)
			return []string{addWorktree(w, bare, "one"), addWorktree(w, bare, "two")}
		},
		"submodule": func(w *world.World) []string {
			w.Git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", w.Repo, "sub")
			main := filepath.Join(w.Repo, "sub")
			return []string{addWorktree(w, main, "one"), main}
		},
		"relative links": func(w *world.World) []string {
			one := addWorktree(w, w.Repo, "one")
			w.Write(one+"/.git", "gitdir: ../repo/.git/worktrees/one\n")
			w.Write(".git/worktrees/one/gitdir", "../../../../one/.git\n")
			return []string{one, w.Repo}
		},
	}
	forCases(t, layouts, func(t *testing.T, layout func(*world.World) []string) {
		w := changedWorld(t)
		worktrees := layout(w)
		mute := w.MCP(world.MCPOptions{})
		fails(t, agentReviews(w, mute, worktrees[1]), "POLICY_DENIED")
		user, _ := answering(w, world.MCPOptions{}, always())
		succeeds(t, agentReviews(w, user, worktrees[0]), "Check: PASS true")
		if worktrees[0] != w.Repo {
			must(t, os.RemoveAll(worktrees[0]))
		}
		for _, other := range worktrees[1:] {
			succeeds(t, agentReviews(w, mute, other), "Check: PASS true")
		}
		w.Git("clone", "--quiet", w.Repo, beside(w, "clone"))
		fails(t, agentReviews(w, mute, beside(w, "clone")), "POLICY_DENIED")
	})
}

func storeApproval(w *world.World, under string) {
	w.Write(w.Data+"/state/approvals.json", `{"format":1,"commands":{`+world.JSON(under)+`:["true"]}}`)
}

func TestApprovalStoredUnderALinkedWorktreeHoldsUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	one, two, host := addWorktree(w, w.Repo, "one"), addWorktree(w, w.Repo, "two"), w.MCP(world.MCPOptions{})
	storeApproval(w, one)
	for _, dir := range []string{one, two, w.Repo} {
		succeeds(t, agentReviews(w, host, dir), "Check: PASS true")
	}
	storeApproval(w, beside(w, "other"))
	for _, dir := range []string{one, two, w.Repo} {
		fails(t, agentReviews(w, host, dir), "POLICY_DENIED")
	}
}

func TestClaimingToBeAWorktreeInheritsNothing(t *testing.T) {
	// Each makes dir claim that it belongs with the approved worktree.
	claims := map[string]func(t *testing.T, w *world.World, approved, dir string){
		"a copied .git file": func(_ *testing.T, w *world.World, approved, dir string) {
			w.Write(dir+"/.git", w.Read(approved+"/.git"))
		},
		"a linked .git file": func(t *testing.T, _ *world.World, approved, dir string) {
			must(t, os.Symlink(approved+"/.git", dir+"/.git"))
		},
		"the main Git directory": func(_ *testing.T, w *world.World, _, dir string) {
			w.Write(dir+"/.git", "gitdir: "+w.Repo+"/.git\n")
		},
		"a linked Git directory": func(t *testing.T, w *world.World, _, dir string) {
			must(t, os.Symlink(w.Repo+"/.git", dir+"/.git"))
		},
		"a back link of its own": func(_ *testing.T, w *world.World, _, dir string) {
			own := beside(w, "forged/worktrees/one")
			w.Write(dir+"/.git", "gitdir: "+own+"\n")
			w.Write(own+"/gitdir", dir+"/.git\n")
			w.Write(own+"/commondir", w.Repo+"/.git\n")
			w.Write(own+"/HEAD", w.Git("rev-parse", "HEAD")+"\n")
			w.Write(beside(w, "forged/config"), "[core]\n\tworktree = "+w.Repo+"\n")
		},
		"listing the other as its own": func(_ *testing.T, w *world.World, approved, dir string) {
			w.Git("init", "--quiet", dir)
			w.Write(dir+"/.git/worktrees/one/gitdir", approved+"/.git\n")
		},
	}
	forCases(t, claims, func(t *testing.T, claim func(*testing.T, *world.World, string, string)) {
		w := changedWorld(t)
		one, dir, host := addWorktree(w, w.Repo, "one"), beside(w, "stranger"), w.MCP(world.MCPOptions{})
		must(t, os.Mkdir(dir, 0o700))
		claim(t, w, one, dir)
		for _, under := range []string{w.Repo, one} {
			storeApproval(w, under)
			fails(t, agentReviews(w, host, dir), "POLICY_DENIED")
		}
	})
}
