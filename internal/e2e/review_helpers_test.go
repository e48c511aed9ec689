//go:build !windows

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"coagent8/fixtures/world"
)

const (
	readyAnswer   = `{"coverage":"COMPLETE","verdict":"READY","summary":"It is sound.","findings":[]}`
	partialAnswer = `{"coverage":"PARTIAL","verdict":"READY","summary":"I read half.","findings":[]}`
	// countedCheck passes, and adds to what checkRuns counts.
	countedCheck = `printf x >> "$HOME/check-runs"`
	noTurn       = "Notice: No model turn"
)

// answerWithFinding says READY whatever the severity, so that the finding decides.
func answerWithFinding(severity, file string, line int) string {
	return args{"coverage": "COMPLETE", "verdict": "READY", "summary": "One remark.", "findings": []args{
		{"severity": severity, "file": file, "line": line, "problem": "The limit is off by one.", "evidence": "limit = 11", "fix": "Use 10."},
	}}.String()
}

// withChange edits a committed app.txt, and has the reviewer approve.
func withChange(w *world.World) *world.World {
	commitFile(w, "app.txt", "limit = 1\n")
	w.Write("app.txt", "limit = 11\n")
	say(w, reply{Text: readyAnswer})
	return w
}

func changedWorld(t *testing.T) *world.World {
	t.Helper()
	return withChange(world.New(t, "codex"))
}

// stagedWorld has a change whose review needs a private checkout.
func stagedWorld(t *testing.T) *world.World {
	t.Helper()
	w := changedWorld(t)
	stageThenEdit(w)
	return w
}

func stageThenEdit(w *world.World) {
	w.Git("add", "app.txt")
	w.Write("app.txt", "limit = 10 (unstaged)\n")
}

func commitFile(w *world.World, path, content string) {
	w.Write(path, content)
	w.Git("add", path)
	w.Git("commit", "--quiet", "--message=Write "+path, "--", path)
}

func writeScript(t *testing.T, w *world.World, path, content string) {
	t.Helper()
	w.Write(path, content)
	must(t, os.Chmod(path, 0o755))
}

func checkRuns(w *world.World) int {
	marks, _ := os.ReadFile(filepath.Join(w.Home, "check-runs"))
	return len(marks)
}

// nothingRan shows that neither a turn nor a countedCheck has started.
func nothingRan(t *testing.T, w *world.World) {
	t.Helper()
	modelCalls(t, w, 0)
	equal(t, "runs of the check", checkRuns(w), 0)
}

func verdictIn(output string) string { return world.ToolResult{Text: output}.Line("Verdict: ") }

// editDuringTurn has the user write a file while the reviewer thinks.
func editDuringTurn(w *world.World, path string) {
	w.Model.Script(func(request) reply {
		w.Write(path, "edited meanwhile\n")
		return reply{Text: readyAnswer}
	})
}

// verdictCase is a story that real CLIs and stand-ins must both play out.
type verdictCase struct {
	answer, check, edit string
	code                int
	verdict, shown      string
}

func verdictCases() map[string]verdictCase {
	const passing = "grep -q 11 app.txt"
	return map[string]verdictCase{
		"ready":            {readyAnswer, passing, "", 0, "READY", "Check: PASS " + passing + " (exit 0, "},
		"polish":           {answerWithFinding("P3", "app.txt", 1), passing, "", 0, "READY", "[P3] app.txt:1\n"},
		"failing check":    {readyAnswer, "cat app.txt; exit 7", "", 1, "BLOCKED (check failed: cat app.txt; exit 7)", "ends:\n    limit = 11"},
		"P2 under a READY": {answerWithFinding("P2", "app.txt", 1), passing, "", 1, "BLOCKED (1 P2 finding)", "[P2] app.txt:1\n"},
		"partial coverage": {partialAnswer, passing, "", 1, "BLOCKED (the reviewer reported partial coverage)", "I read half."},
		"edit meanwhile":   {readyAnswer, "true", "app.txt", 1, "BLOCKED (changed during the review: M app.txt)", "It is sound."},
	}
}

func (c verdictCase) play(t *testing.T, w *world.World, cli string) {
	t.Helper()
	if say(withChange(w), reply{Text: c.answer}); c.edit != "" {
		editDuringTurn(w, c.edit)
	}
	output := exits(t, w.Run("review", "--check", c.check), c.code, c.shown, "CoAgent8: "+cli, "Changed: M app.txt\n")
	equal(t, "verdict", verdictIn(output), "Verdict: "+c.verdict)
	asked := modelCalls(t, w, 1)[0]
	contains(t, asked.Prompt, "-limit = 1\n+limit = 11\n")
	equal(t, "the schema was sent", asked.Structured, true)
}

// reviewsWhatIsStaged stages a bug, and fixes it only in the work tree.
func reviewsWhatIsStaged(t *testing.T, w *world.World) {
	t.Helper()
	stageThenEdit(withChange(w))
	before := world.Digest(t, w.Repo)
	say(w, reply{Read: "app.txt"}, reply{Text: readyAnswer})
	const check = "grep -q 'limit = 10' app.txt"
	exits(t, w.Run("review", "staged", "--check", check), 1, "Verdict: BLOCKED (check failed: "+check+")")
	last := modelCalls(t, w, 2)[1]
	contains(t, last.Prompt, "+limit = 11")
	contains(t, last.ToolResults[0], "limit = 11")
	lacks(t, last.Transcript, "(unstaged)")
	equal(t, "repository", world.Digest(t, w.Repo), before)
	equal(t, "checkouts", scratchFolders(t, w), nil)

	say(w, reply{Text: readyAnswer})
	exits(t, w.Run("review", "--check", check), 0, "Verdict: READY\n")
}

func scratchFolders(t *testing.T, w *world.World) []string {
	t.Helper()
	folders, err := filepath.Glob(filepath.Join(w.Data, "state", "scratch", "*"))
	must(t, err)
	return folders
}
