package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/contract"
)

// The sides of a merge, as its conflict markers name them. Git takes these from refs.
const (
	usersSide = "the-user's-files"
	patchSide = "the-patch"
)

// merger is the outcome of a merge.
type merger struct {
	tree string
	// conflicts has the patch's side of each, which is zero if it has no such file.
	conflicts listing
}

func (m merger) paths() (paths []string) {
	for name := range m.conflicts {
		paths = append(paths, undisplaced(name))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// undisplaced is the true name of a file that Git has named after its side, to make way for another.
func undisplaced(name string) string {
	return strings.TrimSuffix(strings.TrimSuffix(name, "~"+usersSide), "~"+patchSide)
}

// merge merges two descendants of base, where no merge driver of the user's can drop a side.
func (r *Repository) merge(ctx context.Context, base, users, patched string) (merger, error) {
	if users == base || users == patched {
		return merger{tree: patched}, nil
	}
	gitDir, err := os.MkdirTemp(r.temp, "merge-")
	if err != nil {
		return merger{}, err
	}
	defer os.RemoveAll(gitDir)
	if err := r.makeBare(gitDir); err != nil {
		return merger{}, err
	}
	parent, err := r.bare.line(ctx, "commit-tree", "-m", "base", base)
	if err != nil {
		return merger{}, err
	}
	for side, tree := range map[string]string{usersSide: users, patchSide: patched} {
		id, err := r.bare.run(ctx, "commit-tree", "-m", "side", "-p", parent, tree)
		if err := cmp.Or(err, os.WriteFile(filepath.Join(gitDir, "refs", side), []byte(id), 0o600)); err != nil {
			return merger{}, err
		}
	}
	// A new file stays where the patch puts it, even if its neighbours have moved.
	output, err := r.bare.with("GIT_DIR", gitDir).configured("merge.directoryRenames=false").
		run(ctx, "merge-tree", "--write-tree", "-z", "--no-messages", usersSide, patchSide)
	fields := nulSeparated(output)
	if err != nil && (!matchedNothing(err) || len(fields) < 2) {
		return merger{}, err
	}
	if len(fields) == 0 {
		return merger{}, unexpectedOutput("merge-tree")
	}
	result := merger{fields[0], listing{}}
	for _, field := range fields[1:] {
		details, name, _ := strings.Cut(field, "\t")
		entry := strings.Fields(details) // mode, id, stage
		if len(entry) != 3 {
			return merger{}, unexpectedOutput("merge-tree")
		}
		// The patch's stage comes last.
		if result.conflicts[name] = (stored{}); entry[2] == "3" {
			result.conflicts[name] = stored{entry[0], entry[1]}
		}
	}
	return result, nil
}

const (
	absentMode     = "000000"
	executableMode = "100755"
)

// update is a path at which two trees differ, with its Git mode and object in each.
type update struct{ path, oldMode, newMode, oldID, newID string }

func (r *Repository) updatesBetween(ctx context.Context, fromTree, toTree string) ([]update, error) {
	raw, err := r.bare.run(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", fromTree, toTree)
	if err != nil {
		return nil, err
	}
	return parseUpdates(raw)
}

func parseUpdates(raw string) (updates []update, err error) {
	for fields := strings.Split(raw, "\x00"); len(fields) > 1; fields = fields[2:] {
		entry := strings.Fields(strings.TrimPrefix(fields[0], ":")) // two modes, two ids, status
		if len(entry) != 5 {
			return nil, unexpectedOutput("diff-tree")
		}
		updates = append(updates, update{fields[1], entry[0], entry[1], entry[2], entry[3]})
	}
	return updates, nil
}

// listUpdates refuses what no work tree could take.
func (r *Repository) listUpdates(ctx context.Context, fromTree, toTree string) ([]update, error) {
	updates, err := r.updatesBetween(ctx, fromTree, toTree)
	if err != nil {
		return nil, err
	}
	var blocked obstacles
	for _, u := range updates {
		switch {
		case !isWorkTreePath(u.path):
			blocked.add(obstacleForbidden, u.path)
		case u.oldMode == gitlinkMode || u.newMode == gitlinkMode:
			blocked.add(obstacleNested, u.path)
		}
	}
	return updates, blocked.err()
}

func isWorkTreePath(name string) bool {
	clean, ok := treePath(name)
	return ok && clean == name && filepath.IsLocal(name) &&
		!slices.ContainsFunc(strings.Split(filepath.ToSlash(name), "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
}

// filesToWrite has the regular files among them.
func filesToWrite(updates []update) listing {
	files := listing{}
	for _, u := range updates {
		if file := (stored{u.newMode, u.newID}); file.isFile() {
			files[u.path] = file
		}
	}
	return files
}

func pathsToWrite(updates []update) (paths []string) {
	for _, u := range updates {
		if u.newMode != absentMode {
			paths = append(paths, u.path)
		}
	}
	return paths
}

// obstacle is a reason not to apply, and what to do. Its paths replace the %s.
type obstacle string

const (
	obstacleConflict obstacle = "The patch conflicts with changes in the work tree: %s. " +
		"You can undo those changes and apply again."
	obstacleInTheWay obstacle = "The patch would overwrite what is ignored, or otherwise not in Git's care: %s. " +
		"Move that away and apply again."
	obstacleNested obstacle = "The patch reaches into a submodule or nested repository: %s. " +
		"Move a nested repository away and apply again, or have the worker leave it alone."
	obstacleForbidden obstacle = "The patch would write into a Git directory or outside the work tree: %s. " +
		"Have the worker remove those files."
	obstacleHidden obstacle = "The patch would overwrite edits hidden by assume-unchanged or skip-worktree: %s. " +
		"Clear the flag with `git update-index` and apply again."
	obstacleSparse obstacle = "The patch deletes files that are not checked out: %s. " +
		"Bring them in with `git sparse-checkout add` and apply again."
	obstacleMoving obstacle = "These files changed while the patch was being applied: %s. Apply again."
)

// obstacles gathers every reason, so that the user can clear them all at once.
type obstacles struct {
	kinds []obstacle
	paths map[obstacle][]string
}

func (o *obstacles) add(kind obstacle, paths ...string) {
	if len(paths) == 0 {
		return
	}
	if o.paths == nil {
		o.paths = map[obstacle][]string{}
	}
	if o.paths[kind] == nil {
		o.kinds = append(o.kinds, kind)
	}
	o.paths[kind] = append(o.paths[kind], paths...)
}

func (o *obstacles) err() error {
	if len(o.kinds) == 0 {
		return nil
	}
	sentences := make([]string, len(o.kinds))
	for i, kind := range o.kinds {
		slices.Sort(o.paths[kind])
		sentences[i] = strings.Replace(string(kind), "%s", listPaths(slices.Compact(o.paths[kind])), 1)
	}
	return contract.Errorf(contract.ApplyConflict, "Nothing was applied. %s", strings.Join(sentences, " "))
}
