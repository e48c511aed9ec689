package claude

import (
	"io/fs"
	"os"
	"path/filepath"
)

// sweep removes what the sandbox leaves in a checkout. To protect a path that
// does not exist, it mounts over an empty file that nobody may write, which stays
// if the CLI is killed. Git checks out neither such a file nor an empty folder
// of these names.
func sweep(dir string) {
	// The worker may have made any of these a link to somewhere else.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer func() { _ = root.Close() }()
	for _, folder := range []string{".claude", "."} {
		entries, _ := fs.ReadDir(root.FS(), folder) // There need not be one.
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && isPlaceholder(folder, info) {
				// This fails, as it should, for a folder that holds anything.
				_ = root.Remove(filepath.Join(folder, entry.Name()))
			}
		}
	}
}

func isPlaceholder(folder string, info fs.FileInfo) bool {
	if info.IsDir() {
		return folder == ".claude" || info.Name() == ".claude"
	}
	return info.Mode().IsRegular() && info.Size() == 0 && info.Mode().Perm()&0o222 == 0
}
