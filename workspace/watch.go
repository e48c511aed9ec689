package workspace

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/proc"
	"coagent8/security"
)

const maxWatchedFiles = 500_000

// Watch remembers a folder's files, to tell what an agent that confirms no
// sandbox has changed. It sees sizes, modes and times, not contents.
type Watch struct {
	root string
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
	watch := &Watch{root: root, skipped: ignoredFolders(ctx, root, env)}
	watch.files, watch.Partial = watch.scan(ctx)
	return watch, context.Cause(ctx)
}

// Changes lists what differs now, as "A path", "M path" and "D path".
func (w *Watch) Changes(ctx context.Context) ([]string, error) {
	now, partial := w.scan(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	var changes []string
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
	return ok && (inside == "refs/remotes" || !slices.Contains([]string{"HEAD", "config", "hooks", "info", "refs"}, first))
}

// ignoredFolders is empty where there is no Git or no repository, and then
// everything is watched.
func ignoredFolders(ctx context.Context, root string, env security.Env) map[string]bool {
	git := proc.LookPath("git", env.Get("PATH"))
	if git == "" {
		return nil
	}
	output, _ := proc.Run(ctx, proc.Spec{
		Path: git, Dir: root, Env: env.Without("GIT_*").With("GIT_OPTIONAL_LOCKS", "0"),
		Args: []string{"-c", "core.fsmonitor=false", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"},
	}, proc.RunOptions{})
	folders := map[string]bool{}
	for name := range strings.SplitSeq(string(output.Stdout), "\x00") {
		if folder, ok := strings.CutSuffix(name, "/"); ok {
			folders[folder] = true
		}
	}
	return folders
}
