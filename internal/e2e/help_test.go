package e2e

import (
	"slices"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

// helpSection returns the lines under a heading, up to the next heading.
func helpSection(help, heading string) (section []string) {
	_, rest, _ := strings.Cut(help, "\n"+heading+":\n")
	for line := range strings.Lines(rest) {
		if !strings.HasPrefix(line, " ") {
			break
		}
		section = append(section, line)
	}
	return section
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	var seen []string
	var visit func(path []string)
	visit = func(path []string) {
		name := strings.Join(append([]string{"coagent8"}, path...), " ")
		seen = append(seen, name)
		help := exits(t, w.Run(slices.Concat(path, []string{"--help"})...), 0)
		if !strings.Contains(strings.Join(helpSection(help, "Examples"), ""), name) {
			t.Errorf("the help of %q has no example of it:\n%s", name, help)
		}
		for _, line := range helpSection(help, "Available Commands") {
			visit(slices.Concat(path, strings.Fields(line)[:1]))
		}
	}
	visit(nil)
	contains(t, strings.Join(seen, "\n"), "coagent8 consult", "coagent8 session close", "coagent8 completion fish")
}

func TestCompletionScripts(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	for shell, registration := range map[string]string{
		"bash":       "-F __start_coagent8 coagent8",
		"zsh":        "#compdef coagent8",
		"fish":       "complete -c coagent8",
		"powershell": "Register-ArgumentCompleter -CommandName 'coagent8'",
	} {
		exits(t, w.Run("completion", shell), 0, registration)
	}
	exits(t, w.Run("completion", "bsh"), 2)
}

func TestBackendValuesAreCompleted(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	// The last word tells the shell to offer no files.
	for line, want := range map[string]string{
		"consult --backend ":   "auto smart_quota codex claude agy gemini opencode qwen copilot :4",
		"review -b c":          "codex claude copilot :4",
		"delegate --backend=a": "auto agy :4",
		"doctor --backend ":    "codex claude agy gemini opencode qwen copilot :4",
	} {
		got := exits(t, w.Run(strings.Split("__complete "+line, " ")...), 0)
		equal(t, line, strings.Fields(got), strings.Fields(want))
	}
}
