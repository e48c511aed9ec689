package codex

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

func TestEveryPartOfTheWriteProfileMustBeConfirmed(t *testing.T) {
	t.Parallel()
	dir, temp, other := t.TempDir(), t.TempDir(), t.TempDir()
	good := `{"approvalPolicy":"never","cwd":` + world.JSON(dir) + `,"activePermissionProfile":{"id":"coagent8"},"sandbox":{"type":"workspaceWrite",` +
		`"networkAccess":false,"excludeSlashTmp":true,"excludeTmpdirEnvVar":true,"writableRoots":[` + world.JSON(temp) + `]}}`
	if err := parse[threadReply](t, good).confirmWriting(dir, temp); err != nil {
		t.Fatal(err)
	}
	for old, weaker := range map[string]string{
		"workspaceWrite": "dangerFullAccess", "false": "true", `Tmp":true`: `Tmp":false`, `Var":true`: `Var":false`,
		world.JSON(dir): world.JSON(other), world.JSON(temp): world.JSON(temp) + "," + world.JSON(other),
	} {
		wantCode(t, parse[threadReply](t, strings.Replace(good, old, weaker, 1)).confirmWriting(dir, temp), contract.SandboxUnavailable)
	}
}

func TestTidyRemovesOnlyTheSandboxsEmptyFolders(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := errors.Join(
		os.Mkdir(filepath.Join(dir, ".agents"), 0o700),
		os.Mkdir(filepath.Join(dir, ".git"), 0o700),
		os.Mkdir(filepath.Join(dir, "own"), 0o700),
		os.MkdirAll(filepath.Join(dir, ".codex", "skills"), 0o700),
		os.WriteFile(filepath.Join(dir, ".aws"), nil, 0o600),
	); err != nil {
		t.Fatal(err)
	}
	New().Traits().Tidy(dir)
	if left, _ := fs.Glob(os.DirFS(dir), "*"); strings.Join(left, " ") != ".aws .codex own" {
		t.Errorf("left %q", left)
	}
}
