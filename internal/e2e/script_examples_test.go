//go:build !windows

package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

func TestExampleWeighsSecondOpinions(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex", "claude")
	w.Model.Script(func(r request) reply {
		if strings.Contains(r.Prompt, "Answer 2:") {
			return reply{Text: "Both are right."}
		}
		return reply{Text: "So says " + r.CLI}
	})
	exits(t, w.Run("script", "second-opinions", "--arg", "q=Why?", "--arg", "backends=codex, claude,agy"), 0, "Both are right.", "No answer from agy")
	contains(t, modelCalls(t, w, 3)[2].Prompt, "Why?", "So says codex", "So says claude")
	exits(t, w.Run("script", "--types"), 0, "declare const tools")
}

func TestExampleKeepsTheTasksThatPass(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	w.Model.Script(func(r request) reply {
		switch {
		case r.Structured:
			return reply{Text: readyAnswer}
		case len(r.ToolResults) == 0 && strings.Contains(r.Prompt, "Write a note"):
			return reply{Shell: "echo note > notes.txt"}
		}
		return reply{Text: workerClaim}
	})
	run := []string{"script", "small-tasks", "--arg", "tasks=Write a note\r\n\r\nDo nothing\r\n"}
	exits(t, w.Run(run...), 0, "Write a note\n  passed (no checks configured): coagent8 apply syn_sess_", "Do nothing\n  dropped: no_changes")
	equal(t, "applied unasked", present(w.Repo+"/notes.txt"), false)
	exits(t, w.Run(append(run, "--arg", "apply=yes", "--session", "last")...), 0, "Write a note\n  applied")
	equal(t, "notes.txt", w.Read("notes.txt"), "note\n")
}

func TestExampleReviewsEachPackageInItsRole(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	w.Write("store/disk.txt", "new\n")
	w.Write(w.Data+"/roles/counter.md", "---\ndescription: Counts.\n---\nCount every limit.\n")
	w.Model.Script(func(r request) reply {
		if strings.Contains(r.Transcript, "Count every limit.") {
			return reply{Text: blockedBy(findingAt(1, "It is too high."))}
		}
		return reply{Text: readyAnswer}
	})
	exits(t, w.Run("script", "review-packages", "--arg", "roles=app.txt=counter, store=security,store=nobody"), 0,
		"app.txt (counter): BLOCKED", "app.txt:1 It is too high.", "store (security): READY; no checks configured", "store (nobody): not reviewed")
	modelCalls(t, w, 2)
}

func TestScriptToolGivesData(t *testing.T) {
	t.Parallel()
	w := scriptingWorld(t)
	say(w, reply{Text: `{"risk":41}`})
	succeeds(t, w.MCP(world.MCPOptions{}).Call("script", sourced(`
		const schema = {type: "object", properties: {risk: {type: "integer"}}, required: ["risk"], additionalProperties: false};
		return "risk " + ((await tools.consult({proposal: "How risky?", schema})).data.risk + 1)`)), "risk 42")
}
