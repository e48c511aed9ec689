//go:build !windows

package e2e

import (
	"path/filepath"
	"testing"

	"coagent8/fixtures/world"
)

func TestReviewOfAFixOutsideTheScopeStartsNoTurn(t *testing.T) {
	forCases(t, map[string]string{"base:start": "since:start", "staged": "uncommitted"}, func(t *testing.T, wider string) {
		w := changedWorld(t)
		w.Git("branch", "start")
		w.Write("notes.txt", "seen in the first round\n")
		w.Git("add", ".")
		scope := "staged"
		if wider != "uncommitted" {
			scope = "base:start"
			w.Git("commit", "--quiet", "--message=Raise the limit")
		}
		w.Write("draft.txt", "outside the scope all along\n")
		say(w, reply{Text: answerWithFinding("P2", "app.txt", 1)})
		host := w.MCP(world.MCPOptions{})
		handle := succeeds(t, host.Call("review", args{"scope": scope}.String()), "1 P2 finding").Handle()

		w.Write("coverage.out", "no fix\n")
		w.Write("draft.txt", "other work goes on\n")
		succeeds(t, host.Call("review", args{"session_handle": handle, "instructions": "Eleven is what we want."}.String()), "1 P2 finding")
		modelCalls(t, w, 2)

		w.Write("app.txt", "limit = 10\n")
		for _, instructions := range []string{"", "I fixed it."} {
			got := host.Call("review", args{"session_handle": handle, "instructions": instructions}.String())
			contains(t, got.Text, "Error [INPUT_LIMIT]", "edits to app.txt are outside the scope "+scope, "with the scope "+wider)
		}
		say(w, reply{Text: readyAnswer})
		succeeds(t, host.Call("review", args{"session_handle": handle, "scope": wider}.String()), "Verdict: READY")
		prompt := modelCalls(t, w, 3)[2].Prompt
		contains(t, prompt, "-limit = 11\n+limit = 10\n")
		lacks(t, prompt, "seen in the first round")
	})
}

func TestReviewSaysWhichScopeSeesACommittedFix(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	say(w, reply{Text: answerWithFinding("P2", "app.txt", 1)})
	host := w.MCP(world.MCPOptions{})
	handle := succeeds(t, host.Call("review", `{}`)).Handle()
	commitFile(w, "app.txt", "limit = 10\n")
	succeeds(t, host.Call("review", args{"session_handle": handle}.String()), "BLOCKED (nothing to review)", "The scope since:"+w.Git("rev-parse", "HEAD^")[:12])
	w.Write("stray.txt", "no fix\n")
	fails(t, host.Call("review", args{"session_handle": handle}.String()), "INPUT_LIMIT", "The scope since:")
	modelCalls(t, w, 1)
}

func TestReviewKeepsToItsPaths(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Write("api/a.go", "first round\n")
	w.Write("api/b.go", "bug\n")
	w.Write("web/w.js", "unfinished\n")
	host := w.MCP(world.MCPOptions{})
	review := func(given args) world.ToolResult { return host.Call("review", given.String()) }
	contains(t, review(args{"paths": []string{"api", "apu"}}).Text, "Error [INPUT_LIMIT]", "No changed file matches apu.", "web/w.js")
	contains(t, review(args{"paths": ":!*"}).Text, "No changed file matches :!*.")
	succeeds(t, review(args{"paths": "api", "dry_run": true}), "Would review 2 files", "Would keep to api: 2 changed files left out by paths")
	modelCalls(t, w, 0)

	say(w, reply{Text: answerWithFinding("P2", "app.txt", 1)})
	first := succeeds(t, review(args{"paths": ".", "workspace_path": filepath.Join(w.Repo, "api")}), "1 P2 finding", "2 changed files left out by paths)", "Changed: A api/a.go, A api/b.go\n")
	lacks(t, modelCalls(t, w, 1)[0].Prompt, "unfinished", "limit = 11")
	again := args{"session_handle": first.Handle()}
	w.Write("web/w.js", "still unfinished\n")
	succeeds(t, review(again), noTurn)
	w.Write("app.txt", "limit = 10\n")
	contains(t, review(again).Text, "Error [INPUT_LIMIT]", "edits to app.txt are outside the paths")

	w.Write("api/b.go", "fix\n")
	say(w, reply{Text: readyAnswer})
	succeeds(t, review(again), "Verdict: READY", "2 changed files left out by paths)")
	prompt := modelCalls(t, w, 2)[1].Prompt
	contains(t, prompt, "-bug\n+fix\n")
	lacks(t, prompt, "unfinished", "first round")

	again["paths"] = []string{":/"}
	succeeds(t, review(again), "0 changed files left out")
	contains(t, modelCalls(t, w, 3)[2].Prompt, "+still unfinished")
}

func TestReviewOfAConflictIsBlocked(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Write("merged.txt", "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n")
	host := w.MCP(world.MCPOptions{})
	succeeds(t, host.Call("review", `{"scope":"since","dry_run":true}`), "Would be BLOCKED for unresolved conflicts: merged.txt")
	equal(t, "verdict", verdictIn(succeeds(t, host.Call("review", `{"scope":"since"}`)).Text), "Verdict: BLOCKED (unresolved conflicts: merged.txt)")
	succeeds(t, host.Call("review", `{"paths":["app.txt"]}`), "Verdict: READY")
}
