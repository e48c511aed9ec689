// Package acp drives any agent that speaks version 1 of the Agent Client
// Protocol, started by a command from the user's configuration.
//
// The protocol has no read-only guarantee: each agent decides when to ask. So
// the backend is not Enforced. The adapter picks the strictest mode on offer and
// refuses what the turn does not allow, and the caller compares the work tree.
package acp

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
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
	id, program    string
	arguments      []string
	vendor         vendor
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

func (b backend) Traits() backends.Traits {
	return backends.Traits{
		ID:           b.id,
		Title:        b.title(),
		OptIn:        true,
		InstallHint:  fmt.Sprintf("Install %s, or correct backends.%s.acp: it takes a name on PATH or an absolute path.", b.program, b.id),
		LoginHint:    b.loginHint(),
		HostNames:    b.vendor.hostNames,
		HostVariable: b.vendor.hostVariable,
		WorkerLimits: workerLimits,
		Command:      b.program,
		Arguments:    b.arguments,
		Variables:    func(security.Env) []string { return b.vendor.variables },
		ConfigFiles:  b.configFiles,
	}
}

func (b backend) title() string { return "ACP agent " + b.id }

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

// A vendor is what is known of an agent before it runs. The zero value, for any
// other agent, keeps no vendor's key.
type vendor struct {
	// key is the usual one among variables.
	key       string
	variables []string
	// files hold its settings and login, under the home folder.
	files        []string
	hostNames    []string
	hostVariable string
}

// vendorOf goes by the program's name, then by the id, which tells what a
// launcher such as npx starts. What the agent calls itself does not count: that
// would let any program ask for a key.
func vendorOf(id, program string) vendor {
	name, _, _ := strings.Cut(strings.ToLower(filepath.Base(program)), ".")
	for _, name := range []string{name, id} {
		switch name {
		case "gemini":
			return vendor{
				key: geminiKey, variables: []string{"GEMINI_*", "GOOGLE_*"},
				files:     []string{".gemini/settings.json", ".gemini/oauth_creds.json", ".gemini/.env"},
				hostNames: []string{"gemini-cli-mcp-client"}, hostVariable: "GEMINI_CLI",
			}
		case "qwen":
			return vendor{variables: []string{"QWEN_*", "DASHSCOPE_*"}}
		case "kimi":
			return vendor{variables: []string{"KIMI_*", "MOONSHOT_*"}}
		case "copilot":
			return vendor{variables: []string{"COPILOT_*"}}
		case "cursor", "cursor-agent":
			return vendor{variables: []string{"CURSOR_*"}}
		case "opencode":
			// It serves many vendors, and none of their keys is its own.
			return vendor{variables: []string{"OPENCODE_*"}}
		}
	}
	return vendor{}
}
