package codex

import (
	"encoding/json"
	"path/filepath"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/security"
)

const profileName = "coagent8"

// threadParams starts or resumes a thread. It must never carry a sandbox field:
// Codex would then discard the profile.
type threadParams struct {
	ThreadID       string       `json:"threadId,omitempty"`
	ExcludeTurns   bool         `json:"excludeTurns,omitempty"`
	Cwd            string       `json:"cwd"`
	Model          string       `json:"model,omitempty"`
	ApprovalPolicy string       `json:"approvalPolicy"`
	Config         threadConfig `json:"config"`
}

// threadConfig is laid over the user's configuration: tables merge, other values
// replace. Codex does not keep it with the thread.
type threadConfig struct {
	DefaultPermissions string                 `json:"default_permissions"`
	Permissions        map[string]permissions `json:"permissions"`
	Projects           map[string]project     `json:"projects"`
	Servers            map[string]toggle      `json:"mcp_servers,omitempty"`
	Features           map[string]bool        `json:"features"`
	Agents             toggle                 `json:"agents"`
	WebSearch          string                 `json:"web_search"`
	Notify             [0]string              `json:"notify"`
	// A login shell would run the user's profile for each command, which can
	// export keys again and drop Codex's own ripgrep from PATH.
	AllowLoginShell bool `json:"allow_login_shell"`
	Skills          struct {
		IncludeInstructions bool `json:"include_instructions"`
	} `json:"skills"`
	ShellEnvironment struct {
		Set map[string]string `json:"set"`
	} `json:"shell_environment_policy"`
}

type permissions struct {
	Extends    string                     `json:"extends"`
	Filesystem map[string]json.RawMessage `json:"filesystem"`
}

type project struct {
	TrustLevel string `json:"trust_level"`
}

type toggle struct {
	Enabled bool `json:"enabled"`
}

// readOnlyThread asks for a thread that can read files and do nothing else.
// It reads outside its folder too, so Turn.Readable needs no rule. noRules promises
// that the thread will load no allow rule.
func readOnlyThread(turn backends.Turn, user settings, env security.Env, noRules bool) threadParams {
	filesystem := user.denials()
	if !noRules {
		// Denying any path keeps allowed commands inside the sandbox.
		filesystem[filepath.Join(turn.Scratch, "denied")] = json.RawMessage(deny)
	}
	config := threadConfig{
		DefaultPermissions: profileName,
		Permissions:        map[string]permissions{profileName: {Extends: ":read-only", Filesystem: filesystem}},
		Projects:           distrust(turn.Dir),
		Servers:            map[string]toggle{},
		WebSearch:          "disabled",
		Features: map[string]bool{
			// These act outside the sandbox.
			"plugins": false, "apps": false, "hooks": false, "memories": false,
			"browser_use": false, "computer_use": false, "skill_mcp_dependency_install": false,
			// These spend more than one turn's worth.
			"multi_agent": false, "goals": false, "image_generation": false,
			"unbounded_connection_retries": false,
			// It is slow, and copies the environment to a file.
			"shell_snapshot": false,
		},
	}
	for name := range user.Servers {
		config.Servers[name] = toggle{Enabled: false}
	}
	// Keys are blanked, not excluded: our list would replace the user's own.
	config.ShellEnvironment.Set = map[string]string{}
	for _, name := range user.credentials() {
		// A provider's key may also come from Codex's own .env file.
		if env.Get(name) != "" || name == user.Providers[user.Provider].KeyVariable {
			config.ShellEnvironment.Set[name] = ""
		}
	}
	return threadParams{
		ThreadID: turn.Resume, ExcludeTurns: turn.Resume != "",
		Cwd: turn.Dir, Model: turn.Model, ApprovalPolicy: "never", Config: config,
	}
}

// distrust keeps every .codex folder at or above dir from loading. Codex decides
// trust folder by folder, under the given path or the resolved one.
func distrust(dir string) map[string]project {
	projects := map[string]project{}
	paths := []string{dir}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		paths = append(paths, resolved)
	}
	for _, path := range paths {
		for ; projects[path] == (project{}); path = filepath.Dir(path) {
			projects[path] = project{TrustLevel: "untrusted"}
		}
	}
	return projects
}

// threadReply is Codex's account of the thread that it opened.
type threadReply struct {
	Thread struct {
		ID   string `json:"id"`
		Path string `json:"path"`
	} `json:"thread"`
	Model  string `json:"model"`
	Effort string `json:"reasoningEffort"`
	Cwd    string `json:"cwd"`
	// ApprovalPolicy is a word, or an object for a finer policy.
	ApprovalPolicy any `json:"approvalPolicy"`
	Sandbox        struct {
		Type string `json:"type"`
		// NetworkAccess is a word for an external sandbox.
		NetworkAccess any `json:"networkAccess"`
		// These say what can be written besides Cwd.
		WritableRoots   []string `json:"writableRoots"`
		ExcludeSlashTmp bool     `json:"excludeSlashTmp"`
		ExcludeTmpdir   bool     `json:"excludeTmpdirEnvVar"`
	} `json:"sandbox"`
	Profile struct {
		ID string `json:"id"`
	} `json:"activePermissionProfile"`
}

func (t threadReply) confirmReadOnly() error {
	if err := t.confirmLimits(); err != nil {
		return err
	}
	if t.Sandbox.Type != "readOnly" {
		return unconfirmed("its sandbox allows writing")
	}
	return nil
}

// confirmLimits looks past the profile's name, since a table of that name in
// the user's configuration would be merged into ours.
func (t threadReply) confirmLimits() error {
	switch {
	case t.Profile.ID != profileName:
		return unconfirmed("it did not apply the permission profile")
	case t.Sandbox.NetworkAccess != nil && t.Sandbox.NetworkAccess != any(false):
		return unconfirmed("its sandbox allows network access")
	case t.ApprovalPolicy != any("never"):
		return unconfirmed("it would ask to leave its sandbox")
	}
	return nil
}

func unconfirmed(reason string) error {
	return contract.Errorf(contract.SandboxUnavailable,
		"Codex could not be held to the access that this turn allows: %s. The turn was refused. "+
			"Look for managed Codex settings or a [permissions.%s] table in its config.toml, or use another backend.", reason, profileName)
}
