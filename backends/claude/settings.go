package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/storage"
)

const maxSettings = 8 << 20

// settings is the part of the user's settings.json that a child gets back,
// since --restricted ignores the whole file. Nothing here grants a permission.
// Values stay raw because judging them is the CLI's business.
type settings struct {
	APIKeyHelper        json.RawMessage            `json:"apiKeyHelper,omitempty"`
	AWSAuthRefresh      json.RawMessage            `json:"awsAuthRefresh,omitempty"`
	AWSCredentialExport json.RawMessage            `json:"awsCredentialExport,omitempty"`
	GCPAuthRefresh      json.RawMessage            `json:"gcpAuthRefresh,omitempty"`
	ProxyAuthHelper     json.RawMessage            `json:"proxyAuthHelper,omitempty"`
	ForceLoginMethod    json.RawMessage            `json:"forceLoginMethod,omitempty"`
	ForceLoginOrgUUID   json.RawMessage            `json:"forceLoginOrgUUID,omitempty"`
	Env                 map[string]json.RawMessage `json:"env,omitempty"`

	Model                 json.RawMessage `json:"model,omitempty"`
	ModelOverrides        json.RawMessage `json:"modelOverrides,omitempty"`
	ModelSettings         json.RawMessage `json:"modelSettings,omitempty"`
	AvailableModels       json.RawMessage `json:"availableModels,omitempty"`
	EffortLevel           json.RawMessage `json:"effortLevel,omitempty"`
	AlwaysThinkingEnabled json.RawMessage `json:"alwaysThinkingEnabled,omitempty"`

	// CleanupPeriodDays keeps a child from pruning the user's transcripts by the
	// default period.
	CleanupPeriodDays json.RawMessage `json:"cleanupPeriodDays,omitempty"`
	// Permissions holds the rules that keep files from the model.
	Permissions struct {
		Deny []string `json:"deny,omitempty"`
		Ask  []string `json:"ask,omitempty"`
	} `json:"permissions,omitzero"`
}

// readSettings fails on a broken file, because going on without it could send
// the prompt to another provider than the user chose.
func readSettings(env security.Env) (settings, error) {
	dir := configDir(env)
	if dir == "" {
		return settings{}, nil
	}
	path := filepath.Join(dir, "settings.json")
	data, err := storage.Read(path, maxSettings)
	if errors.Is(err, fs.ErrNotExist) {
		return settings{}, nil
	}
	var user settings
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF"))); err == nil && len(data) > 0 {
		err = json.Unmarshal(data, &user)
	}
	if err != nil {
		return settings{}, contract.Errorf(contract.ConfigInvalid,
			"Claude Code's settings in %s could not be read: %v. Mend that file and try again.", path, err)
	}
	return user, nil
}

// variable returns what the CLI will see: settings outrank the environment.
func (s settings) variable(env security.Env, name string) string {
	raw, ok := s.Env[name]
	if !ok {
		return env.Get(name)
	}
	return strings.Trim(string(raw), `"`)
}

// carrySettings copies the user's settings, less the named variables, into a
// private file in scratch, with our sandbox if there is one, and returns the
// arguments that load it. They may hold keys, so they never go on the command
// line.
func carrySettings(env security.Env, scratch string, dropped []string, confined *sandbox) ([]string, error) {
	user, err := readSettings(env)
	if err != nil {
		return nil, err
	}
	dropped = append(append(harmfulVariables(), "COAGENT8_*", "coagent8_*"), dropped...)
	maps.DeleteFunc(user.Env, func(name string, _ json.RawMessage) bool {
		return len(security.Env{name + "="}.Without(dropped...)) == 0
	})
	data, err := json.Marshal(struct {
		settings
		Sandbox *sandbox `json:"sandbox,omitempty"`
	}{user, confined})
	if string(data) == "{}" {
		return nil, nil
	}
	path := filepath.Join(scratch, "claude-settings.json")
	switch {
	case err != nil:
	case !filepath.IsAbs(scratch):
		err = errors.New("there is no private folder for them")
	default:
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		return nil, contract.Errorf(contract.ProcessError,
			"Your Claude Code settings could not be handed on: %v. Check the free space and permissions of that folder.", err)
	}
	return []string{"--settings", path}, nil
}

func loginHelper(env security.Env) string {
	// Unreadable settings are reported by the probe and the turn.
	switch user, _ := readSettings(env); {
	case user.APIKeyHelper != nil:
		return "apiKeyHelper"
	case user.AWSCredentialExport != nil:
		return "awsCredentialExport"
	case user.AWSAuthRefresh != nil:
		return "awsAuthRefresh"
	case user.GCPAuthRefresh != nil:
		return "gcpAuthRefresh"
	}
	return ""
}
