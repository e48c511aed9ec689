package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"coagent8/fixtures/world"
)

func TestDailyLimitRefusesTurnsWhenNoFileCanGrow(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	configure(w, `{"governance":{"dailyLimitUsd":5}}`)
	host := w.MCP(world.MCPOptions{})
	succeeds(t, host.Call("consult", `{"proposal":"q"}`))
	// As on a full disk, files can still be made and opened.
	must(t, unix.Prlimit(host.Process().Pid, unix.RLIMIT_FSIZE, new(unix.Rlimit), nil))
	fails(t, host.Call("consult", `{"proposal":"q"}`), "PRICE_LIMIT", "Spending cannot be recorded")
	modelCalls(t, w, 1)
}
