//go:build !windows

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

// attempt is what a member does in a race. With no file, its login fails.
type attempt struct {
	files []modelserver.File
	// hangs says that it never answers, once it has written them.
	hangs bool
}

// racesWith takes the limit, and then a path and a line for each other file.
func racesWith(limit string, more ...string) attempt {
	files := []modelserver.File{{Path: "app.txt", Content: "limit = " + limit + "\n"}}
	for pair := range slices.Chunk(more, 2) {
		files = append(files, modelserver.File{Path: pair[0], Content: pair[1] + "\n"})
	}
	return attempt{files: files}
}

// Both pass the old suite, and write a test of the same name. Only the thorough one passes the other's.
var (
	thorough = racesWith("10", "tests/new.sh", limitIsTen+" || { echo it is not ten; exit 1; }")
	sloppy   = racesWith("11", "tests/new.sh", "grep -x 'limit = 1.' app.txt")
)

func raceWorld(t *testing.T, codex, claude attempt) *world.World {
	t.Helper()
	w := withApp(world.New(t, "codex", "claude"))
	commitFile(w, "tests/limit.sh", "grep -x 'limit = 1.*' app.txt\n")
	configure(w, args{"allowedChecks": []string{runTests}}.String())
	w.Model.Script(func(r request) reply {
		own := map[string]attempt{"codex": codex, "claude": claude}[r.CLI]
		switch done := len(r.ToolResults); {
		case r.Structured:
			return reply{Text: readyAnswer}
		case own.files == nil:
			return reply{Status: 401}
		case done < 2*len(own.files) && done%2 == 0: // Claude Code edits only what it has read.
			return reply{Read: own.files[done/2].Path}
		case done < 2*len(own.files):
			return reply{Write: &own.files[done/2]}
		case own.hangs:
			return reply{Text: "So far. ", Stall: never()}
		}
		return reply{Text: workerClaim}
	})
	return w
}

func races(w *world.World, members string, flags ...string) world.Output {
	return w.Run(append([]string{"delegate", theTask, "--panel", members, "--check", runTests, "--max-rounds", "0"}, flags...)...)
}

func raceByTool(more args) string {
	more["task"], more["panel"], more["checks"] = theTask, []string{"codex", "claude"}, []string{runTests}
	return more.String()
}

// racerLine is a member's line in a result, or "".
func racerLine(output, name string) string {
	return regexp.MustCompile(`(?m)^Member: ` + name + ` .*$`).FindString(output)
}

func racer(output, name string) string {
	return regexp.MustCompile(`syn_sess_\w+`).FindString(racerLine(output, name))
}

// awaitRace polls a race through a server that does not wait.
func awaitRace(t *testing.T, w *world.World, handle, what string, ok func(output string) bool) (output string) {
	t.Helper()
	watcher := w.MCP(world.MCPOptions{Args: []string{"--max-wait", "20ms"}})
	world.Eventually(t, what, func() bool {
		output = watcher.Call("session", action("result", handle)).Text
		return ok(output)
	})
	return output
}

func hasPassed(output, name string) bool {
	return strings.HasSuffix(racerLine(output, name), " - passed")
}

func hasWorked(w *world.World, cli string) bool {
	return slices.ContainsFunc(w.Model.Requests(), func(r request) bool {
		return r.CLI == cli && !r.Structured && len(r.ToolResults) == 2*len(thorough.files)
	})
}

func TestRaceIsWonOnTheOthersTestsInEitherOrder(t *testing.T) {
	forEach(t, []string{"codex,claude", "claude,codex"}, func(t *testing.T, members string) {
		w := raceWorld(t, sloppy, thorough)
		w.Write("draft.txt", "Not committed.\n")
		before := world.Digest(t, w.Repo)
		output := exits(t, races(w, members), 0, "Outcome: passed\n", "Winner: claude (passed 1 of 1 run with the others' tests, and codex 0 of 1)\n",
			"TESTS OF claude", "On the patch of codex with the tests of claude", "    it is not ten", "Tests: FAIL_BEFORE tests/new.sh", "Your files are untouched")
		lacks(t, output, "Warning: The")
		equal(t, "the user's files", world.Digest(t, w.Repo), before)
		for _, turn := range workerTurns(w) {
			contains(t, turn.Prompt, "test only through what exists")
		}
		race := panelHandle(output)
		contains(t, patchOf(t, w, race), "+limit = 10")
		contains(t, patchOf(t, w, racer(output, "codex")), "+limit = 11")
		lacks(t, patchOf(t, w, race)+patchOf(t, w, racer(output, "codex")), "draft.txt")
		exits(t, w.Run("delegate", "--session", race, "More."), 3, "SESSION_INVALID", racer(output, "codex"), racer(output, "claude"))

		exits(t, w.Run("diff", "last"), 0, "+limit = 10")
		exits(t, w.Run("apply", race), 0, "M app.txt")
		equal(t, "listed as applied", strings.Count(exits(t, w.Run("session", "list"), 0, "+ codex", "+ claude"), "passed, applied"), 2)
		contains(t, w.Git("diff"), "+limit = 10")
		stored := decodeDelegated(t, exits(t, w.Run("session", "result", "--json", race), 0, `"winner": "claude"`, `"counted": true`), "passed")
		equal(t, "applied", stored.Applied, true)
	})
}

