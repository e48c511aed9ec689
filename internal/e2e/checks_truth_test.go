//go:build !windows

package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

const alsoFails = "also fails without the change"

func TestChecksRunInTheCallersProject(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	const own, top = "test -f go.mod", "test -f app.txt"
	commitFile(w, ".coagent8.json", project("", top))
	for _, name := range []string{"api/go.mod", "api/src/a", "web/package.json", "docs/a"} {
		commitFile(w, name, "\n")
	}
	commitFile(w, "api/.coagent8.json", project("", own))
	w.Write("api/.coagent8.json", project("", "true"))
	storeApproval(w, w.Repo)
	review := func(host *world.Client, folder string, checks ...string) world.ToolResult {
		return host.Call("review", args{"workspace_path": w.Repo + "/" + folder, "checks": append([]string{}, checks...)}.String())
	}
	fails(t, review(w.MCP(world.MCPOptions{}), "api", "true"), "POLICY_DENIED", `in the folder "api"`)

	allowChecks(w, own, top, "true", "test -f package.json")
	host := w.MCP(world.MCPOptions{})
	got := succeeds(t, review(host, "api/src"), "Check: PASS "+own, ", in api)", "The change edits api/.coagent8.json")
	contains(t, got.Text, "Warning: The checks ran in api, and may not cover what changed outside it: app.txt\n")
	succeeds(t, review(host, "web", "test -f package.json"), "Check: PASS", ", in web)")
	lacks(t, succeeds(t, review(host, "web"), "Check: PASS "+top).Text, "outside it")
	lacks(t, succeeds(t, review(host, "docs", top), "Check: PASS "+top).Text, "outside it")

	works(w, "touch api/new outside")
	succeeds(t, host.Call("delegate", args{"task": theTask, "reviewer": "none", "workspace_path": w.Repo + "/api/src"}.String()),
		"Outcome: passed", "Check: PASS true", ", in api", "outside it: outside")
}

func TestNothingLeadsBackToTheUsersFolder(t *testing.T) {
	t.Parallel()
	w := stagedWorld(t)
	w.Write(beside(w, "dep/a"), "sibling\n")
	w.Setenv("APP", w.Repo+"/app.txt")
	w.Setenv("CARGO_TARGET_DIR", w.Home+"/target")
	output := exits(t, w.Run("review", "staged", "--check", "cd "+w.Repo+" && grep 11 app.txt", "--check", `grep 11 "$APP"`,
		"--check", "cat ../dep/a", "--check", `test "$CARGO_TARGET_DIR" != "$HOME/target" -a ${#TMPDIR} -lt 30`,
		"--check", `grep Example "$COAGENT8_WORKSPACE/README.md" && test "$COAGENT8_WORKSPACE" != "$PWD"`), 0,
		"It names your folder, so it ran as `cd "+w.Data)
	equal(t, "passes", strings.Count(output, "Check: PASS"), 5)

	// No rule knows this way back.
	const leak = `grep unstaged "$COAGENT8_WORKSPACE/app.txt"`
	if got := w.Run("review", "staged", "--check", leak); canConfine() {
		lacks(t, exits(t, got, 1, "It tried to read your own app.txt"), alsoFails)
	}
	configure(w, `{"checks":{"fence":false}}`)
	exits(t, w.Run("review", "staged", "--check", leak), 0)

	w.Setenv("HOME", beside(w, "my home"))
	w.Write(beside(w, "my home/.standin/codex.json"), w.Read(w.Home+"/.standin/codex.json"))
	exits(t, w.Run("review", "staged", "--check", "cd "+w.Repo), 1, "Check: NOT_RUN", "would need other quoting")
}

func TestWitnessCountsOnlyWhatChecksOpen(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	looksAround(w, "for f in first.py second.py unread.py notes.md; do echo $f >$f; done; cat *.py", "cat unread.py")
	flags := []string{"--check", "cat first.py", "--check", "echo >>README.md.local; cat second.py"}
	got := delegates(t, w, "passed", append(flags, "--apply")...)
	var want []string
	if recordsReads(t, w) {
		want = []string{"No check opened unread.py"}
	}
	equal(t, "warnings", got.Warnings, want)

	w.Git("add", ".")
	w.Write("app.txt", "unstaged\n")
	flags = append(flags, "--json")
	equal(t, "warnings", decodeReport(t, exits(t, w.Run(append([]string{"review", "staged"}, flags...)...), 0)).Warnings, want)
	contains(t, lastSeen(w, true), "unread.py")
	lacks(t, exits(t, w.Run("review", "staged", "--check", "false"), 1), "No check opened")
}

// recordsReads says whether the world's file system keeps access times.
func recordsReads(t *testing.T, w *world.World) bool {
	t.Helper()
	w.Write(w.Home+"/probe", "text")
	const probe = `alias.probe=!cd "$HOME"; touch -a -t 200101010000 probe; cat probe >/dev/null; find probe -atime -1`
	return w.Git("-c", probe, "probe") != ""
}

