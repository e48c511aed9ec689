package codex

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"coagent8/security"
)

// settings is the part of Codex's configuration that we act on, as config/read
// reports it and as config.toml spells it.
type settings struct {
	Model     string                 `json:"model" toml:"-"`
	BaseURL   string                 `json:"openai_base_url" toml:"-"`
	Servers   map[string]struct{}    `json:"mcp_servers" toml:"-"`
	Provider  string                 `json:"model_provider" toml:"model_provider"`
	Providers map[string]provider    `json:"model_providers" toml:"model_providers"`
	Profile   string                 `json:"default_permissions" toml:"-"`
	Profiles  map[string]userProfile `json:"permissions" toml:"-"`
	// layers are where config/read found all this.
	layers []layer
}

type userProfile struct {
	Extends string `json:"extends"`
	// Filesystem maps a path to an access word, or to a table of such rules.
	Filesystem map[string]json.RawMessage `json:"filesystem"`
}

// denials returns the rules by which the user's own profile forbids reading.
// Ours takes that profile's place, and must not be the laxer.
func (s settings) denials() map[string]json.RawMessage {
	rules, seen := map[string]json.RawMessage{}, map[string]bool{}
	denies := func(access json.RawMessage) bool { return string(access) == deny || string(access) == `"none"` }
	for name := s.Profile; !seen[name]; name = s.Profiles[name].Extends {
		seen[name] = true
		for path, access := range s.Profiles[name].Filesystem {
			var table map[string]json.RawMessage
			_ = json.Unmarshal(access, &table) // A plain word leaves it empty.
			maps.DeleteFunc(table, func(_ string, access json.RawMessage) bool { return !denies(access) })
			if len(table) > 0 {
				rules[path], _ = json.Marshal(table)
			} else if denies(access) {
				rules[path] = access
			}
		}
	}
	return rules
}

const deny = `"deny"`

type provider struct {
	KeyVariable     string            `json:"env_key" toml:"env_key"`
	HeaderVariables map[string]string `json:"env_http_headers" toml:"env_http_headers"`
}

// variables names what the provider reads from the environment.
func (p provider) variables() []string {
	names := slices.Sorted(maps.Values(p.HeaderVariables))
	if p.KeyVariable != "" {
		names = append(names, p.KeyVariable)
	}
	return names
}

// apiKeys are the variables that can make Codex bill by the token.
func apiKeys() []string { return []string{"CODEX_API_KEY", "OPENAI_API_KEY"} }

// credentials names every variable that may hold a login of Codex's.
func (s settings) credentials() []string {
	names := append(apiKeys(), "CODEX_ACCESS_TOKEN", "AZURE_OPENAI_API_KEY",
		"AWS_BEARER_TOKEN_BEDROCK", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
	for _, p := range s.Providers {
		names = append(names, p.variables()...)
	}
	return names
}

// variables lists Codex's own, with those of the provider that the user chose,
// whose key may have any name. CODEX_* would let a Codex host's session through.
func variables(env security.Env) []string {
	names := []string{
		"OPENAI_*", "AZURE_OPENAI_*", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN",
		"CODEX_HOME", "CODEX_SQLITE_HOME", "CODEX_CA_CERTIFICATE", "CODEX_OSS_*",
	}
	// A file that cannot be read adds no names; Codex itself says what is wrong.
	var user settings
	if home := codexHome(env); home != "" {
		if data, err := os.ReadFile(filepath.Join(home, "config.toml")); err == nil {
			_ = toml.Unmarshal(data, &user)
		}
	}
	switch {
	case strings.HasPrefix(user.Provider, "amazon-bedrock"):
		names = append(names, "AWS_*")
	case strings.HasPrefix(user.Provider, "gcp"):
		names = append(names, "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "CLOUDSDK_*")
	}
	return append(names, user.Providers[user.Provider].variables()...)
}

func configFiles(env security.Env) []string {
	var files []string
	if home := codexHome(env); home != "" {
		for _, name := range []string{"config.toml", "auth.json", ".env", "managed_config.toml"} {
			files = append(files, filepath.Join(home, name))
		}
	}
	if runtime.GOOS != "windows" {
		files = append(files, "/etc/codex/config.toml", "/etc/codex/managed_config.toml", "/etc/codex/requirements.toml")
	}
	return files
}

func codexHome(env security.Env) string {
	if home := env.Get("CODEX_HOME"); home != "" || env.Home() == "" {
		return home
	}
	return filepath.Join(env.Home(), ".codex")
}