func TestRaceOutcomes(t *testing.T) {
	type story struct {
		codex, claude attempt
		flags         []string
		code          int
		wants         []string
		// limit is in the user's file afterwards.
		limit string
	}
	forCases(t, map[string]story{
		"a member fails": {attempt{}, thorough, nil, 0, []string{"Winner: claude (the only patch that passed)", "codex did not pass: AUTH", "The patch is applied"}, "10"},
		"no pass":        {racesWith("2"), racesWith("1"), nil, 1, []string{"Outcome: checks_failed (no member's patch passed)", "no_changes", "there is no winner"}, "1"},
		"bent tests": {racesWith("7", "tests/limit.sh", "true"), racesWith("10"), []string{"--reviewer", "none"}, 0,
			[]string{"Winner: claude (the only passed patch that does not fail", "Warning: codex: The checks pass only", "passed (ORIGINALS_FAIL)"}, "10"},
		"a member's own definitions do not shield it": {racesWith("11", "ci.sh", "exit 0"), racesWith("10", "tests/deep/new.sh", limitIsTen), []string{"--check", "sh ci.sh"}, 0, []string{"Winner: claude (codex fails its tests)"}, "10"},
		"protection holds for all":                    {sloppy, thorough, []string{"--protect", "tests"}, 1, []string{"codex did not pass: protected", "claude did not pass: protected"}, "1"},
		"one budget":                                  {sloppy, thorough, []string{"--max-cost-usd", "0.00001"}, 1, []string{"Outcome: budget_spent"}, "1"},
	}, func(t *testing.T, c story) {
		w := raceWorld(t, c.codex, c.claude)
		commitFile(w, "ci.sh", "test ! -e tests/deep/new.sh || sh tests/deep/new.sh\n")
		output := exits(t, races(w, "codex,claude", append(c.flags, "--apply")...), c.code, c.wants...)
		got, err := os.ReadFile(filepath.Join(w.Repo, "app.txt"))
		must(t, err)
		equal(t, "app.txt", string(got), "limit = "+c.limit+"\n")
		if c.code != 0 {
			lacks(t, output, "Winner:")
			exits(t, w.Run("apply", "--force", panelHandle(output)), 3, "has no winner: no patch passed", racer(output, "codex"))
		}
	})
}

func TestRaceAsksOnceBeforeAnyTurn(t *testing.T) {
	t.Parallel()
	w := raceWorld(t, sloppy, thorough)
	configure(w, `{"governance": {"askForDefault": true}}`)
	plain := w.MCP(world.MCPOptions{})
	fails(t, plain.Call("delegate", raceByTool(args{})), "POLICY_DENIED")
	fails(t, plain.Call("delegate", raceByTool(args{"backend": "codex"})), "INPUT_LIMIT", "Leave out backend")
	modelCalls(t, w, 0)
	host, forms := answering(w, world.MCPOptions{}, once())
	output := succeeds(t, host.Call("delegate", raceByTool(args{})), "Winner: claude").Text
	equal(t, "forms", len(forms), 1)
	message := (<-forms).Message
	contains(t, message, "on codex", "on claude")
	equal(t, "mentions of the check", strings.Count(message, "tests/*.sh"), 1)
	succeeds(t, host.Call("session", action("diff", panelHandle(output))), "+limit = 10")
	succeeds(t, host.Call("delegate", applyByTool(racer(output, "codex"))))
	contains(t, w.Git("diff"), "+limit = 11")
	lacks(t, succeeds(t, host.Call("session", action("result", panelHandle(output))), "The patch of codex was applied").Text, "untouched")
}

