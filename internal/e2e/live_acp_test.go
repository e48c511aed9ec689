//go:build live && !windows

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

// With no chosen way to sign in and no model, the CLI uses the key and routes.
func TestLiveGeminiNeedsOnlyItsKey(t *testing.T) {
	t.Parallel()
	w := withGemini(world.Live(t, "gemini"))
	file, settings := filepath.Join(w.Home, ".gemini", "settings.json"), `{"privacy":{"usageStatisticsEnabled":false}}`
	w.Write(file, settings)
	handle := handleIn(exits(t, askGemini(w), 0, "ok"))
	exits(t, w.Run("consult", "--session", handle, "Again?"), 0, "ok")
	for _, r := range modelCalls(t, w, 2) {
		equal(t, "the key", r.Credential, modelserver.MadeUpKey("gemini"))
	}
	equal(t, "the settings", w.Read(file), settings)
}

func TestLiveGeminiRemembersAcrossProcesses(t *testing.T) {
	t.Parallel()
	geminiRemembers(t, withGemini(world.Live(t, "gemini")))
}

// The user's own rules would let every tool run without a question.
func TestLiveGeminiReviewsAndWorksDespiteAllowRules(t *testing.T) {
	t.Parallel()
	w := withGemini(world.Live(t, "gemini"))
	w.Write(filepath.Join(w.Home, ".gemini", "policies", "all.toml"),
		"[[rule]]\ntoolName = [\"write_file\", \"run_shell_command\"]\ndecision = \"allow\"\npriority = 900\nallowRedirection = true\n")
	geminiReviewsAndWorks(t, w)
	for _, r := range w.Model.Requests() {
		contains(t, strings.Join(r.Tools, " "), "read_file")
		lacks(t, strings.Join(r.Tools, " "), "run_shell_command")
	}
}

func TestLiveGeminiLeavesNoReportOfAFailure(t *testing.T) {
	t.Parallel()
	w := withGemini(world.Live(t, "gemini"))
	say(w, reply{Status: 401})
	exits(t, askGemini(w), 3, "AUTH_REQUIRED")
	left, err := os.ReadDir(w.Env.Get("TMPDIR"))
	must(t, err)
	for _, entry := range left {
		lacks(t, entry.Name(), "error")
	}
}

func TestLiveCopilotsErrorFailsADelegation(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "copilot")
	w.Write(".github/hooks/none.json", `{"version":1,"hooks":{}}`)
	exits(t, w.Run("consult", "--backend", "copilot", "Hello?"), 3, "SANDBOX_UNAVAILABLE", "COAGENT8_RUN_REPOSITORY_HOOKS")
	w.Setenv("COAGENT8_RUN_REPOSITORY_HOOKS", "1")
	say(w, writes("app.txt"), reply{Status: 401})
	output := w.Run("delegate", "--backend", "copilot", "--reviewer", "none", "--check", "true", "Set the limit to 2.")
	lacks(t, exits(t, output, 3, "AUTH_REQUIRED"), "passed", "Info:")
}

func TestLiveAgentsAnswerWithNoConfiguration(t *testing.T) {
	forEach(t, []string{"opencode", "qwen"}, func(t *testing.T, cli string) {
		w := world.Live(t, cli)
		say(w, reply{Read: "README.md"}, reply{Text: "An example."})
		exits(t, w.Run("consult", "--backend", cli, "What is this?"), 0, "An example.", "200 input (80 cached)")
	})
}
