package setup

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/internal/proc"
	"coagent8/security"
	"coagent8/skills"
	"coagent8/storage"
)

const (
	serverName = "coagent8"
	// margin is how much longer than --max-wait a host waits for a tool.
	margin = time.Minute
)

// host is an agent that can call us. Everything in which hosts differ is here.
type host struct {
	id string
	// file holds the host's servers, in format.
	file   string
	format format
	// movedBy is the variable, if any, that names one of the folders around file.
	movedBy string
	// traces are files and folders that show the host to be installed, as does command on PATH.
	traces  []string
	command string
	// base is the host's entry, less what depends on this machine.
	base entry
	// filtersEnv says that a server gets only the variables which its entry names.
	filtersEnv bool
	// unprompted are the tools that the entry itself always approves. Nil means
	// that the entry cannot approve any.
	unprompted []string
	rules      permissions
	// trusts says that the entry can approve all tools at once, and no single one.
	trusts bool
	// note is what to tell someone who sets the host up.
	note string
	// expands matches what the host takes for a variable in a value.
	expands    string
	references references
}

// Clients returns the names of the hosts.
func Clients() []string {
	return []string{"codex", "claude", "agy", "vscode", "opencode", "qwen", "copilot", "gemini", "cursor"}
}

// powerfulTools run commands or write files, so a host asks before each call.
func powerfulTools() []string { return []string{"review", "delegate", "script"} }

func hostsIn(env security.Env) []host {
	return []host{
		codexHost(env), claudeHost(env), agyHost(env), vscodeHost(env),
		opencodeHost(env), qwenHost(env), copilotHost(env), geminiHost(env), cursorHost(env),
	}
}

func serving(patience time.Duration) []string {
	return []string{"mcp", "--max-wait", strings.TrimSuffix(strings.TrimSuffix(patience.String(), "0s"), "0m")}
}

// codexHost does not mark the server as required: if the binary went missing,
// Codex would start no thread at all.
func codexHost(env security.Env) host {
	const patience = 29 * time.Minute
	home := skills.Home(env, "codex")
	return host{
		id: "codex", file: filepath.Join(home, "config.toml"), format: tomlFormat{}, traces: []string{home},
		movedBy: skills.HomeVariable("codex"),
		base: entry{
			Args: serving(patience), ToolTimeoutSec: (patience + margin).Seconds(),
			OmitToolsFrom: []string{"deferred", "code_mode"},
		},
		filtersEnv: true,
		// `codex exec` fails a tool that would prompt, and only session collects a running result.
		unprompted: []string{"session"},
	}
}

func claudeHost(env security.Env) host {
	// No call lasts longer. The entry's limit outranks a low MCP_TOOL_TIMEOUT.
	const patience = 4 * time.Hour
	folder, movedBy := skills.Home(env, "claude"), skills.HomeVariable("claude")
	file := filepath.Join(cmp.Or(env.Get(movedBy), env.Home()), ".claude.json")
	return host{
		id: "claude", file: file, format: jsonFormat{"mcpServers"}, traces: []string{folder, file}, movedBy: movedBy,
		base:  entry{Type: "stdio", Args: serving(patience), TimeoutMS: (patience + margin).Milliseconds(), AlwaysLoad: true},
		rules: claudeRules(filepath.Join(folder, "settings.json"), serverName, pluginServer),
	}
}

// claudeRules are for one of the server's two names. Print mode denies even a read-only tool that has no rule.
func claudeRules(file, server, otherName string) permissions {
	rules := func(server string, tools ...string) []string {
		for n, tool := range tools {
			tools[n] = "mcp__" + server + "__" + tool
		}
		return tools
	}
	return permissions{
		file:  file,
		usual: rules(server, "consult", "session", "cancel", "doctor", "issue"), powerful: rules(server, powerfulTools()...),
		alike: append(rules(server, "*"), "mcp__"+server), dormant: rules(otherName, powerfulTools()...),
	}
}

func agyHost(env security.Env) host {
	const patience = 29 * time.Minute
	shared, own := skills.Home(env, "agy"), filepath.Join(env.Home(), ".gemini", "antigravity-cli")
	return host{
		id: "agy", file: filepath.Join(shared, "mcp_config.json"), format: jsonFormat{"mcpServers"}, traces: []string{shared, own},
		base: entry{Args: serving(patience), TimeoutSeconds: (patience + margin).Seconds()},
		// No rule for a single tool is known to work, so none is added unasked.
		rules: permissions{
			file: filepath.Join(own, "settings.json"), powerful: []string{"mcp(" + serverName + "/*)"},
			alike: []string{"mcp(*)", "mcp(" + serverName + "/review)", "mcp(" + serverName + "/delegate)", "mcp(" + serverName + "/script)"},
		},
	}
}

// vscodeHost is the default profile. It has no setting for a tool's time limit,
// so the server keeps its own cautious one.
func vscodeHost(env security.Env) host {
	movedBy, usual := "XDG_CONFIG_HOME", ".config"
	switch runtime.GOOS {
	case "darwin":
		movedBy, usual = "", "Library/Application Support"
	case "windows":
		movedBy, usual = "APPDATA", "AppData/Roaming"
	}
	settings := filepath.Join(env.Home(), usual)
	if movedBy != "" && filepath.IsAbs(env.Get(movedBy)) {
		settings = env.Get(movedBy)
	}
	user := filepath.Join(settings, "Code", "User")
	return host{
		id: "vscode", file: filepath.Join(user, "mcp.json"), format: jsonFormat{"servers"}, traces: []string{user}, command: "code",
		base: entry{Type: "stdio", Args: []string{"mcp"}}, movedBy: movedBy,
	}
}

// selectHosts returns the named hosts, or all for no names.
func selectHosts(env security.Env, names []string) ([]host, error) {
	var wanted []string
	for _, name := range names {
		id := strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(Clients(), id) {
			return nil, contract.BadArgument("%q is not a client. Choose from %s.", name, strings.Join(Clients(), ", "))
		}
		wanted = append(wanted, id)
	}
	return slices.DeleteFunc(hostsIn(env), func(h host) bool { return len(wanted) > 0 && !slices.Contains(wanted, h.id) }), nil
}

// found reports whether a host is on this machine. It starts nothing.
func (r *run) found(h host) bool {
	if slices.ContainsFunc(h.traces, storage.Exists) || h.command != "" && proc.LookPath(h.command, r.Env.Get("PATH")) != "" {
		return true
	}
	return slices.ContainsFunc(r.Backends, func(traits backends.Traits) bool {
		if traits.ID != h.id {
			return false
		}
		_, err := backends.Find(backends.FindOptions{Traits: traits, Env: r.Env, Configured: r.config.Backends[h.id].Executable})
		return err == nil
	})
}
