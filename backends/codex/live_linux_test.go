//go:build live

package codex

import (
	"path/filepath"
	"testing"

	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

func TestLiveSandboxThatCannotStartIsRefused(t *testing.T) {
	t.Parallel()
	w := world.Live(t, "codex")
	// Codex prefers an installed bubblewrap whose help lists what it needs.
	writeFile(t, filepath.Join(w.Bin, "bwrap"), `#!/bin/sh
[ "$1" = --help ] && exec echo --argv0 --perms --as-pid-1 --ro-bind-fd
echo "bwrap: setting up uid map: Permission denied" >&2
exit 1`)
	wantRefusal(t, w, contract.SandboxUnavailable)
}
