package acp

import (
	"testing"

	"coagent8/backends"
	"coagent8/backends/internal/conformance"
)

func agent(name string) backends.Backend {
	if name == "opencode" {
		return New(name, []string{name, "acp"})
	}
	return New(name, []string{name, "--acp"})
}

func TestConformanceOfGemini(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Subject{Backend: agent("gemini"), NoEfforts: true})
}

func TestConformanceWithConfigOptions(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Subject{Backend: agent("acp-agent")})
}