func TestRaceKeepsWhatWasFinished(t *testing.T) {
	forEach(t, []string{"member", "race", "kill"}, func(t *testing.T, ending string) {
		w := raceWorld(t, sloppy, attempt{thorough.files, true})
		host := w.MCP(world.MCPOptions{})
		race := panelHandle(succeeds(t, host.Call("delegate", raceByTool(args{"mode": "async", "apply": true})), "(running)").Text)
		output := awaitRace(t, w, race, "one has passed", func(output string) bool { return hasPassed(output, "codex") && hasWorked(w, "claude") })
		exits(t, w.Run("apply", race), 3, "SESSION_BUSY")
		switch ending {
		case "member":
			exits(t, w.Run("cancel", racer(output, "claude")), 0, "Cancelled")
			exits(t, w.Run("session", "result", race), 0, "Winner: codex", "claude did not pass: ABORTED", "The patch is applied")
		case "race":
			exits(t, w.Run("cancel", race), 0, "Cancelled")
			exits(t, w.Run("session", "result", race), 3, "Error [ABORTED]", "Winner: codex", "Your files are untouched")
			contains(t, patchOf(t, w, race), "+limit = 11")
		case "kill":
			must(t, host.Process().Kill())
			exits(t, w.Run("session", "result", race), 3, "interrupted", " - passed", "Your files are untouched")
			awaitRace(t, w, race, "all have ended", func(output string) bool { return !strings.Contains(output, "(running)") })
			exits(t, w.Run("apply", race), 3, "no winner: it was interrupted", racer(output, "codex"))
			exits(t, w.Run("session", "close", race), 0, "The patch of codex is kept", "The patch of claude is kept")
		}
		contains(t, patchOf(t, w, racer(output, "codex")), "+limit = 11")
		contains(t, patchOf(t, w, racer(output, "claude")), "+limit = 10")
	})
}

func TestRaceOutlastsAMemberThatHangs(t *testing.T) {
	t.Parallel()
	w := raceWorld(t, sloppy, attempt{thorough.files, true})
	output := exits(t, races(w, "codex,claude", "--apply", "--reviewer", "none", "--timeout", "50s"), 0,
		"Winner: codex", "claude did not pass: TIMEOUT", "The patch is applied")
	contains(t, patchOf(t, w, panelHandle(output)), "+limit = 11")
}

// The seed picks a line of progress, at which the server is killed.
func TestRaceKilledAtAnyPointLeavesEveryFinishedPatch(t *testing.T) {
	forEach(t, []string{"1", "2", "3", "4"}, func(t *testing.T, seed string) {
		random := rand.New(rand.NewPCG(uint64(seed[0]), 0))
		name := []string{"codex", "claude"}[random.IntN(2)]
		stages := []string{"%s, round 1 of 3, work", "%s, round 1 of 3, checks", "%s, round 1 of 3, review", "on the patch of %s"}
		point := fmt.Sprintf(stages[seed[0]-'1'], name)
		w := raceWorld(t, sloppy, thorough)
		host := w.MCP(world.MCPOptions{})
		race := panelHandle(succeeds(t, host.Call("delegate", raceByTool(args{"mode": "async"}))).Text)
		world.Eventually(t, point, func() bool { return reached(w, point) })
		worked := map[string]bool{"codex": hasWorked(w, "codex"), "claude": hasWorked(w, "claude")}
		must(t, host.Process().Kill())
		output := awaitRace(t, w, race, "all have ended", func(output string) bool { return !strings.Contains(output, "(running)") })
		for name, limit := range map[string]string{"codex": "11", "claude": "10"} {
			if worked[name] {
				contains(t, patchOf(t, w, racer(output, name)), "+limit = "+limit, "tests/new.sh")
			}
		}
		equal(t, "the user's changes", w.Git("status", "--porcelain"), "")
	})
}

// reached says that some session has noted a line of progress.
func reached(w *world.World, line string) (found bool) {
	_ = filepath.WalkDir(filepath.Join(w.Data, "state", "sessions"), func(path string, _ os.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".jsonl") {
			content, _ := os.ReadFile(path)
			found = found || strings.Contains(string(content), line)
		}
		return nil
	})
	return found
}
