package workspace

import (
	"context"
	"crypto/sha256"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/security"
)

const maxWatchedFiles = 500_000

// Watch remembers a folder's files, to tell what an agent that confirms no
// sandbox has changed. It sees sizes, modes and times, not contents.
type Watch struct {
	root   string
	git    git
	staged [sha256.Size]byte
	// skipped are the folders that Git ignored at the start. They are fixed then,
	// so a new ignore rule hides nothing.
	skipped map[string]bool
	files   map[string]fileState
	// Partial says that the folder has too many files to watch them all.
	Partial bool
}

type fileState struct {
	size, modified int64
	mode           fs.FileMode
}

// StartWatch records the present state of root.
func StartWatch(ctx context.Context, root string, env security.Env) (*Watch, error) {
	watch := &Watch{root: root, git: findGit(env, root)}
	watch.skipped, watch.staged = watch.ignoredFolders(ctx), watch.stagedDigest(ctx)
	watch.files, watch.Partial = watch.scan(ctx)
	return watch, context.Cause(ctx)
}

// Changes lists what differs now, as "A path", "M path" and "D path".
func (w *Watch) Changes(ctx context.Context) ([]string, error) {
	now, partial := w.scan(ctx)
	var changes []string
	if w.stagedDigest(ctx) != w.staged {
		changes = append(changes, "M .git/index")
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	for path, state := range now {
		if before, ok := w.files[path]; !ok && !w.Partial {
			changes = append(changes, "A "+path)
		} else if ok && before != state {
			changes = append(changes, "M "+path)
		}
	}
	for path := range w.files {
		if _, ok := now[path]; !ok && !partial {
			changes = append(changes, "D "+path)
		}
	}
	slices.SortFunc(changes, func(a, b string) int { return strings.Compare(a[2:], b[2:]) })
	return changes, nil
}

func (w *Watch) scan(ctx context.Context) (files map[string]fileState, partial bool) {
	files = make(map[string]fileState, len(w.files))
	// The callback returns no error: what cannot be read counts as absent.
	_ = filepath.WalkDir(w.root, func(path string, entry fs.DirEntry, err error) error {
		if partial = len(files) >= maxWatchedFiles; partial || ctx.Err() != nil {
			return fs.SkipAll
		}
		name := filepath.ToSlash(strings.TrimPrefix(path[len(w.root):], string(filepath.Separator)))
		switch {
		case err != nil || w.skipped[name] || isGitBookkeeping(name):
			if entry != nil && entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			if info, err := entry.Info(); err == nil {
				files[name] = fileState{info.Size(), info.ModTime().UnixNano(), info.Mode()}
			}
		}
		return nil
	})
	return files, partial
}

// isGitBookkeeping is true of what editors change in .git all the time. Hooks,
// configuration and branches are watched.
func isGitBookkeeping(name string) bool {
	inside, ok := strings.CutPrefix(name, ".git/")
	first, _, _ := strings.Cut(inside, "/")
	return ok && (inside == "refs/remotes" || !slices.Contains([]string{"HEAD", "config", "hooks", "info", "refs", "packed-refs"}, first))
}

// ignoredFolders are those that an ignore rule itself matches, not those that
// merely hold ignored files. Without Git or a repository there are none.
func (w *Watch) ignoredFolders(ctx context.Context) map[string]bool {
	folders := map[string]bool{}
	listed, _ := w.git.run(ctx, "status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=normal", "--ignore-submodules=all", "--no-renames")
	for entry := range strings.SplitSeq(listed, "\x00") {
		if name, ignored := strings.CutPrefix(entry, "!! "); ignored && strings.HasSuffix(name, "/") {
			folders[strings.TrimSuffix(name, "/")] = true
		}
	}
	return folders
}

// stagedDigest sees through the index's timestamps, which editors keep changing.
func (w *Watch) stagedDigest(ctx context.Context) [sha256.Size]byte {
	listed, _ := w.git.run(ctx, "ls-files", "-z", "--stage")
	return sha256.Sum256([]byte(listed))
}
