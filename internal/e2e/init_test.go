//go:build !windows

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"coagent8/fixtures/world"
)

// nodeWorld has a package whose scripts are shell files, and an npm that runs them.
func nodeWorld(t *testing.T, lint, test string) *world.World {
	t.Helper()
	w := changedWorld(t)
	writeScript(t, w, filepath.Join(w.Bin, "npm"), "#!/bin/sh\nfor last; do :; done\nexec sh \"./$last.sh\"\n")
	w.Write("package.json", `{"scripts": {"lint": "sh lint.sh", "test": "sh test.sh"}}`)
	w.Write("lint.sh", lint)
	w.Write("test.sh", test)
	return w
}

func untouchedByInit(t *testing.T, w *world.World) {
	t.Helper()
	lacks(t, w.Git("status", "--porcelain"), ".coagent8.json")
	lacks(t, noted(w), "npm")
}

type initReport struct {
	Outcome, Folder string
	Written         []string
}

func initJSON(t *testing.T, w *world.World, code int, flags ...string) initReport {
	t.Helper()
	output := exits(t, w.Run(append([]string{"init", "--json"}, flags...)...), code)
	if faults := reportSchema(t, "init").Check([]byte(output)); len(faults) > 0 {
		t.Fatalf("%v\n%s", faults, output)
	}
	return decode[initReport](t, output)
}

func TestInitLeadsToAReviewThatNeedsNoApproval(t *testing.T) {
	t.Parallel()
	w := nodeWorld(t, "touch litter", "grep 11 app.txt")
	before := w.Git("status", "--porcelain")
	exits(t, w.Run("init", "--yes"), 0, "Check: PASS npm run lint", "Check: PASS npm test", "Commit that file")
	modelCalls(t, w, 0)
	written := w.Read(".coagent8.json")
	equal(t, "the file", written, "{\n  \"checks\": [\n    \"npm run lint\",\n    \"npm test\"\n  ]\n}\n")
	commitFile(w, ".coagent8.json", written)
	equal(t, "the work tree", w.Git("status", "--porcelain"), before)
	w.Write("lint.sh", "true")
	succeeds(t, w.MCP(world.MCPOptions{}).Call("review", `{}`), "Verdict: READY", "Check: PASS npm test")
}

func TestInitRunsNothingUnasked(t *testing.T) {
	t.Parallel()
	w := nodeWorld(t, "true", "true")
	lacks(t, exits(t, w.RunWith("yes\n", "init"), 1, "npm test", `"sh test.sh"`, "Nothing was run", "--yes"), "Check:")
	equal(t, "report", initJSON(t, w, 1), initReport{Outcome: "previewed", Written: []string{}})
	w.Setenv("COAGENT8_NESTED_TURN", "1")
	lacks(t, exits(t, w.Run("init", "--yes"), 3, "NESTED_TURN"), "Check:")
	untouchedByInit(t, w)
}

func TestInitKeepsAFailingCheck(t *testing.T) {
	t.Parallel()
	w := nodeWorld(t, "true", "echo two is not three; exit 1")
	exits(t, w.Run("init", "--yes"), 1, "two is not three", "Check: FAIL npm test", "`npm test` fails already")
	contains(t, w.Read(".coagent8.json"), "npm test")
}

func TestInitLeavesOutWhatCannotRun(t *testing.T) {
	forEach(t, []string{"no-such-linter", "echo /usr/bin/python3: No module named ruff; exit 1"}, func(t *testing.T, missing string) {
		w := nodeWorld(t, missing, missing)
		exits(t, w.Run("init", "--yes"), 1, "The output of `npm test`", "`npm test` could not run", "nothing was written")
		untouchedByInit(t, w)
		w.Write("test.sh", "true")
		equal(t, "report", initJSON(t, w, 1, "--yes"), initReport{Outcome: "written", Written: []string{"npm test"}})
		lacks(t, w.Read(".coagent8.json")+noted(w), "run lint")
	})
}

func TestInitThatRunsOutOfTimeWritesNothing(t *testing.T) {
	t.Parallel()
	w := nodeWorld(t, "true", "sleep 600")
	exits(t, w.Run("init", "--yes", "--timeout=2s"), 3, "TIMEOUT", "Nothing was written")
	untouchedByInit(t, w)
}

func TestInitNeverOverwrites(t *testing.T) {
	t.Parallel()
	w := nodeWorld(t, "true", "true")
	file, target := filepath.Join(w.Repo, ".coagent8.json"), filepath.Join(w.Home, "target")
	must(t, os.Symlink(target, file))
	exits(t, w.Run("init", "--yes"), 1, "left alone")
	w.Write(target, "mine")
	equal(t, "outcome", initJSON(t, w, 1, "--yes").Outcome, "exists")
	equal(t, "the file", w.Read(file), "mine")
	lacks(t, noted(w), "npm")
}

func TestInitServesTheNestedProject(t *testing.T) {
	t.Parallel()
	w := nodeWorld(t, "false", "false")
	w.Write("web/package.json", `{"scripts": {"test": "sh test.sh"}}`)
	w.Write("web/test.sh", "test -f src/a.js")
	w.Write("web/src/a.js", "")
	equal(t, "report", initJSON(t, w, 0, "--yes", "-C", "web/src"), initReport{Outcome: "written", Folder: "web", Written: []string{"npm test"}})
	contains(t, w.Read("web/.coagent8.json"), "npm test")
	succeeds(t, w.MCP(world.MCPOptions{}).Call("review", args{"workspace_path": w.Repo + "/web"}.String()), "Check: PASS npm test")
	fails(t, w.MCP(world.MCPOptions{}).Call("review", `{"checks":["npm test"]}`), "POLICY_DENIED")
}

func TestInitSaysWhatItPassedOver(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Write("package.json", `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`)
	exits(t, w.Run("init", "--yes"), 1, "Found no checks", "only a placeholder", `{"checks"`)
	equal(t, "outcome", initJSON(t, w, 1).Outcome, "none_found")
	untouchedByInit(t, w)
}
