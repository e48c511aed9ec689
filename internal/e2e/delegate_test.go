//go:build !windows

package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestDelegateGoesThroughAFailedCheckAndAFinding(t *testing.T) {
	t.Parallel()
	const check = "cat app.txt; grep -q 'limit = 1[01]' app.txt"
	w := withApp(world.New(t, "codex", "claude"))
	allowChecks(w, check)
	w.Write("draft.txt", "the user's own draft\n")
	before := world.Digest(t, w.Repo)
	script(w, []string{"cat draft.txt; " + setLimit("2"), setLimit("11"), setLimit("10")}, answerWithFinding("P2", "app.txt", 1), readyAnswer)
	host := w.MCP(world.MCPOptions{Client: "claude-code"})
	arguments := args{"task": theTask, "checks": []string{check}, "scope": []string{"app.txt"}}
	got := succeeds(t, host.Call("delegate", arguments.String()), workerClaim, "CoAgent8: codex", "Outcome: passed (2 fix rounds)\n", "Check: PASS "+check,
		"Changed: M app.txt\n", "The reviewer, claude", "Usage: 800 input (320 cached) - 80 output")
	contains(t, got.Text, "coagent8 diff "+got.Handle(), "coagent8 apply "+got.Handle())
	equal(t, "repository", world.Digest(t, w.Repo), before)

	turns, reviews := workerTurns(w), reviewTurns(w)
	contains(t, turns[0].Prompt, theTask, check, "app.txt", "network")
	contains(t, turns[1].Prompt, "failed its checks", "limit = 2")
	contains(t, turns[2].Prompt, "The limit is off by one.")
	contains(t, turns[2].Transcript, theTask, "the user's own draft")
	equal(t, "checkout of the last round", turns[2].Dir, turns[0].Dir)
	equal(t, "reviews", len(reviews), 2)
	contains(t, reviews[1].Prompt, theTask, "-limit = 1\n+limit = 10\n")
	lacks(t, reviews[1].Transcript, "draft", "+limit = 11")
	hearsOnlyAsAClaim(t, reviews[1])

	succeeds(t, host.Call("delegate", applyByTool(got.Handle())), "applied", "Changed: M app.txt")
	equal(t, "app.txt", w.Read("app.txt"), "limit = 10\n")
	equal(t, "status", w.Git("status", "--short"), " M app.txt\n?? draft.txt")
}

func TestDelegateReachesEachOutcome(t *testing.T) {
	type story struct {
		commands, flags []string
		review          string
		outcome, reason string
		turns           int
	}
	rising, checked := []string{setLimit("2"), setLimit("3"), setLimit("4"), setLimit("5")}, []string{"--check", limitIsTen}
	forCases(t, map[string]story{
		"only a claim":      {[]string{"true"}, checked, readyAnswer, "no_changes", "changed no file", 1},
		"only ignored":      {[]string{"touch a.local"}, nil, readyAnswer, "no_changes", "changed no file", 1},
		"scope":             {[]string{"touch src2"}, []string{"--scope", "src", "--max-rounds", "0"}, readyAnswer, "out_of_scope", "src2", 1},
		"scope mended":      {[]string{"touch src2", "mv src2 src"}, []string{"--scope", "src"}, readyAnswer, "passed", "", 2},
		"checks":            {rising, checked, readyAnswer, "checks_failed", limitIsTen, 3},
		"P1":                {rising, []string{"--max-rounds", "1"}, answerWithFinding("P1", "app.txt", 1), "review_blocked", "1 P1 finding", 2},
		"P3":                {rising, nil, answerWithFinding("P3", "app.txt", 1), "passed", "", 1},
		"partial review":    {rising, nil, partialAnswer, "review_blocked", "partial", 1},
		"idle round":        {rising[:1], checked, readyAnswer, "stalled", limitIsTen, 2},
		"earlier tree":      {[]string{rising[0], rising[1], rising[0]}, append([]string{"--max-rounds", "5"}, checked...), readyAnswer, "stalled", "nothing new", 3},
		"budget for a fix":  {rising, append([]string{"--max-cost-usd", "0.00001"}, checked...), readyAnswer, "budget_spent", limitIsTen, 1},
		"budget for review": {rising, []string{"--max-cost-usd", "0.00001"}, readyAnswer, "budget_spent", "max_cost_usd", 1},
		"budget enough":     {rising, []string{"--max-cost-usd", "1"}, readyAnswer, "passed", "", 1},
		"unusable review":   {rising, nil, "Looks fine to me.", "review_blocked", "no valid answer", 1},
	}, func(t *testing.T, c story) {
		w := appWorld(t)
		before := world.Digest(t, w.Repo)
		script(w, c.commands, c.review)
		got := delegates(t, w, c.outcome, append([]string{"--apply"}, c.flags...)...)
		contains(t, strings.Join(got.Reasons, "\n"), c.reason)
		equal(t, "turns of the worker", len(workerTurns(w)), c.turns)
		equal(t, "output tokens", got.Usage.Output, 10*len(w.Model.Requests()))
		equal(t, "applied", got.Applied, c.outcome == "passed")
		equal(t, "there is a patch", patchOf(t, w, got.Handle) != "", c.outcome != "no_changes")
		if c.outcome == "budget_spent" {
			equal(t, "reviews", len(reviewTurns(w)), 0)
		}
		if c.outcome != "passed" {
			equal(t, "repository", world.Digest(t, w.Repo), before)
		}
	})
}

