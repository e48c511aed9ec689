// Package claude drives Claude Code through its stream-json print mode.
package claude

import (
	"os"
	"path/filepath"
	"runtime"

	"coagent8/backends"
	"coagent8/security"
)

const (
	title       = "Claude Code"
	installHint = "Install it with `npm install -g @anthropic-ai/claude-code`."
	loginHint   = "Run `claude auth login` in a terminal."
)

type backend struct{}

// New returns the Claude Code backend.
func New() backends.Backend { return backend{} }

func (backend) Traits() backends.Traits {
	return backends.Traits{
		ID:               "claude",
		Title:            title,
		Enforced:         true,
		InstallHint:      installHint,
		LoginHint:        loginHint,
		HostVariable:     "CLAUDECODE",
		HostNames:        []string{"claude-code"},
		InstructionFiles: []string{"CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"},

		AddedInstructionFiles: []string{".claude/CLAUDE.md", "CLAUDE.local.md"},

		WorkerLimits:  workerLimits,
		Tidy:          sweep,
		Command:       "claude",
		PathVariable:  "CLAUDE_PATH",
		InstallPlaces: installPlaces,
		NativeBinary:  nativeBinary,
		Variables:     vendorVariables,
		ConfigFiles:   configFiles,
		LoginHelper:   loginHelper,
	}
}

func executableName() string {
	if runtime.GOOS == "windows" {
		return "claude.exe"
	}
	return "claude"
}

func installPlaces(env security.Env) []string {
	home := env.Home()
	if home == "" {
		return nil
	}
	places := []string{filepath.Join(home, ".claude", "local", executableName())}
	for _, editor := range []string{".vscode", ".vscode-server", ".vscode-insiders", ".cursor"} {
		places = append(places, filepath.Join(home, editor, "extensions", "anthropic.claude-code-*",
			"resources", "native-binary", executableName()))
	}
	return places
}

// nativeBinary looks behind the npm package's launcher. The package's install
// script replaces that launcher with the binary, but script-less installs leave
// the binary in a package of its own.
func nativeBinary(launcher string) string {
	root := filepath.Dir(launcher)
	if filepath.Base(root) == "bin" {
		root = filepath.Dir(root)
	}
	if filepath.Base(root) != "claude-code" {
		return ""
	}
	system, processor := runtime.GOOS, runtime.GOARCH
	if system == "windows" {
		system = "win32"
	}
	if processor == "amd64" {
		processor = "x64"
	}
	for _, scope := range []string{filepath.Join(root, "node_modules", "@anthropic-ai"), filepath.Dir(root)} {
		binary := filepath.Join(scope, "claude-code-"+system+"-"+processor, executableName())
		if info, err := os.Stat(binary); err == nil && info.Mode().IsRegular() {
			return binary
		}
	}
	return ""
}

// configFiles leaves out .claude.json, which running sessions keep rewriting:
// with it no probe would stay cached.
func configFiles(env security.Env) []string {
	files := []string{filepath.Join(managedDir(), "managed-settings.json")}
	if dir := configDir(env); dir != "" {
		files = append(files, filepath.Join(dir, "settings.json"), filepath.Join(dir, ".credentials.json"))
	}
	return files
}

func managedDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}
