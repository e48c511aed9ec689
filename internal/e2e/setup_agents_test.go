package e2e

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"coagent8/fixtures/world"
	"coagent8/internal/jsonc"
)

const everyAgentHost = "--clients=opencode,qwen,copilot,gemini,cursor"

var agentHostFiles = map[string]string{
	"opencode": ".config/opencode/opencode.json", "qwen": ".qwen/settings.json", "copilot": ".copilot/mcp-config.json",
	"gemini": ".gemini/settings.json", "cursor": ".cursor/mcp.json",
}

func agentHostFile(w *world.World, host string) string {
	return filepath.Join(w.Home, agentHostFiles[host])
}

func agentServersKey(host string) string {
	if host == "opencode" {
		return "mcp"
	}
	return "mcpServers"
}

// writeAgentHosts puts each host's own key in the place of KEY.
func writeAgentHosts(w *world.World, content string) {
	for host := range agentHostFiles {
		w.Write(agentHostFile(w, host), strings.ReplaceAll(content, "KEY", agentServersKey(host)))
	}
}

// agentSetting returns a part of our entry as compact JSON, or "".
func agentSetting(t *testing.T, w *world.World, host string, path ...string) string {
	t.Helper()
	document, err := jsonc.Parse([]byte(w.Read(agentHostFile(w, host))))
	must(t, err)
	return string(document.Get(append([]string{agentServersKey(host), "coagent8"}, path...)...))
}

func TestAgentHostsGetEntriesInTheirOwnSpelling(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	before := hostsState(t, w)
	exits(t, w.Run("setup", everyAgentHost), 0, "opencode calls every tool without asking")
	binary := world.JSON(world.Binary(t))
	const waiting, limit = `"mcp","--max-wait","29m"]`, `"timeout":1800000`
	usual := `{"command":` + binary + `,"args":[` + waiting
	for host, wants := range map[string][]string{
		"opencode": {`{"type":"local","command":[` + binary + "," + waiting, `"environment":{"COAGENT8_SETUP"`, limit},
		"qwen":     {usual, limit, `"alwaysLoadTools":true`},
		"copilot":  {`{"type":"local",` + usual[1:], limit, `"tools":["*"]`},
		"gemini":   {usual, limit},
		"cursor":   {`{"command":` + binary + `,"args":["mcp"]`},
	} {
		contains(t, agentSetting(t, w, host), wants...)
	}
	equal(t, "working hosts", strings.Count(exits(t, w.Run("status"), 0, "All is in order"), " working "), 5)
	exits(t, w.Run("cleanup", everyAgentHost, "--yes"), 0, "removed")
	equal(t, "home", hostsState(t, w), before)
}

func TestAgentHostsKeepEveryByte(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		w, content := world.New(t), randomHostFiles(rand.New(rand.NewPCG(seed, 9))).json
		writeAgentHosts(w, content)
		exits(t, w.Run("setup", everyAgentHost), 0, "added")
		exits(t, w.Run("setup"), 0, "Nothing was changed.")
		// A later write keeps cleanup from restoring its backup, so it has to edit.
		later := strings.Repeat(" ", int(seed%2))
		for host := range agentHostFiles {
			w.Write(agentHostFile(w, host), w.Read(agentHostFile(w, host))+later)
		}
		exits(t, w.Run("cleanup", "--yes"), 0, "removed")
		for host := range agentHostFiles {
			equal(t, host+"'s file", w.Read(agentHostFile(w, host)), strings.ReplaceAll(content, "KEY", agentServersKey(host))+later)
		}
	}
}

