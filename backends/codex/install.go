package codex

import (
	"os"
	"path/filepath"
	"runtime"

	"coagent8/security"
)

// platform is how Codex's packages name one system.
type platform struct {
	// npm ends the name of the package that holds the binary.
	npm string
	// target is the Rust target, and editor the editor extension's name for it.
	target, editor string
	binary         string
}

func platformOf(goos, goarch string) platform {
	node, rust := goarch, goarch
	switch goarch {
	case "amd64":
		node, rust = "x64", "x86_64"
	case "arm64":
		rust = "aarch64"
	}
	switch goos {
	case "windows":
		return platform{"win32-" + node, rust + "-pc-windows-msvc", "windows-" + rust, "codex.exe"}
	case "darwin":
		return platform{"darwin-" + node, rust + "-apple-darwin", "macos-" + rust, "codex"}
	}
	return platform{"linux-" + node, rust + "-unknown-linux-musl", "linux-" + rust, "codex"}
}

// nativeBinary finds what the npm launcher would start. The binary finds its
// helpers by its own path, and the launcher's variables only choose the wording
// of update notices, so nothing is lost by skipping it.
func nativeBinary(launcher string) string {
	if filepath.Base(launcher) != "codex.js" {
		return ""
	}
	here := platformOf(runtime.GOOS, runtime.GOARCH)
	root := filepath.Dir(filepath.Dir(launcher))
	// Node's order: a nested dependency, a hoisted one, then the package itself.
	for _, holder := range []string{
		filepath.Join(root, "node_modules", "@openai", "codex-"+here.npm),
		filepath.Join(filepath.Dir(root), "codex-"+here.npm),
		root,
	} {
		binary := filepath.Join(holder, "vendor", here.target, "bin", here.binary)
		if info, err := os.Stat(binary); err == nil && info.Mode().IsRegular() {
			return binary
		}
	}
	return ""
}

// installPlaces lists the copies that come with the editor extension and the
// desktop app.
func installPlaces(env security.Env) []string {
	here := platformOf(runtime.GOOS, runtime.GOARCH)
	var places []string
	if home := env.Home(); home != "" {
		for _, editor := range []string{".vscode", ".vscode-insiders", ".vscode-server", ".cursor", ".windsurf"} {
			places = append(places, filepath.Join(home, editor, "extensions", "openai.chatgpt-*", "bin", here.editor, here.binary))
		}
	}
	if runtime.GOOS == "darwin" {
		places = append(places, "/Applications/Codex.app/Contents/Resources/codex")
	}
	return places
}
