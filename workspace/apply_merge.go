package workspace

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/contract"
)

// mergeTrees merges two descendants of base, where no merge driver of the user's
// can drop a side.
func (r *Repository) mergeTrees(ctx context.Context, base, ours, theirs string) (string, error) {
	if ours == base || ours == theirs {
		return theirs, nil
	}
	parent, err := r.bare.line(ctx, "commit-tree", "-m", "base", base)
	if err != nil {
		return "", err
	}
	sides := []string{ours, theirs}
	for i, tree := range sides {
		if sides[i], err = r.bare.line(ctx, "commit-tree", "-m", "side", "-p", parent, tree); err != nil {
			return "", err
		}
	}
	// A new file stays where the patch puts it, even if its neighbours have moved.
	output, err := r.bare.with("GIT_CONFIG_PARAMETERS", "'merge.directoryRenames=false'").
		run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", sides[0], sides[1])
	fields := strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
	if failure, ok := errors.AsType[*gitFailure](err); ok && failure.exit.Code == 1 && len(fields) > 1 {
		var blocked obstacles
		for _, name := range fields[1:] {
			// A file that a folder displaces is named after its side.
			blocked.add(obstacleConflict, strings.TrimSuffix(strings.TrimSuffix(name, "~"+sides[0]), "~"+sides[1]))
		}
		return "", blocked.err()
	}
	if err != nil {
		return "", err
	}
	if len(fields) != 1 {
		return "", unexpectedOutput("merge-tree")
	}
	return fields[0], nil
}

const (
	absentMode     = "000000"
	executableMode = "100755"
)

// update is a path at which two trees differ, with its Git mode in each.
type update struct{ path, oldMode, newMode string }

// listUpdates refuses what no work tree could take.
func (r *Repository) listUpdates(ctx context.Context, fromTree, toTree string) ([]update, error) {
	output, err := r.bare.run(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", fromTree, toTree)
	if err != nil {
		return nil, err
	}
	var updates []update
	var blocked obstacles
	for fields := strings.Split(output, "\x00"); len(fields) > 1; fields = fields[2:] {
		entry := strings.Fields(strings.TrimPrefix(fields[0], ":")) // two modes, two ids, status
		if len(entry) != 5 {
			return nil, unexpectedOutput("diff-tree")
		}
		u := update{fields[1], entry[0], entry[1]}
		switch {
		case !isWorkTreePath(u.path):
			blocked.add(obstacleForbidden, u.path)
		case u.oldMode == gitlinkMode || u.newMode == gitlinkMode:
			blocked.add(obstacleNested, u.path)
		}
		updates = append(updates, u)
	}
	return updates, blocked.err()
}

func isWorkTreePath(name string) bool {
	clean, ok := treePath(name)
	return ok && clean == name && filepath.IsLocal(name) &&
		!slices.ContainsFunc(strings.Split(filepath.ToSlash(name), "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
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
		"Undo those changes and apply again, or delegate afresh from the present state."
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
