// Package codex drives OpenAI's Codex CLI through `codex app-server`, which
// speaks JSON-RPC on stdio, one object per line.
package codex

import (
	"time"

	"coagent8/backends"
)

const (
	title       = "Codex"
	installHint = "Install it with `npm install -g @openai/codex`."
	updateHint  = "Update it with `npm install -g @openai/codex@latest`, or in the way that you installed it."
	loginHint   = "Run `codex login` in a terminal."

	maxPromptChars = 1 << 20
)

type backend struct{}

// New returns the Codex backend.
func New() backends.Backend { return backend{} }

func (backend) Traits() backends.Traits {
	return backends.Traits{
		ID:               "codex",
		Title:            title,
		Enforced:         true,
		InstallHint:      installHint,
		LoginHint:        loginHint,
		HostPatience:     280 * time.Second,
		HostVariable:     "CODEX_THREAD_ID",
		HostNames:        []string{"codex-mcp-client"},
		MaxPromptChars:   maxPromptChars,
		InstructionFiles: []string{"AGENTS.override.md", "AGENTS.md"},
		WorkerLimits:     workerLimits,
		Tidy:             sweep,
		Command:          "codex",
		PathVariable:     "CODEX_PATH",
		InstallPlaces:    installPlaces,
		NativeBinary:     nativeBinary,
		Variables:        variables,
		ConfigFiles:      configFiles,
	}
}
