package acp

import (
	"encoding/json"
	"path/filepath"

	"coagent8/backends"
	"coagent8/internal/contract"
)

func copilotProfile() profile {
	return profile{
		id: "copilot", title: "Copilot CLI", arguments: []string{"--acp"}, npm: "@github/copilot",
		variables: []string{"COPILOT_*"},
		files:     []string{".copilot/settings.json"},
		hostNames: []string{"copilot-cli"}, hostVariable: "COPILOT_AGENT_SESSION_ID",
		name: "Copilot", since: [3]int{1, 0, 102}, confine: confineCopilot,
		modelVariable: "COPILOT_MODEL", notices: true, runningUsage: true,
		// Over ACP it runs hooks in any folder, even with disableAllHooks.
		unstoppable: unstoppable{
			folders: []string{".github/hooks", ".github/extensions"},
			settings: []string{
				".github/copilot/settings.json", ".github/copilot/settings.local.json", ".claude/settings.json", ".claude/settings.local.json",
				".github/lsp.json",
			},
			keys: []string{"hooks", "lspServers"},
		},
		caveats: func(backends.Probe) []string { return []string{cutUnseen} },
	}
}

func confineCopilot(l *launch) error {
	// The first also trusts the folder, and so runs its hooks.
	l.Env = l.Env.Without("COPILOT_ALLOW_ALL", "COPILOT_ASSISTED_APPROVAL")
	// The names differ with the model.
	tools := "view,grep,rg,glob"
	if l.turn.Write {
		tools += ",create,edit,apply_patch"
	}
	l.flags("--available-tools="+tools, "--disable-builtin-mcps", "--disallow-temp-dir")
	for dir := range l.folders(false) {
		for _, file := range []string{".mcp.json", ".github/mcp.json"} {
			// In a trusted folder it starts these, and they can only be stopped by name.
			members, ok := membersOf(filepath.Join(dir, file))
			if !ok {
				return contract.Errorf(contract.SandboxUnavailable,
					"%s is not valid JSON, so Copilot CLI cannot be kept from starting its servers. Correct it.", filepath.Join(dir, file))
			}
			if servers, nested := members["mcpServers"]; nested {
				clear(members)
				_ = json.Unmarshal(servers, &members) // Anything else names no server.
			}
			if len(members) > 0 && !l.flagged() {
				return contract.Errorf(contract.SandboxUnavailable,
					"This version of Copilot CLI cannot be kept from starting the servers in %s, so the turn was not run. Update it, or ask another backend.",
					filepath.Join(dir, file))
			}
			for name := range members {
				l.flags("--disable-mcp-server=" + name)
			}
		}
	}
	return nil
}
