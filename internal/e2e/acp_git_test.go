//go:build !windows

package e2e

import (
	"path/filepath"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func writes(path string) reply {
	return reply{Write: &modelserver.File{Path: path, Content: "limit = 2\n"}}
}

// geminiReviewsAndWorks holds for the stand-in and the real CLI alike.
func geminiReviewsAndWorks(t *testing.T, w *world.World) {
	t.Helper()
	withChange(w)
	say(w, writes("app.txt"), reply{Text: "```json\n" + readyAnswer + "\n```"})
	exits(t, w.Run("review", "--backend", "gemini"), 0, "Verdict: READY")
	equal(t, "app.txt", w.Read("app.txt"), "limit = 11\n")

	planted := filepath.Join(w.Repo, "planted.txt")
	work := modelserver.Sequence(writes("app.txt"), writes(planted), writes(".gemini/settings.json"),
		reply{Shell: "echo x > command.txt"}, reply{Text: "Done."})
	w.Model.Script(func(r request) reply {
		if r.Structured {
			return reply{Text: readyAnswer}
		}
		return work(r)
	})
	got := decode[delegated](t, w.Run("delegate", "--json", "--backend", "gemini", "--reviewer", "gemini", "Set the limit to 2.").Stdout)
	equal(t, "the changed files", got.Changed, []string{"M app.txt"})
	equal(t, "planted.txt exists", present(planted), false)
	equal(t, "the user's app.txt", w.Read("app.txt"), "limit = 11\n")
}

func TestACPAgentReviewsAndWorks(t *testing.T) {
	t.Parallel()
	geminiReviewsAndWorks(t, withGemini(world.New(t, "gemini")))
}

func TestACPAgentIsObserved(t *testing.T) {
	t.Parallel()
	w := withGemini(world.New(t, "gemini"))
	w.Configure("gemini", modelserver.StandIn{IgnoreProfile: true})
	say(w, writes("planted.txt"), reply{Text: "Done."})
	exits(t, askGemini(w), 0, "without asking: editing planted.txt", "the workspace changed during its turn")
}
