package e2e

import (
	"strings"
	"testing"

	"coagent8/fixtures/world"
	"coagent8/internal/schema"
)

// reportSchema is one definition of the published schema. Here it allows no other
// members, so that each new one gets described.
func reportSchema(t *testing.T, definition string) *schema.Schema {
	t.Helper()
	published := projectFile(t, "docs/reports.schema.json")
	contains(t, published, `{"$ref": "#/$defs/`+definition+`"}`)
	closed := strings.ReplaceAll(published, `"properties": {`, `"additionalProperties": false, "properties": {`)
	return schema.New([]byte(strings.Replace(closed, "{", `{"$ref": "#/$defs/`+definition+`",`, 1)))
}

func TestReportsFitTheirPublishedSchema(t *testing.T) {
	forCases(t, map[string][]string{"no CLI": nil, "every CLI": everyCLI}, func(t *testing.T, clis []string) {
		w := world.New(t, clis...)
		fits := func(definition string, lines ...string) {
			t.Helper()
			for _, line := range lines {
				output := w.Run(append(strings.Fields(line), "--json")...).Stdout
				if faults := reportSchema(t, definition).Check([]byte(output)); len(faults) > 0 {
					t.Errorf("coagent8 %s: %v\n%.2000s", line, faults, output)
				}
			}
		}
		everyReport := func() {
			t.Helper()
			for _, command := range []string{"doctor", "models", "usage", "issue", "version", "session list"} {
				fits(strings.ReplaceAll(command, " ", "_"), command)
			}
			fits("setup", "status --clients=codex,claude", "cleanup")
			fits("skills_status", "skills status --clients=codex")
		}
		everyReport()
		for _, cli := range clis {
			fits("session_history", "session history "+handleIn(exits(t, w.Run("consult", "q", "--backend", cli), 0)))
		}
		fits("setup", "setup --clients=codex --dry-run", "setup --clients=codex", "repair --clients=codex")
		fits("skills_change", "skills enable --clients=codex", "skills disable --clients=codex --yes")
		everyReport()
		fits("setup", "cleanup --yes")
	})
}
