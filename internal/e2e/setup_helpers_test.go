package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"coagent8/fixtures/world"
	"coagent8/internal/jsonc"
)

const everyHost = "--clients=codex,claude,agy,vscode"

var hostNames = []string{"codex", "claude", "agy", "vscode"}

// hostFile is where a host keeps its servers.
func hostFile(w *world.World, host string) string {
	settings := filepath.Join(w.Home, ".config")
	switch runtime.GOOS {
	case "darwin":
		settings = filepath.Join(w.Home, "Library", "Application Support")
	case "windows":
		settings = filepath.Join(w.Home, "AppData", "Roaming")
	}
	return map[string]string{
		"codex":  filepath.Join(w.Home, ".codex", "config.toml"),
		"claude": filepath.Join(w.Home, ".claude.json"),
		"agy":    filepath.Join(w.Home, ".gemini", "config", "mcp_config.json"),
		"vscode": filepath.Join(settings, "Code", "User", "mcp.json"),
	}[host]
}

func claudeSettings(w *world.World) string { return filepath.Join(w.Home, ".claude", "settings.json") }

func serversKey(host string) string {
	if host == "vscode" {
		return "servers"
	}
	return "mcpServers"
}

type hostEntry struct {
	Command        string
	Args           []string
	Env            map[string]string
	EnvVars        []string `toml:"env_vars"`
	ToolTimeoutSec float64  `toml:"tool_timeout_sec"`
	Timeout        int
	TimeoutSeconds int
	Tools          map[string]map[string]string
}

// entryOf reads our entry as its host would.
func entryOf(t *testing.T, w *world.World, host string) hostEntry {
	t.Helper()
	content := w.Read(hostFile(w, host))
	if host == "codex" {
		var file struct {
			Servers map[string]hostEntry `toml:"mcp_servers"`
		}
		must(t, toml.Unmarshal([]byte(strings.TrimPrefix(content, "\ufeff")), &file))
		return file.Servers["coagent8"]
	}
	document, err := jsonc.Parse([]byte(content))
	must(t, err)
	return decode[hostEntry](t, string(document.Get(serversKey(host), "coagent8")))
}

// hostsState is the home folder without our own data.
func hostsState(t *testing.T, w *world.World) map[string]string {
	t.Helper()
	state := world.Digest(t, w.Home)
	maps.DeleteFunc(state, func(path, _ string) bool { return strings.HasPrefix(path, ".coagent8") })
	return state
}

// binaryIn copies coagent8 to a folder, and returns the copy's path and a way to run it.
func binaryIn(t *testing.T, w *world.World, folder string) (string, func(args ...string) world.Output) {
	t.Helper()
	binary, err := os.ReadFile(world.Binary(t))
	must(t, err)
	path := filepath.Join(folder, filepath.Base(world.Binary(t)))
	must(t, os.MkdirAll(folder, 0o755))
	must(t, os.WriteFile(path, binary, 0o755))
	return path, func(args ...string) (output world.Output) {
		t.Helper()
		// A process forked by another test may still hold the new file open for writing.
		world.Eventually(t, "the copy starts", func() bool {
			var stdout, stderr strings.Builder
			command := w.Command(args...)
			command.Path, command.Args[0], command.Stdout, command.Stderr = path, path, &stdout, &stderr
			_ = command.Run() // The exit code tells.
			output = world.Output{Stdout: stdout.String(), Stderr: stderr.String(), Code: command.ProcessState.ExitCode()}
			return command.ProcessState != nil
		})
		return output
	}
}

func replaceIn(t *testing.T, w *world.World, file, old, replacement string) {
	t.Helper()
	contains(t, w.Read(file), old)
	w.Write(file, strings.Replace(w.Read(file), old, replacement, 1))
}

// roundTrip holds that setup twice equals setup once, and that cleanup undoes it.
func roundTrip(t *testing.T, w *world.World, flags ...string) {
	t.Helper()
	before := hostsState(t, w)
	exits(t, w.Run(append([]string{"setup", everyHost}, flags...)...), 0, "added")
	for _, host := range hostNames {
		equal(t, host+"'s command", entryOf(t, w, host).Command, world.Binary(t))
	}
	once := world.Digest(t, w.Home)
	exits(t, w.Run(append([]string{"setup", everyHost}, flags...)...), 0, "Nothing was changed.")
	equal(t, "home after a second setup", world.Digest(t, w.Home), once)
	exits(t, w.Run("cleanup", "--yes"), 0, "removed")
	equal(t, "home after cleanup", hostsState(t, w), before)
}
