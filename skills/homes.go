package skills

import (
	"path/filepath"

	"coagent8/internal/contract"
	"coagent8/security"
)

// HomeVariable names the variable that moves a client's Home, or is "".
func HomeVariable(client string) string {
	return map[string]string{"codex": "CODEX_HOME", "claude": "CLAUDE_CONFIG_DIR"}[client]
}

// CheckHomes refuses a home that is not absolute: each program would look for
// it from its own working folder, and only a shell is sure to expand ~.
func CheckHomes(env security.Env) error {
	for _, client := range Clients() {
		if moved := movedHome(env, client); moved != "" && !filepath.IsAbs(moved) {
			return contract.Errorf(contract.ConfigInvalid,
				"%s is %q, which is not an absolute path. Set it to the folder's full path, with no ~, or unset it.", HomeVariable(client), moved)
		}
	}
	return nil
}

// Home returns the folder that holds a client's skills folder, or "" if it is
// not known. env must have passed CheckHomes.
func Home(env security.Env, client string) string {
	if moved := movedHome(env, client); moved != "" {
		return filepath.Clean(moved)
	}
	if env.Home() == "" {
		return ""
	}
	// Codex and VS Code both read ~/.agents/skills too; it is avoided, so that a
	// choice for one does not reach the other.
	usual := map[string]string{"codex": ".codex", "claude": ".claude", "agy": ".gemini/config", "vscode": ".copilot"}
	return filepath.Join(env.Home(), usual[client])
}

func movedHome(env security.Env, client string) string {
	if variable := HomeVariable(client); variable != "" {
		return env.Get(variable)
	}
	return ""
}
