package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"coagent8/fixtures/world"
)

// moveCLI takes a stand-in off PATH.
func moveCLI(t *testing.T, w *world.World, cli, folder string) string {
	t.Helper()
	moved := filepath.Join(folder, filepath.Base(w.Path(cli)))
	must(t, os.MkdirAll(folder, 0o755))
	must(t, os.Rename(w.Path(cli), moved))
	return moved
}

func TestCLIOutsidePATHIsFound(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	place := ".nvm/versions/node/v22.1.0/bin"
	if runtime.GOOS == "windows" {
		place = ".local/bin"
	}
	moveCLI(t, w, "codex", filepath.Join(w.Home, place))
	exits(t, w.Run("consult", "q"), 0, "CoAgent8: codex")
}

func TestWorkspaceIsNeverSearched(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	moveCLI(t, w, "codex", filepath.Join(w.Repo, "bin"))
	separator := string(os.PathListSeparator)
	w.Setenv("PATH", "bin"+separator+filepath.Join(w.Repo, "bin")+separator+w.Env.Get("PATH"))
	exits(t, w.Run("consult", "q"), 3, "CLI_NOT_FOUND")
	equal(t, "starts", w.Starts("codex"), 0)
}

func TestConfiguredPathIsNeverAFallback(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	missing := filepath.Join(w.Home, "missing")
	configure(w, `{"backends":{"codex":{"executable":`+world.JSON(missing)+`}}}`)
	exits(t, w.Run("consult", "--backend", "codex", "q"), 3, "CLI_NOT_FOUND", "backends.codex.executable", missing)
	w.Setenv("CODEX_PATH", w.Path("codex"))
	exits(t, w.Run("consult", "--backend", "codex", "q"), 0)
}

func TestCmdShimInAnAwkwardFolder(t *testing.T) {
	t.Parallel()
	w := world.New(t, "claude")
	prefix := filepath.Join(w.Home, "Tom & Jerry's npm")
	binary := moveCLI(t, w, "claude", filepath.Join(prefix, "node_modules", "claude-code", "bin"))
	must(t, os.Rename(binary, filepath.Join(filepath.Dir(binary), "claude.exe")))
	shim := filepath.Join(prefix, "claude.cmd")
	w.Write(shim, "@ECHO off\r\nSET dp0=%~dp0\r\n\"%dp0%\\node_modules\\claude-code\\bin\\claude.exe\"   %*\r\n")
	must(t, os.Chmod(shim, 0o755))
	if runtime.GOOS == "windows" {
		w.Setenv("PATH", prefix+";"+w.Env.Get("PATH"))
	} else {
		w.Setenv("CLAUDE_PATH", shim)
	}
	exits(t, w.Run("consult", "a & b"), 0, "CoAgent8: claude")
	contains(t, modelCalls(t, w, 1)[0].Prompt, "a & b")
}

func TestAutoDoesNotPassOverInSilence(t *testing.T) {
	t.Parallel()
	w := world.New(t, "claude")
	configure(w, `{"defaultBackend": "codex"}`)
	exits(t, w.Run("consult", "q"), 0, "CoAgent8: claude", "Warning: codex was passed over")
	w.Setenv("CODEX_PATH", filepath.Join(w.Home, "missing"))
	exits(t, w.Run("consult", "q"), 3, "Error [CLI_NOT_FOUND]", "CODEX_PATH")
}
