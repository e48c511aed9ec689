package result

import (
	"strings"
	"testing"

	"coagent8/workspace/checks"
)

// Vitest follows the assertion with a diff, the code around it and a summary.
func TestAFailedCrossRunShowsMoreThanTheRunnersSummary(t *testing.T) {
	output := strings.Repeat("early\n", 100) + "AssertionError: expected 'AB' to be 'A_B'\n" + strings.Repeat("after\n\n", 19)
	race := Race{Runs: []CrossRun{{Checks: []checks.Result{{Status: checks.Fail, Output: output}}}}}
	if shown := race.details(); !strings.Contains(shown, "AssertionError") || strings.Count(shown, "early") > 10 {
		t.Errorf("the race shows:\n%s", shown)
	}
}
