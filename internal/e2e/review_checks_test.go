//go:build !windows

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"coagent8/fixtures/world"
)

func project(prepare string, checks ...string) string {
	settings := args{"checks": checks}
	if prepare != "" {
		settings["prepare"] = prepare
	}
	return settings.String()
}

func allowChecks(w *world.World, commands ...string) {
	configure(w, args{"allowedChecks": commands}.String())
}

func TestReviewRunsNoUnapprovedCommand(t *testing.T) {
	type attempt func(t *testing.T, w *world.World) string
	byTool := func(t *testing.T, w *world.World, checks ...string) string {
		return fails(t, w.MCP(world.MCPOptions{}).Call("review", args{"checks": checks}.String()), "POLICY_DENIED").Text
	}
	forCases(t, map[string]attempt{
		"a tool argument": func(t *testing.T, w *world.World) string { return byTool(t, w, countedCheck) },
		"more than is allowed": func(t *testing.T, w *world.World) string {
			allowChecks(w, "true", "true*")
			return byTool(t, w, "true", "true; "+countedCheck)
		},
		"a declined form": func(t *testing.T, w *world.World) string {
			host, _ := answering(w, world.MCPOptions{}, world.FormAnswer{Action: "decline"})
			return fails(t, host.Call("review", args{"checks": []string{countedCheck}}.String()), "POLICY_DENIED").Text
		},
		"a file that allows itself": func(t *testing.T, w *world.World) string {
			commitFile(w, ".coagent8.json", args{"checks": []string{countedCheck}, "allowedChecks": []string{countedCheck}}.String())
			return exits(t, w.Run("review"), 3)
		},
		"prepare, beside a typed check": func(t *testing.T, w *world.World) string {
			commitFile(w, ".coagent8.json", project(countedCheck, "true"))
			return exits(t, w.Run("review", "staged", "--check", "true"), 3)
		},
	}, func(t *testing.T, try attempt) {
		w := stagedWorld(t)
		contains(t, try(t, w), "Error [POLICY_DENIED]", "check-runs", "`coagent8 approve`")
		nothingRan(t, w)
	})
}

func TestReviewTypedCommandIsApprovedOnlyThen(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	commitFile(w, ".coagent8.json", project("", countedCheck))
	exits(t, w.Run("review", "--check", countedCheck), 0, "Check: PASS")
	exits(t, w.Run("review"), 3, "Error [POLICY_DENIED]")
	lacks(t, exits(t, w.Run("review", "--check", "true"), 0), "check-runs")
	equal(t, "runs", checkRuns(w), 1)
	allowChecks(w, countedCheck)
	exits(t, w.Run("review"), 0, "Verdict: READY\n")
	equal(t, "runs", checkRuns(w), 2)
}

func TestReviewFormApprovesACommandForOneRepository(t *testing.T) {
	forCases(t, eras, func(t *testing.T, era world.MCPOptions) {
		w := changedWorld(t)
		call, silent := args{"checks": []string{countedCheck}}, w.MCP(era)
		host, forms := answering(w, era, once())
		succeeds(t, host.Call("review", call.String()), "Verdict: READY\n")
		contains(t, (<-forms).Message, "check-runs", w.Repo)
		fails(t, silent.Call("review", call.String()), "POLICY_DENIED")

		host, _ = answering(w, era, always())
		succeeds(t, host.Call("review", call.String()), "Check: PASS")
		succeeds(t, silent.Call("review", call.String()), "Check: PASS")
		fails(t, silent.Call("review", args{"checks": []string{countedCheck + "; true"}}.String()), "POLICY_DENIED")

		other := filepath.Join(w.Home, "clone")
		w.Git("clone", "--quiet", ".", other)
		w.Write(filepath.Join(other, "app.txt"), "limit = 11\n")
		call["workspace_path"] = other
		fails(t, silent.Call("review", call.String()), "POLICY_DENIED", other)
		equal(t, "runs", checkRuns(w), 3)
	})
}

