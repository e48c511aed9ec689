package claude

import (
	"context"
	"slices"
	"strings"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/security"
)

// profile is what a turn may do.
type profile struct {
	tools []string
	mode  string
	// readable must stay empty for a worker, which could edit there too.
	readable []string
	// sandbox is nil unless commands are allowed.
	sandbox *sandbox
	// noCommands says why a worker has none.
	noCommands string
	// asks says that the CLI is too old to be told that nobody answers. We refuse what it asks.
	asks bool
}

func readOnly() profile {
	return profile{tools: []string{"Read", "Grep", "Glob"}, mode: "dontAsk"}
}

const workerLimits = "You can edit files only in this folder, and not .git, .claude or .mcp.json. " +
	"If you have a shell, its commands have no network and can write only here and in $TMPDIR, so you cannot install packages, stage or commit; " +
	"ignore the empty dotfiles that `git status` shows there."

const editMode = "acceptEdits"

// profileFor gives a worker commands only where they can be confined.
func profileFor(ctx context.Context, env security.Env, turn backends.Turn) (profile, error) {
	p := readOnly()
	if !turn.Write {
		p.readable = turn.Readable
		return p, nil
	}
	p.tools, p.mode = append(p.tools, "Edit", "Write"), editMode
	p.asks = olderThan(turn.Probe.Version, promptsVersion)
	if p.noCommands = whyNoCommands(ctx, env, turn); p.noCommands != "" {
		return p, context.Cause(ctx)
	}
	var err error
	p.tools = append(p.tools, "Bash")
	p.sandbox, err = newSandbox(env, turn)
	return p, err
}

// args states the profile. Print mode has no trust prompt, so the tool flags
// alone would leave a repository's hooks, servers, key helper and environment in
// force. --restricted drops every settings file and confines reads to the
// working directory and the added ones.
func (p profile) args() []string {
	args := []string{
		"--restricted", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands",
		"--tools", strings.Join(p.tools, ","), "--permission-mode", p.mode,
	}
	for _, folder := range p.readable {
		args = append(args, "--add-dir="+folder)
	}
	if p.mode == editMode && !p.asks {
		args = append(args, "--permission-prompts", "none")
	}
	if p.sandbox != nil {
		args = append(args, "--allowedTools", "Bash")
	}
	return args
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
	case p.sandbox != nil && !init.Sandboxed:
		return unconfirmed("its sandbox is off")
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
		"Claude Code did not confirm the profile of this turn (%s), so the turn was refused. "+
			"Run `claude update`, and check whether managed settings override its flags.", reason)
}
