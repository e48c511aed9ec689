package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDiffHasColourOnlyAtATerminal(t *testing.T) {
	t.Parallel()
	w, handle := passedPatch(t)
	exits(t, w.Terminal(w.Command("diff", handle)).Wait(), 0, "\x1b[1m--- a/app.txt\x1b[0m\n", "\x1b[31m-limit = 1\x1b[0m\n\x1b[32m+limit = 10\x1b[0m\n")
	for _, plain := range []string{"NO_COLOR=1", "TERM=dumb"} {
		diff := w.Command("diff", handle)
		name, value, _ := strings.Cut(plain, "=")
		diff.Env = w.Env.With(name, value)
		equal(t, "under "+plain, exits(t, w.Terminal(diff).Wait(), 0), patchOf(t, w, handle))
	}
}

func TestAnUnreadableUntrackedFileIsNamedAndSkipped(t *testing.T) {
	t.Parallel()
	obeyModes(t)
	w := changedWorld(t)
	w.Write("locked.txt", "private\n")
	must(t, os.Chmod(filepath.Join(w.Repo, "locked.txt"), 0))
	exits(t, w.Run("review"), 0, "It is sound.", "Warning: These cannot be read, and are left out: locked.txt.")

	works(w, setLimit("10"))
	got := delegates(t, w, "passed", "--apply", "--check", limitIsTen)
	contains(t, strings.Join(got.Warnings, "\n"), "left out: locked.txt")
	lacks(t, strings.Join(got.Warnings, "\n"), unseenByChecks)
	equal(t, "changed", got.Changed, []string{"M app.txt"})
	equal(t, "app.txt", w.Read("app.txt"), "limit = 10\n")
}

// A build cache is writable for a worker's checks, unless it lies in one of these.
func TestACacheOpensNeitherTheUsersFolderNorOurs(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, setLimit("10"))
	caches := map[string]string{"UV_CACHE_DIR": w.Data + "/cache", "PIP_CACHE_DIR": w.Home + "/link/cache.local", "COREPACK_HOME": w.Home + "/elsewhere"}
	must(t, os.Symlink(w.Repo, w.Home+"/link"))
	check := "true # uv pip corepack"
	for name, folder := range caches {
		w.Setenv(name, folder)
		w.Write(folder+"/kept", "")
		check = "touch " + folder + "/new; " + check
	}
	delegates(t, w, "passed", "--reviewer", "none", "--check", check)
	for name, folder := range caches {
		equal(t, "a check wrote to "+name, present(folder+"/new"), name == "COREPACK_HOME" || !canConfine())
	}
}
