//go:build live

package acp

import (
	"testing"

	"coagent8/backends/internal/conformance"
)

func TestLiveConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Subject{Backend: agent("gemini"), Live: true, NoEfforts: true})
}
