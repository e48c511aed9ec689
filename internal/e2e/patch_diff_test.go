//go:build !windows

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
)

func TestDiffStat(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	works(w, `printf 'limit = 10\nmore\n' > app.txt; printf '\0\1' > image.bin; rm README.md`)
	handle := delegates(t, w, "passed", "--reviewer", "none").Handle
	output := strings.Join(strings.Fields(exits(t, w.Run("diff", "--stat", handle), 0)), " ")
	contains(t, output, "D README.md +0 -1 M app.txt +2 -1 A image.bin binary 3 files changed, +2 -2")
	lacks(t, patchOf(t, w, handle), "\x1b")
}

func TestSessionDiffIsPagedAndRedacted(t *testing.T) {
	t.Parallel()
	key := modelserver.MadeUpKey("claude")
	w := appWorld(t)
	works(w, "(echo "+key+"; seq 100001 106000) > app.txt", setLimit("10"))
	handle := delegates(t, w, "passed", "--reviewer", "none").Handle
	contains(t, patchOf(t, w, handle), key)
	host := w.MCP(world.MCPOptions{})
	page := func(cursor string) world.ToolResult {
		return host.Call("session", args{"action": "diff", "session_handle": handle, "cursor": cursor}.String())
	}

	first := succeeds(t, page(""), "-limit = 1\n", "action=diff")
	var whole string
	for got := first; ; got = succeeds(t, page(nextCursor(got))) {
		body, _, _ := strings.Cut(got.Text, "\n\nChanged: ")
		if whole += body; nextCursor(got) == "" {
			break
		}
	}
	lacks(t, whole, key)
	_, numbers, _ := strings.Cut(whole, "+100001\n")
	equal(t, "bytes after the first number", len(numbers), 5999*len("+100002\n")-1)

	fails(t, page("nonsense"), "INPUT_LIMIT", "not a cursor of this patch")
	delegates(t, w, "passed", "--session", handle)
	lacks(t, fails(t, page(nextCursor(first)), "INPUT_LIMIT", "may have changed").Text, "+limit")
	succeeds(t, page(""), "+limit = 10")
}

func TestAPatchOutlastsItsWorktree(t *testing.T) {
	t.Parallel()
	w := appWorld(t)
	worktree := filepath.Join(filepath.Dir(w.Repo), "worktree")
	w.Git("worktree", "add", "--quiet", "-b", "side", worktree)
	w.Write(filepath.Join(worktree, "app.txt"), "limit = 5\n")
	works(w, setLimit("10"))
	handle := delegates(t, w, "passed", "--reviewer", "none", "-C", worktree).Handle
	w.Git("worktree", "remove", "--force", worktree)
	w.Git("gc", "--quiet", "--prune=now")

	contains(t, patchOf(t, w, handle), "-limit = 5\n+limit = 10\n")
	exits(t, w.Run("diff", "--stat", handle), 0, "1 file changed, +1 -1")
	succeeds(t, w.MCP(world.MCPOptions{}).Call("session", action("diff", handle)), "+limit = 10")
	exits(t, w.Run("apply", handle), 3, "Error [WORKSPACE_INVALID]", "| git apply")
}