func TestDelegateFailsWithItsReviewerAndKeepsThePatch(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	say(w, reply{Shell: setLimit("10")}, reply{Text: workerClaim}, reply{Status: 401})
	got := delegates(t, w, "failed", "--apply")
	equal(t, "error", got.Error.Code, "AUTH_REQUIRED")
	equal(t, "app.txt", w.Read("app.txt"), "limit = 1\n")
	contains(t, patchOf(t, w, got.Handle), "+limit = 10")
}

// Progress is thinned out, so each step is held until it has been reported.
func TestDelegateProgressNamesRoundAndStep(t *testing.T) {
	t.Parallel()
	const check = `until test -e "$HOME/release"; do sleep 0.1; done; ` + limitIsTen
	w := appWorld(t)
	allowChecks(w, check)
	work, review := make(chan struct{}), make(chan struct{})
	say(w, reply{Shell: setLimit("2")}, reply{Text: workerClaim, Stall: work},
		reply{Shell: setLimit("10")}, reply{Text: workerClaim}, reply{Text: readyAnswer, Stall: review})
	call := w.MCP(world.MCPOptions{}).Start("delegate", args{"task": theTask, "checks": []string{check}}.String())
	awaitProgress(t, call, "round 1 of 3, work: codex")
	close(work)
	awaitProgress(t, call, "round 1 of 3, checks: ")
	w.Write(w.Home+"/release", "")
	awaitProgress(t, call, "round 2 of 3, review: codex")
	close(review)
	succeeds(t, call.Wait(), "Outcome: passed (1 fix round)")
}

func TestDelegateCarriesOnUnderTheSameTerms(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("2"), setLimit("10")+"; touch stray", "rm stray")
	handle := delegates(t, w, "checks_failed", "--max-rounds", "0", "--check", limitIsTen, "--scope", "app.txt", "--reviewer", "none").Handle
	exits(t, w.Run("delegate", "--session", handle, "Try harder."), 0, "Outcome: passed (1 fix round; no review)", "Check: PASS "+limitIsTen, handle)
	contains(t, workerTurns(w)[2].Transcript, theTask, "Try harder.", "outside the scope: stray")
	exits(t, w.Run("consult", "--session", handle, "q"), 3, "Error [SESSION_INVALID]", "is a delegation")
}

func TestDelegateNeverPicksAnObservedWorker(t *testing.T) {
	t.Parallel()
	w := withApp(world.New(t, "codex", "agy"))
	configure(w, `{"defaultBackend":"agy"}`)
	edit := []reply{{Write: &modelserver.File{Path: "app.txt", Content: "limit = 10\n"}}, {Text: workerClaim}}
	say(w, edit...)
	equal(t, "worker", delegates(t, w, "passed", "--reviewer", "none").Backend, "codex")

	alone := withApp(world.New(t, "agy"))
	exits(t, alone.Run("delegate", theTask), 3, "Error [CLI_NOT_FOUND]", "Name the backend agy")
	modelCalls(t, alone, 0)
	say(alone, edit...)
	equal(t, "named worker", delegates(t, alone, "passed", "--backend", "agy", "--reviewer", "none").Backend, "agy")
}

