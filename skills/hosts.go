package skills

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"coagent8/internal/contract"
	"coagent8/internal/proc"
)

// Clients lists the hosts that skills can be installed for.
func Clients() []string { return []string{"codex", "claude", "agy", "vscode"} }

// folder returns where a client finds the user's skills, or "" with no home.
func (m *Manager) folder(client string) string {
	home := Home(m.env, client)
	if home == "" {
		return ""
	}
	folder := filepath.Join(home, "skills")
	if absolute, err := filepath.Abs(folder); err == nil {
		return absolute
	}
	return folder
}

// found looks for a client's program, its settings, or a skill of ours.
func (m *Manager) found(client string) bool {
	folder := m.folder(client)
	if folder == "" {
		return false
	}
	program, settings := client, filepath.Dir(folder)
	if client == "vscode" {
		program, settings = "code", filepath.Join(m.settingsRoot(), "Code", "User")
	}
	if _, err := os.Stat(settings); err == nil || proc.LookPath(program, m.env.Get("PATH")) != "" {
		return true
	}
	return slices.ContainsFunc(Known(), func(skill string) bool {
		return inspect(folder, skill).State != Missing || inspect(m.shelf(client), skill).State != Missing
	})
}

func (m *Manager) settingsRoot() string {
	switch home := m.env.Home(); runtime.GOOS {
	case "windows":
		return cmp.Or(m.env.Get("APPDATA"), filepath.Join(home, "AppData", "Roaming"))
	case "darwin":
		return filepath.Join(home, "Library", "Application Support")
	default:
		return cmp.Or(m.env.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	}
}

// shelf is where a client's disabled skills wait.
func (m *Manager) shelf(client string) string {
	return filepath.Join(m.paths.Data, "disabled-skills", client)
}

// clients checks the names, and with none gives the clients that are found.
func (m *Manager) clients(named []string) ([]string, error) {
	if err := CheckHomes(m.env); err != nil {
		return nil, err
	}
	if len(named) == 0 {
		return slices.DeleteFunc(Clients(), func(client string) bool { return !m.found(client) }), nil
	}
	clients, err := pick("client", named, Clients(), func(name string) string { return name })
	for _, client := range clients {
		if m.folder(client) == "" {
			return nil, contract.Errorf(contract.ConfigInvalid, "The home folder is not known, so the skills of %s cannot be found. Set HOME (USERPROFILE on Windows).", client)
		}
	}
	return clients, err
}

// sharers lists the clients whose folder is this client's, itself included, as
// happens through links. They have the same files, so they share their choices
// and the shelf of the first.
func (m *Manager) sharers(client string) []string {
	own := realPath(m.folder(client))
	return slices.DeleteFunc(Clients(), func(other string) bool { return realPath(m.folder(other)) != own })
}

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(realPath(parent), filepath.Base(path))
}
