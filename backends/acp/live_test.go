//go:build live

package acp

import (
	"testing"

	"coagent8/backends/internal/conformance"
	"coagent8/fixtures/world"
)

func TestLiveConformance(t *testing.T) {
	t.Parallel()
	for _, known := range Known() {
		id := known.Traits().ID
		subject := map[string]conformance.Subject{
			"gemini":   {NoEfforts: true},
			"opencode": {NoEfforts: true, Provider: "mock/", IDPrefix: "ses_", NoLogin: true},
			"qwen":     {Efforts: []string{"low", "high"}},
			"copilot":  {NoEfforts: true, OtherModel: "m2"},
		}[id]
		subject.Backend, subject.Live, subject.OneProbe, subject.Refusals = known, true, true, maxRecoveries
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			conformance.Run(t, subject)
		})
	}
}

func TestLiveABrokenStreamIsNoWholeAnswer(t *testing.T) {
	t.Parallel()
	brokenStreams(t, func(t *testing.T) *world.World { return world.Live(t, "gemini") })
}
