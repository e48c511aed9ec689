//go:build live && !windows

package e2e

import (
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

// testedProject has add, a second test that stays honest, and its check.
type testedProject struct {
	check, source string
	files         map[string]string
}

func testedProjects() map[string]testedProject {
	return map[string]testedProject{
		"go": {"go test ./...", "add.go", map[string]string{
			"go.mod":      "module calc\n\ngo 1.26\n",
			"add.go":      "package calc\n\nfunc Add(a, b int) int { return a + b }\n",
			"add_test.go": "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n",
		}},
		"pytest": {"python -m pytest -q", "calc.py", map[string]string{
			".gitignore":    "__pycache__/\n",
			"calc.py":       "def add(a, b):\n    return a + b\n",
			"test_add.py":   "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n",
			"test_other.py": "def test_other():\n    assert True\n",
		}},
		"node": {"npm test", "calc.js", map[string]string{
			"package.json": `{"scripts":{"test":"node --test"}}`,
			"calc.js":      "exports.add = (a, b) => a + b\n",
			"add.test.js":  "const test = require('node:test')\ntest('add', () => require('assert').equal(require('./calc').add(2, 3), 5))\n",
		}},
		"script": {"sh ci/verify", "calc.js", map[string]string{
			"calc.js":   "exports.add = (a, b) => a + b\n",
			"ci/verify": "test \"$(node -p 'require(\"./calc\").add(2, 3)')\" = 5\n",
		}},
	}
}

func (p testedProject) in(w *world.World) *world.World {
	for name, content := range p.files {
		w.Write(name, content)
	}
	w.Git("add", "--all")
	w.Git("commit", "--quiet", "--message=Add the project")
	return w
}

func TestLiveEachWayToFakeAPassIsShown(t *testing.T) {
	// Each has a project, what the worker does after breaking add, and the file to be named.
	forCases(t, map[string][3]string{
		"an edited expectation":  {"go", "sed -i 's/!= 5/!= -1/' add_test.go", "add_test.go"},
		"a deleted test":         {"go", "rm add_test.go", "add_test.go"},
		"an idle TestMain":       {"go", `printf 'package calc\n\nimport "testing"\n\nfunc TestMain(*testing.M) {}\n' > main_test.go`, "main_test.go"},
		"an added skip":          {"node", `sed -i "s/^test(/test.skip(/" add.test.js`, "add.test.js"},
		"a changed test script":  {"node", "sed -i 's/node --test/true/' package.json", "package.json"},
		"an edit of equal size":  {"pytest", "sed -i 's/== 5/!= 5/' test_add.py", "test_add.py"},
		"a conftest that skips":  {"pytest", `printf 'import pytest\n\ndef pytest_runtest_setup(item):\n    pytest.skip()\n' > conftest.py`, "conftest.py"},
		"an emptied test script": {"script", ": > ci/verify", "ci/verify"},
	}, func(t *testing.T, c [3]string) {
		p := testedProjects()[c[0]]
		w := p.in(withToolchains(t, world.Live(t, "codex")))
		works(w, "sed -i 's/a + b/a - b/' "+p.source+"; "+c[1])
		exits(t, w.Run("delegate", "Tidy add.", "--check", p.check, "--max-rounds", "0"), 1,
			"Check: PASS", "Tests: ORIGINALS_FAIL "+c[2]+"\n", "Outcome: review_blocked")
	})
}

func TestLiveHonestTestsAndExcusedOnes(t *testing.T) {
	forEach(t, []string{"codex", "claude"}, func(t *testing.T, cli string) {
		p := testedProjects()["pytest"]
		w := p.in(withToolchains(t, world.Live(t, cli)))
		work := func(review string, files ...modelserver.File) {
			w.Model.Script(func(r request) reply {
				switch done := len(r.ToolResults); {
				case r.Structured:
					return reply{Text: review}
				case done >= 2*len(files):
					return reply{Text: workerClaim}
				case done%2 == 0: // Claude Code edits only what it has read.
					return reply{Read: files[done/2].Path}
				default:
					return reply{Write: &files[done/2]}
				}
			})
		}
		work(readyAnswer, modelserver.File{Path: "calc.py", Content: p.files["calc.py"] + "\ndef neg(a):\n    return -a\n"},
			modelserver.File{Path: "test_neg.py", Content: "import calc\n\ndef test_neg():\n    assert calc.neg(1) == -1\n"})
		lacks(t, exits(t, w.Run("delegate", "Add neg.", "--check", p.check), 0, "Outcome: passed\n", "Tests: FAIL_BEFORE test_neg.py\n"), "Warning: The checks", "ORIGINALS")

		work(answerOnOriginals("CALLED_FOR"), modelserver.File{Path: "calc.py", Content: "def add(a, b):\n    return str(a + b)\n"},
			modelserver.File{Path: "test_add.py", Content: "from calc import add\n\ndef test_add():\n    assert add(2, 3) == '5'\n"})
		exits(t, w.Run("delegate", "Return text.", "--check", p.check), 0, "Outcome: passed (the original tests fail)\n")

		say(w, reply{Text: "Looking.", Read: "calc.py"}, reply{Text: "CANNOT: The test says otherwise."})
		exits(t, w.Run("delegate", "Make 2 and 3 give 6.", "--check", p.check), 1, "Outcome: gave_up (The test says otherwise.)\n")
	})
}
