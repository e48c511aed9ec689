// Package agy drives Google's Antigravity CLI, 1.3 and later, through its
// headless stream.
//
// The wire format here comes from public recordings, not from a run of the real
// program. agy confirms no profile, so the backend is not Enforced: the adapter
// sets the strictest rules that the version has, and the caller compares the
// work tree.
package agy

import (
	"path/filepath"
	"time"

	"coagent8/backends"
	"coagent8/security"
)

const (
	title     = "Antigravity CLI"
	loginHint = "Run `agy` in a terminal and sign in."
)

type backend struct{}

// New returns the adapter for the Antigravity CLI.
func New() backends.Backend { return backend{} }

func (backend) Traits() backends.Traits {
	return backends.Traits{
		ID:            "agy",
		Title:         title,
		InstallHint:   "Install it with `curl -fsSL https://antigravity.google/cli/install.sh | bash`, or in PowerShell with `irm https://antigravity.google/cli/install.ps1 | iex`.",
		LoginHint:     loginHint,
		HostPatience:  170 * time.Second,
		HostVariable:  "ANTIGRAVITY_AGENT",
		HostNames:     []string{"antigravity-client"},
		WorkerLimits:  workerLimits,
		Command:       "agy",
		PathVariable:  "AGY_PATH",
		InstallPlaces: installPlaces,
		Variables:     variables,
		ConfigFiles:   configFiles,
	}
}

func installPlaces(env security.Env) []string {
	if local := env.Get("LOCALAPPDATA"); local != "" {
		return []string{filepath.Join(local, "agy", "bin", "agy.exe")}
	}
	return nil
}

func variables(security.Env) []string {
	// The login is in the system keyring, which Linux reaches over D-Bus.
	return []string{"AGY_*", "GEMINI_*", "GOOGLE_*", "DBUS_SESSION_BUS_ADDRESS"}
}

func configFiles(env security.Env) []string {
	if env.Home() == "" {
		return nil
	}
	return []string{filepath.Join(env.Home(), ".gemini", "antigravity-cli", "settings.json")}
}

// withoutUpdater keeps agy from starting its updater, which would be killed
// with the turn. Only the word "true" works.
func withoutUpdater(cli backends.CLI) backends.CLI {
	cli.Env = cli.Env.With("AGY_CLI_DISABLE_AUTO_UPDATE", "true")
	return cli
}
