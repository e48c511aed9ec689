package codex

import (
	"strings"
	"testing"

	"coagent8/backends/internal/wire"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

func TestEveryPartOfTheWriteProfileMustBeConfirmed(t *testing.T) {
	t.Parallel()
	dir, temp, other := t.TempDir(), t.TempDir(), t.TempDir()
	good := `{"approvalPolicy":"never","cwd":` + world.JSON(dir) + `,"activePermissionProfile":{"id":"coagent8"},"sandbox":{"type":"workspaceWrite",` +
		`"networkAccess":false,"excludeSlashTmp":true,"excludeTmpdirEnvVar":true,"writableRoots":[` + world.JSON(temp) + `]}}`
	if err := parse[threadReply](t, good).confirmWriting(dir, wire.Temp(temp)); err != nil {
		t.Fatal(err)
	}
	for old, weaker := range map[string]string{
		"workspaceWrite": "dangerFullAccess", "false": "true", `Tmp":true`: `Tmp":false`, `Var":true`: `Var":false`,
		world.JSON(dir): world.JSON(other), world.JSON(temp): world.JSON(temp) + "," + world.JSON(other),
	} {
		wantCode(t, parse[threadReply](t, strings.Replace(good, old, weaker, 1)).confirmWriting(dir, wire.Temp(temp)), contract.SandboxUnavailable)
	}
}
