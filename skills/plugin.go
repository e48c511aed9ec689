package skills

import (
	"slices"

	"coagent8/internal/contract"
)

// hasPlugin reports whether the plugin gives Names to every client that shares a folder.
func (m *Manager) hasPlugin(sharers []string) bool {
	return !slices.ContainsFunc(sharers, func(client string) bool { return Plugin(m.env, client) == "" })
}

// own returns those of the offered skills that belong in the sharers' folder.
func (m *Manager) own(sharers, offered []string) []string {
	if m.hasPlugin(sharers) {
		return without(offered, Names())
	}
	return offered
}

// checkChoosable refuses a choice that the plugin would not follow.
func (m *Manager) checkChoosable(request Request) error {
	if request.Action == Sync || request.Action == Remove || slices.Equal(request.Skills, []string{Script}) {
		return nil
	}
	for _, client := range request.Clients {
		if m.hasPlugin(m.sharers(client)) {
			return contract.BadArgument("%s gets its skills from the plugin, which has them all. Name other clients with --clients, "+
				"or remove the plugin and run `coagent8 setup`.", client)
		}
	}
	return nil
}
