package claude

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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

// gitEntries lists what a checkout's .git holds, each folder before its content.
func gitEntries(dir string) (paths []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".git", func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// sweepGit removes the empty files and folders that the CLI has added to .git in
// order to mount over them. The worker itself cannot write there.
func sweepGit(dir string, before []string) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer func() { _ = root.Close() }()
	before = slices.Sorted(slices.Values(before))
	for _, path := range slices.Backward(gitEntries(dir)) {
		if _, known := slices.BinarySearch(before, path); known {
			continue
		}
		if info, err := root.Lstat(path); err == nil && (info.IsDir() || info.Size() == 0) {
			_ = root.Remove(path) // As in sweep.
		}
	}
}

func isPlaceholder(folder string, info fs.FileInfo) bool {
	if info.IsDir() {
		return folder == ".claude" || info.Name() == ".claude"
	}
	return info.Mode().IsRegular() && info.Size() == 0 && info.Mode().Perm()&0o222 == 0
}