func TestSecretsReachCommandsOnlyIfTheUserSaysSo(t *testing.T) {
	t.Parallel()
	w := stagedWorld(t)
	const prepare, check = `echo "$NPM_TOKEN" >"$HOME/prepared"`, `sh test.sh`
	commitFile(w, "test.sh", `test -z "$DATABASE_URL"`)
	commitFile(w, ".coagent8.json", project(prepare, check))
	for _, name := range []string{"DATABASE_URL", "NPM_TOKEN", "UNNAMED_TOKEN"} {
		w.Setenv(name, "made-up-value")
	}
	allowChecks(w, prepare, check)
	output := exits(t, w.Run("review", "staged"), 0, "Warning: The checks ran without DATABASE_URL, NPM_TOKEN, which", "checks.passEnv")
	lacks(t, output+w.Read(w.Home+"/prepared"), "UNNAMED_TOKEN", "made-up-value")
	exits(t, w.Run("review"), 0, "Warning: The checks ran without DATABASE_URL")

	configure(w, args{"allowedChecks": []string{prepare, check}, "checks": args{"passEnv": []string{"DATABASE_URL", "NPM_TOKEN"}}}.String())
	lacks(t, exits(t, w.Run("review", "staged"), 1, "Check: FAIL "+check), "ran without")
	equal(t, "what prepare saw", w.Read(w.Home+"/prepared"), "made-up-value\n")
}

func TestAFailedCheckIsComparedWithTheBase(t *testing.T) {
	type story struct {
		check, settings string
		// runs has the limit that each run of the check found.
		runs  string
		turns int
		also  bool
	}
	forCases(t, map[string]story{
		"failing before": {"false", "", "2 1 3", 2, true},
		"newly failing":  {"grep -x 'limit = 1' app.txt", "", "2 1 3", 2, false},
		"turned off":     {"false", `,"baseline":false`, "2 3", 2, false},
		"not found":      {"no-such-program", "", "2 1", 1, true},
	}, func(t *testing.T, c story) {
		w := appWorld(t)
		configure(w, `{"checks":{"writable":["~/notes"]`+c.settings+`}}`)
		works(w, setLimit("2"), setLimit("3"))
		output := exits(t, w.Run("delegate", theTask, "--max-rounds", "1", "--check", `cut -c9- app.txt >>"$HOME/notes/runs"; `+c.check), 1, "checks_failed")
		equal(t, "runs", strings.Join(strings.Fields(w.Read(w.Home+"/notes/runs")), " "), c.runs)
		turns := workerTurns(w)
		equal(t, "turns", len(turns), c.turns)
		equal(t, "the result says so", strings.Contains(output, alsoFails), c.also)
		equal(t, "the worker is told", strings.Contains(turns[len(turns)-1].Prompt, alsoFails), c.also && c.turns > 1)
	})
}

func TestPrepareThatNobodyApprovedDoesNotRun(t *testing.T) {
	t.Parallel()
	w := withIgnoredFiles(changedWorld(t))
	const check = `pwd >>"$HOME/paths"; test -f node_modules/m -a -f dist/a && grep 11 app.txt`
	commitFile(w, ".coagent8.json", project(countedCheck, check))
	allowChecks(w, check)
	exits(t, w.Run("review", "--check", "false"), 1, "Verdict: BLOCKED", alsoFails)

	// The user goes on working beside an async review.
	editDuringTurn(w, "app.txt")
	host := w.MCP(world.MCPOptions{})
	handle := succeeds(t, host.Call("review", `{"mode":"async"}`)).Handle()
	succeeds(t, host.Call("session", action("result", handle)), "Verdict: READY", "Check: PASS")
	contains(t, w.Read(w.Home+"/paths"), w.Data)

	w.Write("app.txt", "limit = 11\n")
	w.Git("commit", "--quiet", "--all", "--message=Raise it")
	editDuringTurn(w, "note.txt")
	handle = succeeds(t, host.Call("review", `{"mode":"async","scope":"HEAD"}`)).Handle()
	succeeds(t, host.Call("session", action("result", handle)), "Verdict: READY", "Check: PASS")
	equal(t, "runs of prepare", checkRuns(w), 0)
}

func TestAStashDuringChecksInPlaceHasThemRunAgain(t *testing.T) {
	t.Parallel()
	w := withIgnoredFiles(changedWorld(t))
	const check = `await() { until test -f "$HOME/$1"; do sleep 0.02; done; }; echo $$ >"$HOME/started"; await stashed; ` +
		`test -f node_modules/m || exit 9; grep -qx 'limit = 1' app.txt; status=$?; echo $$ >"$HOME/pid"; await popped; exit $status`
	allowChecks(w, check)
	checking, written := make(chan struct{}), make(chan struct{})
	w.Model.Script(func(r request) reply {
		select {
		case <-checking:
		case <-r.Gone:
		}
		return reply{Text: readyAnswer, Stall: written}
	})
	call := w.MCP(world.MCPOptions{}).Start("review", args{"checks": []string{check}}.String())
	world.PID(t, w.Home+"/started")
	close(checking)
	awaitProgress(t, call, "writing")
	close(written)
	world.Eventually(t, "progress is back at the check", func() bool {
		all := call.Progress()
		return strings.Contains(all[len(all)-1], "checking: ")
	})
	w.Git("stash", "--quiet")
	w.Write(w.Home+"/stashed", "")
	world.PID(t, w.Home+"/pid")
	w.Git("stash", "pop", "--quiet")
	w.Write(w.Home+"/popped", "")
	succeeds(t, call.Wait(), "Verdict: BLOCKED", "(exit 1, ", "ran again in a private checkout")
}
