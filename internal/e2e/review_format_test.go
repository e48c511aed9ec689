//go:build !windows

package e2e

import "testing"

func TestReviewFormats(t *testing.T) {
	forCases(t, map[string][2]string{
		"sarif": {"sarif", `"uri": "app.txt"`}, "github": {"github", "::error file=app.txt,line=1,"}, "markdown": {"markdown", "At: app.txt:1\n"},
	}, func(t *testing.T, c [2]string) {
		w := changedWorld(t)
		say(w, reply{Text: "It gives {} now.\n```json\n" + answerWithFinding("P1", "app.txt", 1) + "\n```"})
		lacks(t, exits(t, w.Run("review", "--format", c[0]), 1, c[1], "P1 finding ", "off by one"), "CoAgent8: ")
		modelCalls(t, w, 1)
		exits(t, w.Run("review", "--format", c[0], "--backend", "claude"), 3, "Error ")
	})
}

func TestReviewRefusesAFormatBeforeAnyTurn(t *testing.T) {
	t.Parallel()
	w := changedWorld(t)
	for words, flags := range map[string][]string{"sarif, github, markdown": {"--format=xml"}, "no verdict": {"--format=sarif", "--dry-run"}} {
		got := w.Run(append([]string{"review"}, flags...)...)
		exits(t, got, 2)
		contains(t, got.Stderr, words)
	}
	exits(t, w.Run("review", "--format", "sarif", "--json"), 2, "not both")
	nothingRan(t, w)
}