func TestReviewChangeCannotDropItsOwnChecks(t *testing.T) {
	forCases(t, map[string]string{"replaced": project("", "true"), "emptied": "{}", "broken": "{", "deleted": ""}, func(t *testing.T, content string) {
		w := changedWorld(t)
		allowChecks(w, "true", "false")
		commitFile(w, ".coagent8.json", project("", "false"))
		if w.Write(".coagent8.json", content); content == "" {
			must(t, os.Remove(filepath.Join(w.Repo, ".coagent8.json")))
		}
		exits(t, w.Run("review"), 1, "Verdict: BLOCKED (check failed: false)", "Warning: The change edits .coagent8.json")
		w.Git("commit", "--quiet", "--all", "--message=Drop the check")
		exits(t, w.Run("review", "HEAD"), 1, "Verdict: BLOCKED (check failed: false)")
	})
}

func TestReviewUsesANewProjectFileAndRefusesABrokenOne(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	allowChecks(w, "false")
	w.Write(".coagent8.json", `{"checks": "false"}`)
	exits(t, w.Run("review"), 3, "Error [CONFIG_INVALID]", ".coagent8.json")
	modelCalls(t, w, 0)
	w.Write(".coagent8.json", project("", "false"))
	exits(t, w.Run("review"), 1, "Verdict: BLOCKED (check failed: false)")
}

func TestReviewPreparesOnlyAPrivateCheckout(t *testing.T) {
	t.Parallel()
	const check, prepare = "test -f deps", `cp "$COAGENT8_WORKSPACE/deps" . && ` + countedCheck
	w := stagedWorld(t)
	allowChecks(w, check, prepare)
	commitFile(w, ".gitignore", "deps\n")
	w.Write("deps", "installed\n")
	exits(t, w.Run("review", "staged", "--check", check), 0, "Check: PASS "+check)

	commitFile(w, ".coagent8.json", project(prepare, check))
	exits(t, w.Run("review"), 0, "Check: PASS "+check)
	equal(t, "preparations in place", checkRuns(w), 0)
	lacks(t, exits(t, w.Run("review", "staged"), 0, "Check: PASS "+check), "Warning:")
	equal(t, "preparations", checkRuns(w), 1)

	must(t, os.Remove(filepath.Join(w.Repo, "deps")))
	exits(t, w.Run("review", "staged"), 1, "Check: FAIL cp ", "Check: NOT_RUN "+check)
}

func TestReviewExcusesOnlyFilesThatACheckMakes(t *testing.T) {
	forEach(t, []string{"uncommitted", "staged"}, func(t *testing.T, scope string) {
		w := stagedWorld(t)
		output := exits(t, w.Run("review", scope, "--check", "echo 80 > coverage.out"), 0, "Verdict: READY\n")
		contains(t, world.ToolResult{Text: output}.Line("Warning: New files"), "coverage.out")
		exits(t, w.Run("review", scope, "--check", "echo formatted > app.txt"), 1, "Verdict: BLOCKED (changed during the review: M app.txt)")
		exits(t, w.Run("review", scope, "--check", "rm README.md"), 1, "Verdict: BLOCKED (changed during the review: D README.md)")
	})
}

func TestReviewIsBlockedByAFileThatNoCheckMade(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	editDuringTurn(w, "new.txt")
	exits(t, w.Run("review"), 1, "Verdict: BLOCKED (changed during the review: A new.txt)")
}

func TestReviewChecksRunBesideTheReviewerWithoutKeys(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Setenv("OPENAI_API_KEY", "made-up-key")
	w.Setenv("ANTHROPIC_API_KEY", "made-up-key")
	// Each waits for the other.
	checking := make(chan struct{})
	w.Model.Script(func(request) reply {
		w.Write(filepath.Join(w.Home, "asked"), "")
		return reply{Text: readyAnswer, Stall: checking}
	})
	const check = `until test -f "$HOME/asked"; do sleep 0.02; done; env > "$HOME/env"; ` + countedCheck
	allowChecks(w, check)
	call := w.MCP(world.MCPOptions{}).Start("review", args{"checks": []string{check}}.String())
	world.Eventually(t, "the check has run", func() bool { return checkRuns(w) == 1 })
	close(checking)
	succeeds(t, call.Wait(), "Verdict: READY\n")
	lacks(t, w.Read(filepath.Join(w.Home, "env")), "made-up-key")
}

