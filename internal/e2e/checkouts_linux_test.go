package e2e

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"coagent8/fixtures/world"
)

// obeyModes has the programs that this test starts stopped by a file's mode, even as root.
func obeyModes(t *testing.T) {
	t.Helper()
	if os.Geteuid() == 0 {
		runtime.LockOSThread() // The thread ends with the test.
		for _, right := range []uintptr{unix.CAP_DAC_OVERRIDE, unix.CAP_DAC_READ_SEARCH} {
			must(t, unix.Prctl(unix.PR_CAPBSET_DROP, right, 0, 0, 0))
		}
	}
}

func TestAnUnreadableIgnoredFileIsNamed(t *testing.T) {
	t.Parallel()
	obeyModes(t)
	w := withIgnoredFiles(stagedWorld(t))
	// What a check locks must not stop the next call either.
	exits(t, w.Run("review", "staged", "--check", "test -f node_modules/m && chmod 000 gen.local node_modules/m node_modules"), 0)
	w.Write("node_modules/locked/a", "")
	t.Cleanup(func() { _ = os.Chmod(w.Repo+"/node_modules/locked", 0o700) })
	for _, name := range []string{"/node_modules/m", "/node_modules/locked"} {
		must(t, os.Chmod(w.Repo+name, 0))
	}
	output := exits(t, w.Run("review", "staged", "--check", "cat gen.local && test ! -e node_modules/m"), 0,
		"could not be copied: node_modules/locked (permission denied), node_modules/m (permission denied).")
	equal(t, "warnings of it", strings.Count(output, "could not be copied"), 1)
}

func TestADiskTooFullForACheckoutCostsNothing(t *testing.T) {
	t.Parallel()
	w := withIgnoredFiles(stagedWorld(t))
	w.Write("gen.local", lines(2<<20))
	allowChecks(w, "true")
	host := w.MCP(world.MCPOptions{})
	limitFileSize(t, host, 1<<20)
	const staged = `{"scope":"staged","checks":["true"]}`
	succeeds(t, host.Call("review", staged), "It is sound.", "Verdict: BLOCKED", "Check: NOT_RUN true", "Your files are untouched", "space")

	w.Write("node_modules/m", lines(2<<20))
	before := world.Digest(t, w.Repo)
	fails(t, host.Call("delegate", `{"task":"q"}`), "WORKSPACE_INVALID", "Your files are untouched", "space")
	modelCalls(t, w, 1)
	equal(t, "the user's files", world.Digest(t, w.Repo), before)
	limitFileSize(t, host, unix.RLIM_INFINITY)
	succeeds(t, host.Call("review", staged), "Verdict: READY")
}
