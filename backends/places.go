package backends

import (
	"path/filepath"
	"runtime"

	"coagent8/security"
)

// usualFolders are where installers put programs that the PATH of a host
// started from the desktop lacks.
func usualFolders(env security.Env) []string {
	var folders []string
	under := func(base string, places ...string) {
		for _, place := range places {
			if filepath.IsAbs(base) {
				folders = append(folders, filepath.Join(base, filepath.FromSlash(place)))
			}
		}
	}
	under(env.Home(), ".local/bin", ".npm-global/bin", ".bun/bin")
	if runtime.GOOS == "windows" {
		under(env.Get("APPDATA"), "npm")
		under(env.Get("LOCALAPPDATA"), "pnpm", "Microsoft/WinGet/Links", "Volta/bin")
		under(env.Get("ProgramFiles"), "nodejs")
		under(env.Home(), "scoop/shims")
		return folders
	}
	under(env.Get("NVM_DIR"), "versions/node/*/bin")
	under(env.Home(), ".nvm/versions/node/*/bin", ".volta/bin", ".local/share/pnpm", "Library/pnpm",
		".local/share/fnm/node-versions/*/installation/bin", ".local/share/mise/installs/node/*/bin")
	// COAGENT8_SYSTEM_ROOT lets tests hide the machine's own installs.
	root := env.Own("SYSTEM_ROOT")
	if root == "" {
		root = "/"
	}
	under(root, "opt/homebrew/bin", "usr/local/bin", "home/linuxbrew/.linuxbrew/bin")
	return folders
}
