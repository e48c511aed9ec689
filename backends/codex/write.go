package codex

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"coagent8/backends/internal/wire"
)

const workerLimits = "Your commands have no network, not even loopback, and can write only in this folder and in $TMPDIR. " +
	"You cannot install packages, stage or commit, and a command that contains `rm -f` is refused: use plain `rm`."

// allowWriting opens the thread's directory and the worker's folders in a read-only profile.
// Codex's own ":workspace" would open the system's temporary folders too.
func (p threadParams) allowWriting(worker wire.Worker) {
	filesystem := p.Config.Permissions[profileName].Filesystem
	for _, folder := range append([]string{p.Cwd}, worker.Writable...) {
		filesystem[folder] = json.RawMessage(`"write"`)
	}
	filesystem[filepath.Join(p.Cwd, ".git")] = json.RawMessage(`"read"`)
}

// confirmWriting accepts a sandbox that opens dir, others and nothing else.
func (t threadReply) confirmWriting(dir string, others ...string) error {
	if err := t.confirmLimits(); err != nil {
		return err
	}
	switch {
	case t.Sandbox.Type != "workspaceWrite" || !sameFolder(t.Cwd, dir):
		return unconfirmed("its sandbox is not the one that confines writing to the checkout")
	case !t.Sandbox.ExcludeSlashTmp || !t.Sandbox.ExcludeTmpdir:
		return unconfirmed("its sandbox allows writing in the system's temporary folders")
	}
	for _, root := range t.Sandbox.WritableRoots {
		if !sameFolder(root, dir) && !slices.ContainsFunc(others, func(other string) bool { return sameFolder(root, other) }) {
			return unconfirmed("its sandbox allows writing in " + root)
		}
	}
	return nil
}

// sweep removes the empty folders that the sandbox mounts over, to protect names
// that a checkout lacks. They stay if Codex is killed, and Git checks out no
// empty folder of these names.
func sweep(dir string) {
	for _, name := range []string{".agents", ".aws", ".codex", ".git"} {
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeDir {
			_ = os.Remove(path) // This fails, as it should, for a folder that holds anything.
		}
	}
}

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
