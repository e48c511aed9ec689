//go:build live

package acp

import (
	"testing"

	"coagent8/backends/internal/conformance"
	"coagent8/fixtures/world"
)

func TestLiveConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Subject{Backend: agent("gemini"), Live: true, NoEfforts: true})
}

func TestLiveABrokenStreamIsNoWholeAnswer(t *testing.T) {
	t.Parallel()
	brokenStreams(t, func(t *testing.T) *world.World { return world.Live(t, "gemini") })
}
