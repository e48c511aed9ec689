// Package acp drives any agent that speaks version 1 of the Agent Client
// Protocol: a known one, or one started by a command from the user's configuration.
//
// The protocol has no read-only guarantee: each agent decides when to ask. So
// the backend is not Enforced. The adapter gives a known agent its profile, picks
// the strictest mode on offer and refuses what the turn does not allow. The caller
// compares the work tree.
package acp

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"coagent8/backends"
	"coagent8/security"
)

const workerLimits = "You can read and edit files in this folder, and nothing else. " +
	"You cannot run commands, so you cannot build or test. " +
	"You cannot change a coding agent's configuration, such as .gemini/, .qwen/, .opencode/, opencode.json, .github/hooks/ or .env; " +
	"say what it needs instead."

// bannerPatience is how long a program that has printed plain text gets to start
// speaking the protocol. One that was started without its ACP flag never will.
const bannerPatience = 20 * time.Second

type backend struct {
	id, program string
	arguments   []string
	vendor      profile
	// known says that the user configured no command.
	known          bool
	bannerPatience time.Duration
}

// New returns the adapter for the agent that command starts: a program, then
// its arguments. It must not be empty.
func New(id string, command []string) backends.Backend {
	return backend{
		id: id, program: command[0], arguments: slices.Clone(command[1:]),
		vendor: vendorOf(id, command[0]), bannerPatience: bannerPatience,
	}
}

// Known returns the agents whose ids need no configuration.
func Known() []backends.Backend {
	var known []backends.Backend
	for _, p := range profiles() {
		if p.arguments != nil {
			known = append(known, backend{id: p.id, program: p.id, arguments: p.arguments, vendor: p, known: true, bannerPatience: bannerPatience})
		}
	}
	return known
}

func (b backend) Traits() backends.Traits {
	return backends.Traits{
		ID:           b.id,
		Title:        b.title(),
		OptIn:        true,
		Unlisted:     b.known,
		InstallHint:  b.installHint(),
		LoginHint:    b.loginHint(),
		HostNames:    b.vendor.hostNames,
		HostVariable: b.vendor.hostVariable,
		WorkerLimits: workerLimits,
		Command:      b.program,
		Arguments:    b.arguments,
		Variables:    func(security.Env) []string { return b.vendor.variables },
		ConfigFiles:  b.configFiles,

		InstructionFiles: b.vendor.instructions,
	}
}

func (b backend) title() string {
	if b.known {
		return b.vendor.title
	}
	return "ACP agent " + b.id
}

func (b backend) installHint() string {
	if b.known {
		return "Install it with `npm install -g " + b.vendor.npm + "`."
	}
	return fmt.Sprintf("Install %s, or correct backends.%s.acp: it takes a name on PATH or an absolute path.", b.program, b.id)
}

func (b backend) loginHint() string {
	if b.vendor.key != "" {
		return fmt.Sprintf("Run it in a terminal and sign in, or set %s.", b.vendor.key)
	}
	return fmt.Sprintf("Run it in a terminal and sign in. If it takes a key from a variable, name that in backends.%s.passEnv.", b.id)
}

func (b backend) configFiles(env security.Env) []string {
	if env.Home() == "" {
		return nil
	}
	var files []string
	for _, file := range b.vendor.files {
		files = append(files, filepath.Join(env.Home(), filepath.FromSlash(file)))
	}
	return files
}
