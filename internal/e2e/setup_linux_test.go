package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"coagent8/fixtures/world"
)

func TestSetupKeepsLinksAndModes(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	for _, host := range hostNames {
		target := filepath.Join(w.Home, "dotfiles", host)
		w.Write(target, "\n")
		must(t, os.Chmod(target, 0o600))
		must(t, os.MkdirAll(filepath.Dir(hostFile(w, host)), 0o755))
		must(t, os.Symlink(target, hostFile(w, host)))
	}
	must(t, os.Remove(filepath.Join(w.Home, "dotfiles", "agy")))
	roundTrip(t, w)

	must(t, os.Chmod(hostFile(w, "codex"), 0o400))
	exits(t, w.Run("setup", "--clients=codex"), 1, "read-only")
	equal(t, "the read-only file", w.Read(hostFile(w, "codex")), "\n")
}

func TestSetupFromAnAwkwardPath(t *testing.T) {
	t.Parallel()
	w := world.New(t)
	before := hostsState(t, w)
	path, run := binaryIn(t, w, filepath.Join(t.TempDir(), `my "own" it's\bin`))
	exits(t, run("setup", everyHost), 0)
	exits(t, run("setup", everyHost), 0, "Nothing was changed")
	for _, host := range hostNames {
		equal(t, host+"'s command", entryOf(t, w, host).Command, path)
	}
	exits(t, run("cleanup", "--yes"), 0)
	equal(t, "home", hostsState(t, w), before)
}

func TestStatusStartsTheEntry(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	path, run := binaryIn(t, w, t.TempDir())
	exits(t, run("setup"), 0)
	must(t, os.Remove(path))
	must(t, os.Symlink("/bin/false", path))
	exits(t, w.Run("status"), 1, "does not start", "gave no MCP reply")
}

func TestCleanupKeepsAWriteMadeWhileItAsks(t *testing.T) {
	t.Parallel()
	w := world.New(t, "claude")
	exits(t, w.Run("setup"), 0)
	before := hostsState(t, w)
	term := w.Terminal(w.Command("cleanup"))
	term.Await("[N]o: ")
	term.Type("\n")
	exits(t, term.Wait(), 1)
	equal(t, "home after a no", hostsState(t, w), before)

	term = w.Terminal(w.Command("cleanup"))
	term.Await("[N]o: ")
	replaceIn(t, w, hostFile(w, "claude"), "{", "{\n  \"numStartups\": 7,")
	term.Type("y\n")
	exits(t, term.Wait(), 0, "removed")
	equal(t, "the file", w.Read(hostFile(w, "claude")), "{\n  \"numStartups\": 7\n}\n")
}
