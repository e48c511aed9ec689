//go:build live && !windows

package e2e

import (
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

// Both members add TestAbs, each in a file of its own, and the two would not compile together.
func TestLiveRaceIsWonOnTheOthersTests(t *testing.T) {
	forEach(t, []string{"codex,claude", "claude,codex"}, func(t *testing.T, members string) {
		p := testedProjects()["go"]
		w := p.in(withToolchains(t, world.Live(t, "codex", "claude")))
		solution := func(body, testFile, wrong string) []modelserver.File {
			return []modelserver.File{
				{Path: "abs.go", Content: "package calc\n\nfunc Abs(a int) int { return " + body + " }\n"},
				{Path: testFile, Content: "package calc\n\nimport \"testing\"\n\nfunc TestAbs(t *testing.T) {\n\tif " + wrong + " {\n\t\tt.Error(\"wrong sign\")\n\t}\n}\n"},
			}
		}
		files := map[string][]modelserver.File{
			"codex":  solution("-a", "abs_test.go", "Abs(-2) != 2"),
			"claude": solution("max(a, -a)", "sign_test.go", "Abs(-2) != 2 || Abs(2) != 2"),
		}
		w.Model.Script(func(r request) reply {
			switch done := len(r.ToolResults); {
			case r.Structured:
				return reply{Text: readyAnswer}
			case done < len(files[r.CLI]):
				return reply{Write: &files[r.CLI][done]}
			}
			return reply{Text: workerClaim}
		})
		exits(t, w.Run("delegate", "Add Abs(int) int, with a test.", "--panel", members, "--check", p.check, "--apply"), 0,
			"Outcome: passed\n", "Winner: claude (passed 1 of 1 run with the others' tests, and codex 0 of 1)\n", "wrong sign", "The patch is applied")
		equal(t, "new files", w.Git("ls-files", "--others"), "abs.go\nsign_test.go")
	})
}
