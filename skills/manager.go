package skills

import (
	"context"
	"slices"

	"coagent8/security"
	"coagent8/storage/config"
)

// The states of an Entry.
const (
	Installed = "installed"
	// Outdated is ours and unchanged, but from another version.
	Outdated = "outdated"
	// Missing is chosen but not there.
	Missing = "missing"
	// Disabled and Uninstalled are absent by the user's choice.
	Disabled    = "disabled"
	Uninstalled = "uninstalled"
	// FromPlugin is absent because the client's plugin has it.
	FromPlugin = "plugin"
	// Unwanted is ours and still there, against the user's choice or beside the plugin's.
	Unwanted = "unwanted"
	// Edited, Foreign and Unreadable are never touched.
	Edited     = "edited"
	Foreign    = "foreign"
	Unreadable = "unreadable"
)

// Options says whose skills a Manager looks after. BuiltIn is as for config.Load.
type Options struct {
	Env     security.Env
	Paths   config.Paths
	BuiltIn []string
}

// Manager reports and changes one user's skills. Where a method takes clients,
// none means those that are found.
type Manager struct {
	env     security.Env
	paths   config.Paths
	builtIn []string
}

// Open touches no file.
func Open(options Options) *Manager {
	return &Manager{env: options.Env, paths: options.Paths, builtIn: options.BuiltIn}
}

// Entry is one skill of one client. Path is its SKILL.md.
type Entry struct {
	Client string `json:"client"`
	Skill  string `json:"skill"`
	State  string `json:"state"`
	Path   string `json:"path"`
}

// NeedsRepair reports whether Sync would put the skill right.
func (e Entry) NeedsRepair() bool {
	return e.State == Missing || e.State == Outdated || e.State == Unwanted
}

// Status reports every skill of the clients. It writes nothing, except to
// recover an interrupted change.
func (m *Manager) Status(ctx context.Context, clients []string) ([]Entry, error) {
	clients, err := m.clients(clients)
	if err != nil {
		return nil, err
	}
	if err := m.recoverIfInterrupted(ctx); err != nil {
		return nil, err
	}
	settings, err := config.Load(m.paths.File, m.builtIn)
	if err != nil {
		return nil, err
	}
	entries := []Entry{}
	for _, client := range clients {
		sharers := m.sharers(client)
		own := m.own(sharers, offered(settings))
		for _, skill := range concerning(offered(settings), m.folder(client), m.shelf(sharers[0])) {
			shown, shelved := inspect(m.folder(client), skill), inspect(m.shelf(sharers[0]), skill)
			switch wish := wishOf(settings.SkillChoices(sharers), own, skill); {
			case shown.theirs():
			case shown.ours() && wish != Installed:
				shown.State = Unwanted
			case shelved.theirs():
				shown = shelved
			case slices.Contains(without(Names(), own), skill):
				shown.State = FromPlugin
			case wish == Disabled:
				shown = file{Path: shelved.Path, State: Disabled}
			case wish == Uninstalled:
				shown.State = Uninstalled
			}
			entries = append(entries, Entry{client, skill, shown.State, shown.Path})
		}
	}
	return entries, nil
}
