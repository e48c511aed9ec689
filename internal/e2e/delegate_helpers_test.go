//go:build !windows

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

const (
	theTask     = "Raise the limit to ten."
	workerClaim = "Done, all tests pass."
	limitIsTen  = "grep -x 'limit = 10' app.txt"
	// leavesAGap also makes what no patch can carry, so the checkout stays with its session.
	leavesAGap = "echo 'limit = 10' > app.txt; git init -q nested"
)

// delegated is what tests read of a delegation's --json.
type delegated struct {
	report
	Outcome                 string
	Applied                 bool
	Reasons, Notes, Changed []string
	Checks                  []struct {
		Command, Status, Output string
		Confined                bool
	}
	Findings []struct{ Severity string }
	Usage    struct {
		Output int `json:"output_tokens"`
	}
}

func withApp(w *world.World) *world.World {
	commitFile(w, ".gitignore", "*.local\n")
	commitFile(w, "app.txt", "limit = 1\n")
	return w
}

func appWorld(t *testing.T) *world.World {
	t.Helper()
	return withApp(world.New(t, "codex"))
}

func setLimit(to string) string { return "echo 'limit = " + to + "' > app.txt" }

// script has the worker run one command in each turn, and the reviewer give one
// answer in each review, by default READY. The last of each repeats.
func script(w *world.World, commands []string, reviews ...string) {
	var work, review []reply
	for _, command := range commands {
		work = append(work, reply{Shell: command})
	}
	if len(reviews) == 0 {
		reviews = []string{readyAnswer}
	}
	for _, answer := range reviews {
		review = append(review, reply{Text: answer})
	}
	nextWork, nextReview := modelserver.Sequence(work...), modelserver.Sequence(review...)
	w.Model.Script(func(r request) reply {
		switch {
		case r.Structured:
			return nextReview(r)
		case len(r.ToolResults) == 0:
			return nextWork(r)
		}
		return reply{Text: workerClaim}
	})
}

func works(w *world.World, commands ...string) { script(w, commands) }

// delegates runs theTask, and checks the outcome, its exit code and the schema.
func delegates(t *testing.T, w *world.World, outcome string, flags ...string) delegated {
	t.Helper()
	code := 1
	if special, ok := map[string]int{"passed": 0, "failed": 3}[outcome]; ok {
		code = special
	}
	return decodeDelegated(t, exits(t, w.Run(append([]string{"delegate", "--json", theTask}, flags...)...), code, `"`+outcome+`"`), outcome)
}

func decodeDelegated(t *testing.T, output, outcome string) delegated {
	t.Helper()
	decodeReport(t, output)
	got := decode[delegated](t, output)
	equal(t, "outcome in "+output, got.Outcome, outcome)
	return got
}

// workerTurns and reviewTurns return the first model call of each turn.
func workerTurns(w *world.World) []request {
	return slices.DeleteFunc(w.Model.Requests(), func(r request) bool { return r.Structured || len(r.ToolResults) > 0 })
}

func reviewTurns(w *world.World) []request {
	return slices.DeleteFunc(w.Model.Requests(), func(r request) bool { return !r.Structured || len(r.ToolResults) > 0 })
}

func patchOf(t *testing.T, w *world.World, handle string) string {
	t.Helper()
	return exits(t, w.Run("diff", handle), 0)
}

// workTree is the repository's digest without .git.
func workTree(t *testing.T, w *world.World) map[string]string {
	t.Helper()
	files := world.Digest(t, w.Repo)
	for name := range files {
		if name == ".git" || strings.HasPrefix(name, ".git/") {
			delete(files, name)
		}
	}
	return files
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func applyByTool(handle string) string { return args{"apply": true, "session_handle": handle}.String() }
