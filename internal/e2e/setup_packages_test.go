//go:build !windows

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"coagent8/fixtures/world"
)

// withCodexPlugin has the files that `codex plugin add` leaves.
func withCodexPlugin(t *testing.T) *world.World {
	t.Helper()
	w := world.New(t, "codex")
	w.Write(hostFile(w, "codex"), "[plugins.\"coagent8@coagent8\"]\nenabled = true\n")
	must(t, os.MkdirAll(filepath.Join(w.Home, ".codex/plugins/cache/coagent8/coagent8"), 0o700))
	return w
}

func TestRepairSaysWhatThePluginCannotCarry(t *testing.T) {
	t.Parallel()
	w := withCodexPlugin(t)
	must(t, os.Symlink(world.Binary(t), w.Path("coagent8")))
	exits(t, w.Run("setup"), 0, "6 plugin")
	exits(t, w.Run("status"), 0, "All is in order")
	exits(t, w.Run("repair", "--allow-all-tools"), 1, "`coagent8 setup --clients=codex --allow-all-tools`")

	w.Write(filepath.Join(w.Data, "config.json"), `{"backends":{"claude":{"passEnv":["TEAM_TOKEN"]}}}`)
	for _, command := range []string{"status", "repair"} {
		exits(t, w.Run(command), 1, "cannot carry your variables", "`coagent8 setup --clients=codex`")
	}
	exits(t, w.Run("setup", "--clients=codex"), 0, "added")
	contains(t, w.Read(hostFile(w, "codex")), "TEAM_TOKEN")
	exits(t, w.Run("status"), 0, "All is in order")
}

func TestACommandThatIsOnlyLentDoesNotServeThePlugin(t *testing.T) {
	forCases(t, map[string]string{"npx": "_npx/0a1b/node_modules/.bin", "yarn dlx": "xfs-0a1b2c3d"}, func(t *testing.T, folder string) {
		w := withCodexPlugin(t)
		lent, run := binaryIn(t, w, filepath.Join(t.TempDir(), folder))
		w.Setenv("PATH", filepath.Dir(lent)+":"+w.Env.Get("PATH"))
		exits(t, run("setup"), 0, "added", "no lasting coagent8 program is on PATH")
	})
}

func TestSetupNamesTheCopyWhereThereIsNoCommand(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	lent, run := binaryIn(t, w, filepath.Join(t.TempDir(), "_npx/0a1b/node_modules/.bin"))
	w.Setenv("PATH", w.Env.Get("PATH")+":"+filepath.Dir(lent))
	exits(t, run("setup"), 0, "not on your PATH", "run "+filepath.Join(w.Data, "bin", "coagent8"))
	must(t, os.Symlink(world.Binary(t), w.Path("coagent8")))
	lacks(t, exits(t, run("setup"), 0), "not on your PATH")
}

// Windows refuses to replace a program that is running. Here a folder is in the way instead.
func TestACopyThatCannotBeReplacedSaysToCloseTheAgents(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	_, run := binaryIn(t, w, filepath.Join(t.TempDir(), "node_modules", "coagent8-linux-x64"))
	w.Write(filepath.Join(w.Data, "bin", "coagent8", "in the way"), "")
	exits(t, run("setup"), 3, "Close your agents")
}
