package claude

import (
	"slices"
	"strings"

	"coagent8/internal/contract"
)

// profile is what a turn may do.
type profile struct {
	tools []string
	mode  string
}

func readOnly() profile {
	return profile{tools: []string{"Read", "Grep", "Glob"}, mode: "dontAsk"}
}

// args states the profile. Print mode has no trust prompt, so the tool flags
// alone would leave a repository's hooks, servers, key helper and environment in
// force. --restricted drops every settings file and confines reads to the
// working directory.
func (p profile) args() []string {
	return []string{
		"--restricted", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands",
		"--tools", strings.Join(p.tools, ","), "--permission-mode", p.mode,
	}
}

// precheck examines the little that the CLI says before it has a prompt. Not
// every version names its mode this early.
func (p profile) precheck(hello initialization) error {
	if hello.PermissionMode != "" && hello.PermissionMode != p.mode {
		return unconfirmed("its permission mode is " + hello.PermissionMode)
	}
	return nil
}

// confirm examines the init event, which precedes the model's first reply. Fewer
// tools than asked are fine: the user may have denied one.
func (p profile) confirm(init *event) error {
	switch {
	case init.Tools == nil || init.MCPServers == nil || init.PermissionMode == "":
		return unconfirmed("it did not state its tools, servers and permission mode")
	case init.PermissionMode != p.mode:
		return unconfirmed("its permission mode is " + init.PermissionMode)
	case len(init.MCPServers) > 0:
		return unconfirmed("it loaded the MCP server " + init.MCPServers[0].Name)
	}
	for _, tool := range init.Tools {
		if !slices.Contains(p.tools, tool) {
			return unconfirmed("it offers the tool " + tool)
		}
	}
	return nil
}

func unconfirmed(reason string) error {
	return contract.Errorf(contract.SandboxUnavailable,
		"Claude Code did not confirm the read-only profile (%s), so the turn was refused. "+
			"Run `claude update`, and check whether managed settings override its flags.", reason)
}