func TestAgentHostsKeepWhatIsNotOurs(t *testing.T) {
	type refusal struct{ content, old, edit, state string }
	forCases(t, map[string]refusal{
		"broken":      {content: `{"key": "sk-secret", `, state: "file left alone"},
		"wrong type":  {content: `{"KEY": []}`, state: "file left alone"},
		"foreign":     {content: `{"KEY": {"coagent8": {"command": ["sk-secret"], "tools": ["*"]}}}`, state: "foreign"},
		"no object":   {content: `{"KEY": {"coagent8": null}}`, state: "foreign"},
		"an argument": {old: `"mcp"`, edit: `"mcp", "--max-wait=1"`, state: "edited"},
		"a key":       {old: `"command"`, edit: `"cwd": "/mine", "command"`, state: "edited"},
		"turned off":  {old: `"command"`, edit: `"enabled": false, "command"`, state: "edited"},
	}, func(t *testing.T, c refusal) {
		w := world.New(t)
		if writeAgentHosts(w, c.content); c.edit != "" {
			exits(t, w.Run("setup", everyAgentHost), 0)
			for host := range agentHostFiles {
				start, rest, _ := strings.Cut(w.Read(agentHostFile(w, host)), `"coagent8"`)
				w.Write(agentHostFile(w, host), start+`"coagent8"`+strings.Replace(rest, c.old, c.edit, 1))
			}
		}
		before := hostsState(t, w)
		for _, line := range [][]string{{"setup"}, {"repair"}, {"status"}, {"cleanup", "--yes"}} {
			output := exits(t, w.Run(line...), 1, agentHostFile(w, "opencode"), agentHostFile(w, "cursor"))
			equal(t, "hosts in this state", strings.Count(output, "  "+c.state+"  "), 5)
			lacks(t, output, "sk-secret", "did not reach")
			equal(t, "home", hostsState(t, w), before)
		}
	})
}

func TestFoldersOfOtherHostsAreNoSignOfAnAgent(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	exits(t, w.Run("setup", "--clients=agy,vscode"), 0)
	exits(t, w.Run("setup"), 0, "Nothing was changed.")
}

func TestOpencodeEntryStaysInTheFileThatHasIt(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	plain, commented := agentHostFile(w, "opencode"), agentHostFile(w, "opencode")+"c"
	w.Write(commented, "// mine\n{}\n")
	exits(t, w.Run("setup"), 0, "opencode.jsonc")
	w.Write(plain, "{}")
	exits(t, w.Run("setup"), 0, "Nothing was changed.")
	exits(t, w.Run("cleanup", "--yes"), 0)
	equal(t, "files", w.Read(commented)+w.Read(plain), "// mine\n{}\n{}")

	w.Write(commented, `{"mcp":{"coagent8":{"type":"remote"}}}`)
	exits(t, w.Run("setup"), 1, commented+" has a coagent8 entry that setup did not write")
	equal(t, "the other file", w.Read(plain), "{}")
}

func TestAgentHostsFollowTheirHomeVariables(t *testing.T) {
	type home struct{ variable, file string }
	forCases(t, map[string]home{
		"qwen": {"QWEN_HOME", "settings.json"}, "copilot": {"COPILOT_HOME", "mcp-config.json"},
		"gemini": {"GEMINI_CLI_HOME", ".gemini/settings.json"}, "opencode": {"XDG_CONFIG_HOME", "opencode/opencode.json"},
	}, func(t *testing.T, c home) {
		w, folder := world.New(t), t.TempDir()
		clients, plain := "--clients="+filepath.Base(t.Name()), w.Env
		w.Env = plain.With(c.variable, folder)
		exits(t, w.Run("setup", clients), 0)
		contains(t, w.Read(filepath.Join(folder, c.file)), "COAGENT8_SETUP")
		w.Env = plain
		equal(t, "hosts named", strings.Count(exits(t, w.Run("cleanup", "--yes"), 1, c.variable+" set to "+folder), "did not reach"), 1)
		if w.Env = plain.With(c.variable, "relative"); c.variable != "XDG_CONFIG_HOME" {
			exits(t, w.Run("setup", clients+",cursor"), 1, c.variable+` is "relative"`, "added")
		}
	})
}

