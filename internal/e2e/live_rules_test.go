//go:build live && !windows

package e2e

import (
	"testing"

	"coagent8/fixtures/world"
)

func TestLiveRulesAreTheBases(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) { reviewsByTheBasesRules(t, world.Live(t, cli)) })
}

func TestLiveRulesReachAWorker(t *testing.T) {
	forEach(t, realCLIs, func(t *testing.T, cli string) { worksByIgnoredRules(t, world.Live(t, cli), cli) })
}
