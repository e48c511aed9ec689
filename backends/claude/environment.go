package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"coagent8/backends"
	"coagent8/security"
)

const (
	apiKeyVariable    = "ANTHROPIC_API_KEY" //nolint:gosec // A name, not a key.
	configDirVariable = "CLAUDE_CONFIG_DIR"
	// effortVariable outranks the --effort flag.
	effortVariable = "CLAUDE_CODE_EFFORT_LEVEL"
)

// harmfulVariables break a child, whether it inherits them from a Claude Code
// host or gets them from settings: the first can make it ignore an API key, and
// the second takes away Grep, Glob and the stored login.
func harmfulVariables() []string {
	return []string{"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SIMPLE"}
}

// turnVariables are set for every turn, over the user's own values.
func turnVariables() security.Env {
	return security.Env{
		// Otherwise a refused request moves the turn to an older model.
		"CLAUDE_CODE_NO_MODEL_FALLBACK=1",
		// Otherwise an older Opus means the newest, whatever the user's rules say of that.
		"CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP=1",
		// The default of ten takes three minutes.
		"CLAUDE_CODE_MAX_RETRIES=3",
		// Spares the Git commands that fill the system prompt.
		"CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1",
		// No self-update, and no telemetry upload to wait for at exit.
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
}

// vendorVariables keeps a cloud's keys only when Claude Code is set to use that
// cloud: otherwise they are unrelated secrets.
func vendorVariables(env security.Env) []string {
	names := []string{
		"ANTHROPIC_*", configDirVariable, "CLAUDE_SECURESTORAGE_CONFIG_DIR",
		"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_REFRESH_TOKEN", "CLAUDE_CODE_OAUTH_SCOPES",
		"CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*", "CLAUDE_CODE_DISABLE_*", "CLAUDE_CODE_CLIENT_*",
		"CLAUDE_CODE_API_KEY_HELPER_TTL_MS", "CLAUDE_CODE_CERT_STORE", "CLAUDE_CODE_PROXY_RESOLVES_HOSTS",
		"CLAUDE_CODE_GIT_BASH_PATH", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "CLAUDE_CODE_TMPDIR",
	}
	// Unreadable settings are reported by the probe and the turn.
	user, _ := readSettings(env)
	uses := func(providers ...string) bool {
		return slices.ContainsFunc(providers, func(provider string) bool {
			value := user.variable(env, "CLAUDE_CODE_USE_"+provider)
			return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(value))
		})
	}
	if uses("BEDROCK", "MANTLE", "ANTHROPIC_AWS") {
		names = append(names, "AWS_*")
	}
	if uses("VERTEX", "ANTHROPIC_GOOGLE_CLOUD") {
		names = append(names, "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GCLOUD_PROJECT",
			"CLOUDSDK_*", "CLOUD_ML_REGION", "VERTEX_REGION_*")
	}
	if uses("FOUNDRY") {
		names = append(names, "AZURE_*")
	}
	return names
}

// configDir returns the absolute folder of the user's settings, or "".
func configDir(env security.Env) string {
	dir := env.Get(configDirVariable)
	switch {
	case filepath.IsAbs(dir):
		return dir
	case dir != "":
		absolute, _ := filepath.Abs(dir)
		return absolute
	case env.Home() != "":
		return filepath.Join(env.Home(), ".claude")
	}
	return ""
}

// childEnvironment is the inherited environment with overrides applied.
func childEnvironment(cli backends.CLI, overrides security.Env) security.Env {
	// An inherited effort is the host session's, not the user's default.
	env := cli.Env.Without(slices.DeleteFunc(append(harmfulVariables(), effortVariable), cli.Passes)...)
	if env.Get(configDirVariable) != "" {
		// The child would look for a relative folder inside the workspace.
		env = env.With(configDirVariable, configDir(env))
	}
	return append(env.Without(namesOf(overrides)...), overrides...)
}

func namesOf(env security.Env) []string {
	names := make([]string, len(env))
	for i, entry := range env {
		names[i], _, _ = strings.Cut(entry, "=")
	}
	return names
}
