package project

import (
	"os"
	"path/filepath"
	"strings"

	"coagent8/storage"
)

const maxGitFileBytes = 1 << 20

// Home returns the one folder that stands for all worktrees of root's repository:
// the main worktree, or else the Git directory. A folder is its own home unless
// the repository links back to it, since anyone can write a .git file.
func Home(root string) string {
	gitDir := gitFileTarget(root)
	if gitDir == "" || filepath.Base(filepath.Dir(gitDir)) != "worktrees" || !sameFolder(linkedAt(gitDir), root) {
		return root
	}
	// Not by the file commondir: a forged Git directory could name any repository there.
	common := filepath.Dir(filepath.Dir(gitDir))
	if filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	// A submodule's Git directory names its main worktree.
	if setting := workTreeSetting().FindStringSubmatch(gitFile(common, "config")); setting != nil {
		if main := resolve(common, setting[1]); main != "" && sameFolder(gitFileTarget(main), common) {
			return main
		}
	}
	return common
}

var workTreeSetting = pattern(`(?m)^\s*worktree = "?(.*?)"?\s*$`)

// Worktrees returns root, its Home, and every linked worktree with the same Home.
// It may name one twice.
func Worktrees(root string) []string {
	home := Home(root)
	all := []string{root, home}
	for _, common := range []string{filepath.Join(home, ".git"), gitFileTarget(home), home} {
		if common == "" {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(common, "worktrees")) // Most repositories have none.
		for _, entry := range entries {
			if linked := linkedAt(filepath.Join(common, "worktrees", entry.Name())); linked != "" && Home(linked) == home {
				all = append(all, linked)
			}
		}
	}
	return all
}

// gitFileTarget returns the Git directory that a folder's .git file names, or "".
func gitFileTarget(folder string) string {
	target, found := strings.CutPrefix(gitFile(folder, ".git"), "gitdir: ")
	if !found {
		return ""
	}
	return resolve(folder, target)
}

// linkedAt returns the worktree that a Git directory links back to, or "".
func linkedAt(gitDir string) string {
	link := gitFile(gitDir, "gitdir")
	if link == "" {
		return ""
	}
	return resolve(gitDir, filepath.Dir(link))
}

func gitFile(folder, name string) string {
	content, _ := storage.Read(filepath.Join(folder, name), maxGitFileBytes) // What cannot be read links nothing.
	return strings.TrimRight(string(content), "\r\n")
}

// resolve follows links, and gives "" for a path that leads nowhere.
func resolve(from, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(from, path)
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

func sameFolder(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
