package call

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"coagent8/internal/project"
	"coagent8/workspace"
)

// Readable lists the folders outside dir that a consultant or reviewer may read: the
// user's own list, and the sources of the dependencies. near are folders of the workspace
// that the turn is about, as slash paths from its top.
func (s *Step) Readable(dir string, near ...string) []string {
	var folders []string
	for _, written := range s.Config.Readable {
		folder := filepath.Clean(s.Env.ExpandHome(written))
		if info, err := os.Stat(folder); err != nil || !info.IsDir() || !filepath.IsAbs(folder) {
			s.Warn(fmt.Sprintf(`%q in "readable" was ignored: it is not a folder. Correct it in %s.`, written, s.Paths.File))
			continue
		}
		folders = append(folders, folder)
	}
	root := s.Workspace.Root
	if own, ok := s.Workspace.Locate("."); ok {
		near = append([]string{filepath.ToSlash(own)}, near...)
	}
	return slices.DeleteFunc(append(folders, project.Sources(root, near, workspace.TrimPath(s.Env, root))...), func(folder string) bool {
		relative, err := filepath.Rel(dir, folder)
		return err == nil && filepath.IsLocal(relative)
	})
}