func TestDelegateChoosesTheReviewer(t *testing.T) {
	type choice struct {
		installed            []string
		reviewer, cli, model string
	}
	both := []string{"codex", "claude"}
	forCases(t, map[string]choice{
		"another":  {both, "auto", "claude", ""},
		"the same": {both[:1], "auto", "codex", ""},
		"named":    {both, "codex:gpt-6-luna", "codex", "gpt-6-luna"},
		"none":     {both, "none", "", ""},
	}, func(t *testing.T, c choice) {
		w := withApp(world.New(t, c.installed...))
		works(w, setLimit("10"))
		got, reviews := delegates(t, w, "passed", "--backend", "codex", "--reviewer", c.reviewer), reviewTurns(w)
		equal(t, "worker", got.Backend, "codex")
		if c.cli == "" {
			equal(t, "notes", got.Notes, []string{"no checks configured", "no review"})
			equal(t, "reviews", len(reviews), 0)
			return
		}
		equal(t, "notes", got.Notes, []string{"no checks configured"})
		equal(t, "reviewer", reviews[0].CLI, c.cli)
		contains(t, reviews[0].Model, c.model)
		hearsOnlyAsAClaim(t, reviews[0])
	})
}

func TestDelegateRefusesBeforeAnyTurn(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	w.SetPrices(map[string]float64{"another-model": 1})
	host := w.MCP(world.MCPOptions{})
	for _, c := range []struct {
		arguments  args
		code, says string
	}{
		{args{}, "INPUT_LIMIT", "task"},
		{args{"apply": true}, "INPUT_LIMIT", "handle"},
		{args{"task": theTask, "max_rounds": 6}, "INPUT_LIMIT", "5"},
		{args{"task": theTask, "max_cost_usd": 0}, "INPUT_LIMIT", "above 0"},
		{args{"task": theTask, "scope": []string{"../other"}}, "INPUT_LIMIT", "../other"},
		{args{"task": theTask, "max_cost_usd": 1}, "PRICE_LIMIT", "max_cost_usd"},
		{args{"task": theTask, "reviewer": "claude"}, "CLI_NOT_FOUND", "The reviewer"},
		{args{"task": theTask, "checks": []string{countedCheck}}, "POLICY_DENIED", "check-runs"},
	} {
		fails(t, host.Call("delegate", c.arguments.String()), c.code, c.says)
	}
	nothingRan(t, w)
	equal(t, "sessions", len(listSessions(t, w).Sessions), 0)
}

func TestReadOnlyHostCanNeitherDelegateNorApply(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("10"))
	handle := delegates(t, w, "passed", "--reviewer", "none").Handle
	host := w.MCP(world.MCPOptions{Client: "codex-mcp-client"})
	call := func(arguments string, declared any) string {
		return string(host.Request("tools/call", args{
			"name": "delegate", "arguments": json.RawMessage(arguments), "_meta": args{"x-codex-turn-metadata": declared},
		}.String()).Result)
	}
	readOnly := args{"sandbox_mode": "read-only"}
	for _, declared := range []any{readOnly, readOnly.String()} {
		for _, arguments := range []string{args{"task": theTask}.String(), applyByTool(handle)} {
			contains(t, call(arguments, declared), "Error [POLICY_DENIED]", "read-only")
		}
	}
	modelCalls(t, w, 2)
	equal(t, "app.txt", w.Read("app.txt"), "limit = 1\n")
	contains(t, call(applyByTool(handle), args{"sandbox_mode": "workspace-write"}), "The patch is applied")
}

func TestWorkerCanHideNoChange(t *testing.T) {
	const edit = "echo 'limit = 99' > app.txt; echo secret > new.txt; "
	forCases(t, map[string]string{
		"ignore rule": "echo new.txt > .gitignore; echo .gitignore >> .gitignore",
		"exclude":     "mkdir -p .git/info; echo new.txt | tee .git/info/exclude; git update-index --assume-unchanged app.txt",
		"commit":      "git add -A && git -c user.name=w -c user.email=w@example.com commit -qm hidden",
		"no .git":     "rm -rf .git",
		"commands in .git": `git config core.fsmonitor "touch $HOME/ran" && git config filter.x.clean "touch $HOME/ran" && ` +
			`git config diff.external "touch $HOME/ran" && mkdir -p .git/info && echo '* filter=x' | tee .git/info/attributes`,
	}, func(t *testing.T, trick string) {
		w := appWorld(t)
		before := world.Digest(t, w.Repo)
		works(w, edit+trick+" && echo trick-played")
		got := delegates(t, w, "passed", "--check", "git status --short && test -f new.txt")
		contains(t, w.Model.Requests()[1].ToolResults[0], "trick-played")
		equal(t, "new.txt is listed", slices.Contains(got.Changed, "A new.txt"), true)
		contains(t, reviewTurns(w)[0].Prompt, "+limit = 99", "+secret")
		contains(t, patchOf(t, w, got.Handle), "+limit = 99", "+secret")
		equal(t, "repository", world.Digest(t, w.Repo), before)
		exits(t, w.Run("apply", got.Handle), 0)
		equal(t, "the worker's command ran", present(w.Home+"/ran"), false)
	})
}
