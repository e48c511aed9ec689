package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"coagent8/security"
)

// TrimPath takes a workspace's folders, and relative ones, off PATH. A
// repository must not choose which CLI or Git runs, for us or for a CLI.
func TrimPath(env security.Env, root string) security.Env {
	// A workspace that holds the home folder holds the user's own installs too.
	guarded := root != "" && !within(root, env.Home())
	folders := slices.DeleteFunc(filepath.SplitList(env.Get("PATH")), func(folder string) bool {
		return !filepath.IsAbs(folder) || guarded && within(root, folder)
	})
	return env.With("PATH", strings.Join(folders, string(filepath.ListSeparator)))
}

func within(root, path string) bool {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	relative, err := filepath.Rel(root, path)
	return err == nil && filepath.IsLocal(relative)
}