func TestReviewEndsACheckThatHangs(t *testing.T) {
	forCases(t, map[string]string{"silently": "wait", "flooding": "while :; do seq 1000; sleep 0.01; done"}, func(t *testing.T, hang string) {
		w := changedWorld(t)
		check := `trap '' TERM; sleep 600 & echo $! > "$HOME/child"; echo $$ > "$HOME/shell"; ` + hang
		output := exits(t, w.Run("review", "--timeout", "8s", "--check", check, "--check", countedCheck), 3,
			"Error [TIMEOUT", "Verdict: BLOCKED (", "Check: FAIL trap", "timed out", "Check: NOT_RUN")
		equal(t, "the output is short", len(output) < 24_000, true)
		for _, name := range []string{"child", "shell"} {
			equal(t, name+" is alive", world.Alive(world.PID(t, filepath.Join(w.Home, name))), false)
		}
		equal(t, "runs of the next check", checkRuns(w), 0)
	})
}

func TestReviewKeepsOnlyTheEndOfAFlood(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	check := `sleep 600 & echo $! > "$HOME/child"; seq 5000000; exit 1`
	output := exits(t, w.Run("review", "--check", check), 1, "    4999999\n    5000000\n", "Check: FAIL")
	equal(t, "the output is short", len(output) < 24_000, true)
	equal(t, "the child is alive", world.Alive(world.PID(t, filepath.Join(w.Home, "child"))), false)
}

func TestReviewFollowUpKeepsItsChecks(t *testing.T) {
	forCases(t, map[string][]string{"one reviewer": nil, "panel": {"--panel=codex,claude"}}, func(t *testing.T, flags []string) {
		w := withChange(world.New(t, "codex", "claude"))
		const failed = "Verdict: BLOCKED (check failed: " + limitIsTen + ")"
		handle := handleIn(exits(t, w.Run(append([]string{"review", "--check", limitIsTen}, flags...)...), 1, failed))
		w.Write("app.txt", "limit = 12\n")
		for range 2 {
			exits(t, w.Run("review", "--session", handle), 1, failed)
		}
		fails(t, w.MCP(world.MCPOptions{}).Call("review", args{"session_handle": handle}.String()), "POLICY_DENIED", limitIsTen)
		lacks(t, exits(t, w.Run("review", "--session", handle, "--check", "true"), 0, "Check: PASS true"), limitIsTen)
	})
}

func TestChecksThatAskGitSeeTheChange(t *testing.T) {
	t.Parallel()
	w := withApp(world.New(t, "codex"))
	works(w, "echo 'limit = 10 ' > app.txt")
	const check = "git diff HEAD --check"
	contains(t, delegates(t, w, "checks_failed", "--check", check, "--max-rounds=0").Checks[0].Output, "trailing whitespace")
	w.Write("app.txt", "limit = 10 \n")
	stageThenEdit(w)
	exits(t, w.Run("review", "staged", "--check", check, "--check", "git diff --cached --check"), 1,
		"Check: FAIL "+check, "Check: FAIL git diff --cached")
}

func TestReviewPutsBackWhatPrepareEditsButNotWhatACheckDoes(t *testing.T) {
	t.Parallel()
	const prepare = "echo touched >> app.txt"
	w := stagedWorld(t)
	allowChecks(w, prepare)
	commitFile(w, ".coagent8.json", project(prepare))
	exits(t, w.Run("review", "staged", "--check", "! grep touched app.txt"), 0, "Prepare changed tracked files, which were put back: app.txt")
	exits(t, w.Run("review", "staged", "--check", prepare), 1, "changed during the review: M app.txt")
}

func TestReviewerStartsAfterPrepare(t *testing.T) {
	t.Parallel()
	// It gives a reviewer that does not wait the time to start.
	const prepare = `echo rewritten > app.txt; for _ in $(seq 50); do test -f "$HOME/seen" || sleep 0.02; done`
	w := stagedWorld(t)
	allowChecks(w, prepare)
	commitFile(w, ".coagent8.json", project(prepare))
	seen := filepath.Join(w.Home, "seen")
	w.Model.Script(func(r request) reply {
		app := filepath.Join(r.Dir, "app.txt")
		w.Write(seen, w.Read(app))
		w.Write(app, "the reviewer's edit\n")
		return reply{Text: readyAnswer}
	})
	exits(t, w.Run("review", "staged", "--check", "true"), 1, "changed during the review: M app.txt")
	contains(t, w.Read(seen), "limit")
}
