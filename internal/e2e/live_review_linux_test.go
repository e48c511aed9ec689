//go:build live

package e2e

import (
	"path/filepath"
	"testing"

	"coagent8/fixtures/world"
)

func TestLiveReviewWithoutASandboxIsNeverReady(t *testing.T) {
	t.Parallel()
	w := withChange(world.Live(t, "codex"))
	// Codex prefers an installed bubblewrap whose help lists what it needs.
	writeScript(t, w, filepath.Join(w.Bin, "bwrap"), `#!/bin/sh
[ "$1" = --help ] && exec echo --argv0 --perms --as-pid-1 --ro-bind-fd
echo "bwrap: setting up uid map: Permission denied" >&2
exit 1`)
	lacks(t, exits(t, w.Run("review", "--check", "true"), 3, "Error [SANDBOX_UNAVAILABLE"), "READY")
	modelCalls(t, w, 0)
}