func TestWithheldKeysAreNamedAndNeverWritten(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	plain := w.Env
	configure(w, `{"backends":{"claude":{"passEnv":["VAULT_TOKEN","UNSET_TOKEN"]}}}`)
	w.Env = plain.With("ANTHROPIC_API_KEY", "the-secret").With("VAULT_TOKEN", "the-secret").With("OTHER_TOKEN", "the-secret")
	exits(t, w.Run("setup", everyAgentHost), 0)
	for host, want := range map[string]string{"gemini": `"${ANTHROPIC_API_KEY}"`, "cursor": `"${env:ANTHROPIC_API_KEY}"`} {
		equal(t, host+"'s key", agentSetting(t, w, host, "env", "ANTHROPIC_API_KEY"), want)
	}
	contains(t, agentSetting(t, w, "gemini"), "${VAULT_TOKEN}", "${OPENAI_API_KEY}")
	for host := range agentHostFiles {
		lacks(t, w.Read(agentHostFile(w, host)), "the-secret", "OTHER_TOKEN", "UNSET_TOKEN")
	}
	w.Env = plain
	exits(t, w.Run("repair"), 0, "Nothing was changed.")
	w.Env = plain.With("UNSET_TOKEN", "the-secret")
	exits(t, w.Run("status"), 1, "outdated")
}

func TestRepairTakesOutKeysThatAHostFilledIn(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	file := agentHostFile(w, "gemini")
	exits(t, w.Run("setup", "--clients=gemini"), 0, "gemini mcp add")
	sound := w.Read(file)
	replaceIn(t, w, file, "${OPENAI_API_KEY}", "the-secret")
	// It may be the user's only copy.
	exits(t, w.Run("repair"), 1, "was edited")
	contains(t, w.Read(file), "the-secret")
	w.Setenv("OPENAI_API_KEY", "the-secret")
	lacks(t, exits(t, w.Run("status"), 1, "holds the values of OPENAI_API_KEY"), "the-secret")
	exits(t, w.Run("repair"), 0, "updated")
	equal(t, "the file", w.Read(file), sound)
}

func TestPathsThatAHostWouldExpandAreRefused(t *testing.T) {
	t.Parallel()
	cases := map[string][]string{"a$HOME": {"qwen", "copilot", "gemini"}, "${b}": {"qwen", "copilot", "gemini", "cursor"}, "c$ {d} é": nil}
	if runtime.GOOS != "windows" { // It allows no colon in a name.
		cases["{env:HOME}"] = []string{"opencode"}
	}
	for name, refusing := range cases {
		w := world.New(t)
		w.Setenv("COAGENT8_DIR", filepath.Join(w.Home, name))
		output := exits(t, w.Run("setup", everyAgentHost), min(len(refusing), 1))
		for host := range agentHostFiles {
			_, err := os.Stat(agentHostFile(w, host))
			equal(t, host+" has no file", err != nil, slices.Contains(refusing, host))
			equal(t, host+" is named", strings.Contains(output, host+" would read a variable"), slices.Contains(refusing, host))
		}
	}
}

func TestAgentHostsAreTrustedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	for _, step := range []struct{ line, want string }{
		{"setup", ""}, {"setup --allow-all-tools", "true"}, {"repair", "true"}, {"setup --allow-all-tools=false", ""},
	} {
		exits(t, w.Run(append(strings.Fields(step.line), "--clients=qwen,gemini,cursor")...), 0)
		for host, want := range map[string]string{"qwen": step.want, "gemini": step.want, "cursor": ""} {
			equal(t, host+"'s trust after "+step.line, agentSetting(t, w, host, "trust"), want)
		}
	}
}

func TestCodexForwardsAgentsKeysAndRoles(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	w.Env = w.Env.With("CLAUDE_CODE_USE_BEDROCK", "1").With("QWEN_MY_KEY", "the-secret").With("QWEN_CODE_SESSION_ID", "1")
	exits(t, w.Run("setup", "--clients=codex"), 0)
	names := " " + strings.Join(entryOf(t, w, "codex").EnvVars, " ") + " "
	contains(t, names, " COAGENT8_DEBUG ", " DASHSCOPE_API_KEY ", " QWEN_MY_KEY ", " OPENCODE_API_KEY ", " COPILOT_GITHUB_TOKEN ", " CURSOR_API_KEY ",
		" AWS_ROLE_ARN ", " AWS_WEB_IDENTITY_TOKEN_FILE ", " AWS_CONTAINER_CREDENTIALS_RELATIVE_URI ")
	lacks(t, names, "SESSION_ID")
}
