package setup

import (
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"coagent8/security"
	"coagent8/storage"
)

// agentPatience is the --max-wait of a host whose entry can set its time limit.
const agentPatience = 29 * time.Minute

// dollars matches $NAME and the start of ${NAME}.
const dollars = `\$[\w{]`

func patientEntry(kind string) entry {
	return entry{Type: kind, Args: serving(agentPatience), TimeoutMS: (agentPatience + margin).Milliseconds()}
}

// placed gives h its file, in the folder that h.movedBy names or else in usual.
// A variable that is of no use stops this host alone.
func (h host) placed(env security.Env, usual string, file ...string) host {
	folder := filepath.Join(env.Home(), usual)
	if moved := env.Get(h.movedBy); filepath.IsAbs(moved) {
		folder = moved
	} else if moved != "" {
		h.format = unreachable{fmt.Errorf("%s is %q, and must be unset or the folder's full path, with no ~", h.movedBy, moved)}
	}
	h.file = filepath.Join(folder, filepath.Join(file...))
	return h
}

func opencodeHost(env security.Env) host {
	h := host{
		id: "opencode", format: opencodeFormat{jsonFormat{"mcp"}}, movedBy: "XDG_CONFIG_HOME", command: "opencode",
		base: patientEntry("local"), expands: `\{(env|file):`,
		note: "opencode calls every tool without asking, review and delegate included, unless its own permission settings say otherwise.",
	}
	if !filepath.IsAbs(env.Get(h.movedBy)) {
		env = env.Without(h.movedBy) // As the XDG rules say.
	}
	h = h.placed(env, ".config", "opencode", "opencode.json")
	h.traces = []string{filepath.Dir(h.file)}
	// It merges these, and the first outranks the rest.
	files := []string{h.file + "c", h.file, filepath.Join(filepath.Dir(h.file), "config.json")}
	if !storage.Exists(h.file) && storage.Exists(files[0]) {
		h.file = files[0]
	}
	for _, file := range files {
		found, _ := readContent(file) // If it is the one to change, the fault is met again.
		if raw, err := h.format.get(found.data); raw != nil || err != nil {
			h.file = file
			break
		}
	}
	return h
}

func qwenHost(env security.Env) host {
	const movedBy = "QWEN_HOME"
	h := host{
		id: "qwen", format: jsonFormat{"mcpServers"}, movedBy: movedBy, command: "qwen",
		base: patientEntry(""), expands: dollars, trusts: true,
	}.placed(env.With(movedBy, env.ExpandHome(env.Get(movedBy))), ".qwen", "settings.json")
	h.base.AlwaysLoadTools, h.traces = true, []string{filepath.Dir(h.file)}
	return h
}

// copilotHost has no references: the keys that it withholds are not filled in either.
func copilotHost(env security.Env) host {
	h := host{
		id: "copilot", format: copilotFormat{jsonFormat{"mcpServers"}}, movedBy: "COPILOT_HOME", command: "copilot",
		base: patientEntry("local"), expands: dollars,
	}.placed(env, ".copilot", "mcp-config.json")
	// The folder is no trace: VS Code's skills are in it too.
	h.traces = []string{h.file, filepath.Join(filepath.Dir(h.file), "config.json")}
	return h
}

// secretNames are those that Gemini CLI withholds, and the proxies, which it
// withholds if they have a password.
const secretNames = `(?i)TOKEN|SECRET|PASSW|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT|^(HTTPS?|ALL)_PROXY$|` +
	`^(AWS_DEFAULT_REGION|AZURE_(CLIENT|TENANT)_ID|GOOGLE_CLOUD_PROJECT)$`

func geminiHost(env security.Env) host {
	h := host{
		id: "gemini", format: jsonFormat{"mcpServers"}, movedBy: "GEMINI_CLI_HOME", command: "gemini",
		base: patientEntry(""), expands: dollars, trusts: true,
		note: "`gemini mcp add` and `remove`, for the user's scope, write the keys that the entry names into settings.json. `coagent8 repair` takes them out.",
		references: references{
			spelling: "${%s}", withheld: secretNames,
			always: []string{
				"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY",
				"COAGENT8_NESTED_TURN", // In GitHub Actions it withholds every name that it does not know.
			},
		},
	}.placed(env, "", ".gemini", "settings.json")
	if runtime.GOOS == "windows" {
		h.expands += `|%\w+%`
	}
	h.traces = []string{h.file} // The folder is agy's too.
	return h
}

// cursorHost has no setting for a tool's time limit, so the server keeps its own
// cautious one. What it makes of a name that is not set is not known.
func cursorHost(env security.Env) host {
	folder := filepath.Join(env.Home(), ".cursor")
	return host{
		id: "cursor", file: filepath.Join(folder, "mcp.json"), format: jsonFormat{"mcpServers"}, traces: []string{folder}, command: "cursor-agent",
		base: entry{Args: []string{"mcp"}}, expands: `\$\{`,
		references: references{spelling: "${env:%s}", withheld: secretNames},
	}
}

// checkLiteral refuses a path of ours that the host would change. None of them has an escape.
func (h host) checkLiteral(e entry) error {
	if h.expands == "" {
		return nil
	}
	expands, values := regexp.MustCompile(h.expands), []string{e.Command}
	for name, value := range e.Env {
		if !h.references.is(name, value) {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	for _, value := range values {
		if at := expands.FindStringIndex(value); at != nil {
			return fmt.Errorf("%s would read a variable at %q in %s, so that needs another path", h.id, value[at[0]:at[1]], value)
		}
	}
	return nil
}
