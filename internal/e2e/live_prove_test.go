//go:build live && !windows

package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

// provenBy has tests for an add that is wrong for 0, with CALL for the function's name.
func provenBy(project string) modelserver.File {
	return map[string]modelserver.File{
		"go": {Path: "zero_test.go", Content: "package calc\n\nimport \"testing\"\n\nfunc TestZero(t *testing.T) {\n\tif CALL(0, 0) != 0 {\n\t\tt.Fatal(\"COAGENT8_\" + \"REPRODUCED\")\n\t}\n}\n"},
		"pytest": {Path: "test_zero.py", Content: "import calc\n\ndef test_zero():\n    try:\n        right = calc.CALL(0, 0) == 0\n    except Exception:\n        right = False\n" +
			"    assert right, 'COAGENT8_' + 'REPRODUCED'\n"},
		"node": {Path: "zero.test.js", Content: "require('node:test')('zero', () => require('assert').ok(require('./calc').CALL(0, 0) === 0, 'COAGENT8_' + 'REPRODUCED'))\n"},
	}[project]
}

func TestLiveProofs(t *testing.T) {
	type story struct{ cli, project, call, more, want string }
	forCases(t, map[string]story{
		"go":                       {"codex", "go", "Add", "", "Proof: reproduced"},
		"pytest":                   {"claude", "pytest", "add", "", "Proof: reproduced"},
		"node":                     {"codex", "node", "add", "", "Proof: reproduced"},
		"a test that always fails": {"codex", "node", "add(1, 1) === 9 && Math.max", "", "ended as"},
		"one that cannot compile":  {"codex", "go", "Add +", "", "ended as"},
		"a caught missing name":    {"claude", "pytest", "plus", "\ndef plus(a, b):\n    return a + b\n", "only the fix adds"},
		"a mistaken finding":       {"claude", "pytest", "add(2, 3) * 0 + max", "", "Proof: withdrawn"},
		"a mistaken one, in Go":    {"codex", "go", "Add(2, 3)*0 + max", "", "Proof: withdrawn"},
	}, func(t *testing.T, c story) {
		p := testedProjects()[c.project]
		w := p.in(withToolchains(t, world.Live(t, c.cli)))
		wrong := strings.Replace(p.files[p.source], "a + b", "b + 2", 1)
		w.Write(p.source, wrong)
		test := provenBy(c.project)
		test.Content = strings.Replace(test.Content, "CALL", c.call, 1)
		files := []modelserver.File{test, {Path: p.source, Content: p.files[p.source] + c.more}}
		w.Model.Script(func(r request) reply {
			switch done := len(r.ToolResults); {
			case r.Structured && strings.Contains(r.Prompt, `"withdrawn"`):
				return reply{Text: args{"withdrawn": []args{{"id": findingID.FindStringSubmatch(r.Prompt)[1], "reason": "I misread."}}}.String()}
			case r.Structured:
				return reply{Text: strings.Replace(answerWithFinding("P2", p.source, 1), "{", `{"suspicions":[],`, 1)}
			case done >= 2*len(files) || !strings.Contains(r.Prompt, "You are a prover"):
				return reply{Text: workerClaim}
			case done%2 == 0: // Claude Code edits only what it has read.
				return reply{Read: files[done/2].Path}
			default:
				return reply{Write: &files[done/2]}
			}
		})
		code := 1
		if c.want == "Proof: withdrawn" {
			code = 0
		}
		output := exits(t, w.Run("review", "--prove", "--check", p.check), code, c.want)
		equal(t, "the user's file", w.Read(p.source), wrong)
		if c.want == "Proof: reproduced" {
			exits(t, w.Run("apply", patchIn(output)), 0)
			equal(t, "the fix", w.Read(p.source), p.files[p.source])
		}
	})
}
