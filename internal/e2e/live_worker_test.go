//go:build live && !windows

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"coagent8/fixtures/pinned"
	"coagent8/fixtures/world"
)

func commitProject(w *world.World, files map[string]string) {
	for name, content := range files {
		w.Write(name, content)
	}
	w.Git("add", ".")
	w.Git("commit", "--quiet", "--message=Add the project")
}

// asUser runs a command line in the user's folder, and returns what it printed.
func asUser(t *testing.T, w *world.World, line string) string {
	t.Helper()
	shell := exec.CommandContext(t.Context(), "/bin/sh", "-ec", line)
	shell.Dir, shell.Env = w.Repo, w.Env
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return strings.TrimSpace(string(output))
}

// runsToTheEnd has the worker run each line of a round as a command. Codex hands a
// command back after 30 s, as in a cold build, and then it is given again.
func runsToTheEnd(w *world.World, rounds []string, printed chan<- string) {
	const ended, patience = "command-ended", 20
	w.Model.Script(func(r request) reply {
		commands := strings.Split(rounds[min(len(workerTurns(w)), len(rounds))-1], "\n")
		if done := strings.Count(strings.Join(r.ToolResults, ""), ended); done < len(commands) && len(r.ToolResults) < patience {
			return reply{Shell: commands[done] + "; echo " + ended}
		}
		printed <- r.ToolResults[len(r.ToolResults)-1]
		return reply{Text: workerClaim}
	})
}

// workerSaw delegates with no prepare, and returns what the last command of each round printed.
func workerSaw(t *testing.T, w *world.World, worker, check, changed string, rounds ...string) (outputs []string) {
	t.Helper()
	before := world.Digest(t, w.Repo)
	printed := make(chan string, 10)
	runsToTheEnd(w, rounds, printed)
	got := delegates(t, w, "passed", "--backend", worker, "--reviewer", "none", "--check", check)
	equal(t, "changed", got.Changed, []string{"M " + changed})
	equal(t, "the user's folder", world.Digest(t, w.Repo), before)
	for len(printed) > 0 {
		outputs = append(outputs, <-printed)
	}
	if len(outputs) != len(rounds) {
		t.Fatalf("%d rounds ran, want %d: %q", len(outputs), len(rounds), outputs)
	}
	return outputs
}

func TestLiveWorkerTestsItsEditInAnEditableInstall(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, worker string) {
		w := sandboxedWorld(t, worker)
		commitProject(w, map[string]string{
			".gitignore":           ".venv\n__pycache__\n",
			"pyproject.toml":       "[project]\nname = \"calc\"\nversion = \"1\"\n",
			"src/calc/__init__.py": "LIMIT = 1\n",
			"tests/test_calc.py": "import unittest, calc\n\nclass Test(unittest.TestCase):\n" +
				"    def test_limit(self):\n        print('limit is', calc.LIMIT)\n        self.assertEqual(calc.LIMIT, 10)\n",
		})
		venv := filepath.Join(w.Repo, ".venv")
		toolchains, err := pinned.Toolchains()
		must(t, err)
		asUser(t, w, "'"+toolchains+"/bin/python3' -m venv --without-pip .venv")
		w.Setenv("VIRTUAL_ENV", venv)
		w.Setenv("PATH", venv+"/bin:"+w.Env.Get("PATH"))
		// What `pip install -e .` leaves for this layout, and a test runner's script.
		packages := asUser(t, w, `python -c 'import site; print(site.getsitepackages()[0])'`)
		w.Write(packages+"/__editable__.calc-1.pth", w.Repo+"/src\n")
		writeScript(t, w, venv+"/bin/runner", "#!"+venv+"/bin/python\nimport unittest\nunittest.main(module=None)\n")
		const check = "runner discover -s tests"
		contains(t, asUser(t, w, "! "+check), "1 != 10")

		saw := workerSaw(t, w, worker, check, "src/calc/__init__.py",
			"echo 'LIMIT = 10' > src/calc/__init__.py && "+check+" && python -m unittest discover -s tests && echo both-passed")
		contains(t, saw[0], "limit is 10", "both-passed")
	})
}

func TestLiveWorkerTestsItsEditInAnNpmWorkspace(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, worker string) {
		w := sandboxedWorld(t, worker)
		linkProgram(t, w, "npm")
		commitProject(w, map[string]string{
			".gitignore":                "node_modules\n",
			"package.json":              `{"name":"top","private":true,"workspaces":["packages/*"],"scripts":{"test":"npm test -w app"}}`,
			"packages/lib/package.json": `{"name":"lib","version":"1.0.0"}`,
			"packages/lib/index.js":     "module.exports = 1\n",
			"packages/app/package.json": `{"name":"app","version":"1.0.0","dependencies":{"lib":"1.0.0"},"scripts":{"test":"node test.js"}}`,
			"packages/app/test.js":      `console.log("limit is " + require("lib")); require("assert").equal(require("lib"), 10)`,
		})
		contains(t, asUser(t, w, "npm install --offline --no-package-lock; ! npm test"), "1 == 10")
		_, err := os.Readlink(filepath.Join(w.Repo, "node_modules", "lib"))
		must(t, err)

		saw := workerSaw(t, w, worker, "npm test", "packages/lib/index.js",
			"echo 'module.exports = 10' > packages/lib/index.js && npm test && echo saw-it-pass")
		contains(t, saw[0], "limit is 10", "saw-it-pass")
	})
}

func TestLiveWorkerFindsItsGoCacheInTheNextRound(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, worker string) {
		w := sandboxedWorld(t, worker)
		w.ShareGoCache()
		w.RunLimit = 10 * time.Minute // The worker compiles the standard library.
		commitProject(w, map[string]string{
			"go.mod":              "module app\n\ngo 1.22\n",
			"limit.go":            "package app\n\nconst Limit = 1\n",
			"limit_test.go":       "package app\n\nimport \"testing\"\n\nfunc TestLimit(t *testing.T) {\n\tif Limit != 10 {\n\t\tt.Fatal(\"limit is\", Limit)\n\t}\n}\n",
			"other/other_test.go": "package other\n\nimport \"testing\"\n\nfunc TestOther(t *testing.T) { t.Log(\"ran\") }\n",
		})
		const check = "go test -vet=off ./..."
		round := func(limit string) string {
			return "echo 'package app; const Limit = " + limit + "' > limit.go && " + check + " && echo saw-it-pass"
		}
		saw := workerSaw(t, w, worker, check, "limit.go", "go build testing/internal/testdeps\n"+round("2"), round("10"))
		contains(t, saw[0], "limit is 2", "app/other")
		// Neither the user's cache nor the checks' serves a worker.
		lacks(t, saw[0], "(cached)")
		contains(t, saw[1], "app/other\t(cached)", "saw-it-pass")
	})
}
