package workspace

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/proc"
)

// ApplyOptions name a change, and the folder that guards its writing.
type ApplyOptions struct {
	// The change runs from Base to Tree. After an apply, give the applied Tree as
	// the next Base, or a further change to the same line conflicts with it.
	Base, Tree string
	// Journal is a folder of ours, one for each workspace.
	Journal string
}

// Applied is what ApplyChange did.
type Applied struct {
	Written []File
	// Moved says that the user's files differed from Base, so that the result is not
	// Tree and no check has seen it.
	Moved bool
	// Before is for IsUndone. It is empty if nothing was written.
	Before string
	// Recovery is what was done first about an interrupted apply. It comes with an error too.
	Recovery Recovery
}

// ApplyChange merges a change into the work tree as it is now, whole or not at all.
// It is the one method, with RecoverApply, that writes to the user's files.
//
// Git only prepares the new files, elsewhere. Left to write in place it would
// overwrite ignored files, reset permissions, and could stop halfway with nothing
// to tell its writes from the user's.
func (r *Repository) ApplyChange(ctx context.Context, options ApplyOptions) (Applied, error) {
	if err := r.checkTrees(options.Base, options.Tree); err != nil {
		return Applied{}, err
	}
	j, err := openJournal(ctx, options.Journal, r.root)
	if err != nil {
		return Applied{}, err
	}
	defer j.close()
	recovery, err := r.recover(ctx, j)
	if err != nil || options.Base == options.Tree {
		return Applied{Recovery: recovery}, err
	}
	a := application{Repository: r, journal: j}
	if a.scratch, err = os.MkdirTemp(r.temp, "apply-"); err != nil {
		return Applied{Recovery: recovery}, err
	}
	defer func() {
		discardIndex(a.pinned)
		discardTree(a.scratch) // What is left goes with the call's folder.
	}()
	applied, err := a.run(ctx, options)
	applied.Recovery = recovery
	return applied, err
}

// Apply is Recover and then ApplyChange, and lists what was written.
//
// Deprecated: ApplyChange also says what the change was applied to.
func (r *Repository) Apply(ctx context.Context, options ApplyOptions) (written []File, err error) {
	if err := r.Recover(ctx, options.Journal); err != nil {
		return nil, err
	}
	applied, err := r.ApplyChange(ctx, options)
	return applied.Written, err
}

// application is one call of ApplyChange.
type application struct {
	*Repository
	journal *journal
	scratch string
	// pinned has an index of the work tree as we found it, and wanted one of the
	// merged tree.
	pinned, wanted git
}

func (a *application) run(ctx context.Context, options ApplyOptions) (Applied, error) {
	present, err := a.pinWorkTree(ctx)
	if err != nil {
		return Applied{}, err
	}
	merged, err := a.merge(ctx, options.Base, present, options.Tree)
	if err != nil {
		return Applied{}, err
	}
	var blocked obstacles
	if blocked.add(obstacleConflict, merged.paths()...); blocked.err() != nil {
		return Applied{}, blocked.err()
	}
	moved, err := a.differ(ctx, options.Tree, merged.tree)
	if err != nil || merged.tree == present {
		return Applied{Moved: moved}, err
	}
	applied, err := a.write(ctx, present, merged.tree)
	if err != nil {
		return Applied{}, err
	}
	applied.Moved = moved
	return applied, nil
}

// differ leaves submodules aside, which no check sees either.
func (a *application) differ(ctx context.Context, tree, other string) (bool, error) {
	if tree == other {
		return false, nil
	}
	updates, err := a.updatesBetween(ctx, tree, other)
	return slices.ContainsFunc(updates, func(u update) bool { return u.oldMode != gitlinkMode || u.newMode != gitlinkMode }), err
}

// write brings the work tree from the tree present to merged.
func (a *application) write(ctx context.Context, present, merged string) (applied Applied, err error) {
	updates, err := a.listUpdates(ctx, present, merged)
	if err != nil {
		return Applied{}, err
	}
	var steps []step
	var change Change
	err = together(func() (err error) {
		if err = a.render(ctx, merged, updates); err == nil {
			steps, err = a.planSteps(updates)
		}
		return err
	}, func() (err error) {
		change, err = a.Diff(ctx, present, merged)
		return err
	})
	if err != nil {
		return Applied{}, notApplied(ctx, err)
	}
	if len(steps) == 0 {
		return Applied{}, nil
	}
	touched := map[string]bool{}
	for _, step := range steps {
		touched[string(step.Path)] = step.hasContent() || touched[string(step.Path)]
	}
	var standing string
	err = together(func() error { return a.checkPinned(ctx, touched) }, func() (err error) {
		standing, err = a.standing(ctx, steps)
		return err
	}, func() (err error) {
		applied.Before, err = a.storeBefore(ctx, slices.DeleteFunc(slices.Clone(updates), func(u update) bool { return !touched[u.path] }))
		return err
	})
	if err != nil {
		return Applied{}, err
	}
	applied.Written = slices.DeleteFunc(change.Files, func(file File) bool { return !touched[file.Path] && !touched[file.OldPath] })
	return applied, a.journal.carryOut(ctx, steps, standing, a.rendered(), func() error { return a.verify(ctx, merged, updates) })
}

func (a *application) pinWorkTree(ctx context.Context) (tree string, err error) {
	if a.pinned, err = a.copyIndex(); err != nil {
		return "", err
	}
	status, err := a.pinned.status(ctx, skipSubmodules)
	if err != nil {
		return "", err
	}
	if _, err := a.pinned.stage(ctx, status.edits); err != nil {
		return "", err
	}
	return a.pinned.line(ctx, "write-tree")
}

// rendered is the folder that holds the files to be written.
func (a *application) rendered() string { return filepath.Join(a.scratch, "files") }

// render writes the new files aside, with the user's filters and line ends.
func (a *application) render(ctx context.Context, merged string, updates []update) error {
	a.wanted = a.user.with("GIT_INDEX_FILE", filepath.Join(a.scratch, "index")).dense()
	if _, err := a.wanted.run(ctx, "read-tree", merged); err != nil {
		return err
	}
	paths := pathsToWrite(updates)
	if err := os.Mkdir(a.rendered(), 0o700); err != nil || len(paths) == 0 {
		return err
	}
	writer, args := a.wanted, []string{"checkout-index", "-z", "--stdin"}
	if slices.ContainsFunc(updates, func(u update) bool { return path.Base(u.path) == ".gitattributes" }) {
		// Git prefers the work tree's attributes to the index's, and they are out of date.
		writer = writer.with("GIT_DIR", a.gitDir).with("GIT_WORK_TREE", a.rendered())
		writer.dir = a.rendered()
	} else {
		args = append(args, "--prefix="+filepath.ToSlash(a.rendered())+"/")
	}
	if _, err := writer.withoutLFS().execute(ctx, proc.RunOptions{Stdin: nulTerminated(paths)}, args); err != nil {
		return err
	}
	return a.fillPointers(ctx, writer, a.rendered(), filesToWrite(updates))
}

// dense turns off a sparse checkout, which would pass over files outside its cone, and their attributes.
func (g git) dense() git { return g.configured("core.sparseCheckout=false", "index.sparse=false") }

// checkPinned makes sure that what is about to be replaced is what was merged.
// It runs after the plan has read those files, so no edit can fall in between.
func (a *application) checkPinned(ctx context.Context, touched map[string]bool) error {
	var blocked obstacles
	hidden, err := a.hiddenAmong(ctx, a.pinned, touched)
	if err != nil {
		return err
	}
	blocked.add(obstacleHidden, hidden...)
	status, err := a.pinned.status(ctx, skipSubmodules)
	if err != nil {
		return err
	}
	for _, edit := range status.edits {
		if touched[edit.path] {
			blocked.add(obstacleMoving, edit.path)
		}
	}
	return blocked.err()
}

// verify has Git read the written files back. A filter that is not marked as
// required fails without a word, and one may garble what it did not store itself.
func (a *application) verify(ctx context.Context, merged string, updates []update) error {
	if err := a.wanted.updateIndex(ctx, pathsToWrite(updates)); err != nil {
		return err
	}
	found, err := a.wanted.line(ctx, "write-tree")
	if err != nil || found == merged {
		return err
	}
	// Line ends and modes follow the user's settings.
	counts, err := a.bare.run(ctx, "diff-tree", "-r", "-z", "--numstat", "--ignore-cr-at-eol", merged, found)
	if err != nil {
		return err
	}
	var garbled []string
	for entry := range strings.SplitSeq(counts, "\x00") {
		if fields := strings.SplitN(entry, "\t", 3); len(fields) == 3 && (fields[0] != "0" || fields[1] != "0") {
			garbled = append(garbled, fields[2])
		}
	}
	if len(garbled) == 0 {
		return nil
	}
	return contract.Errorf(contract.ApplyConflict, "Nothing was applied. Git does not read these files back as the patch has them: %s. "+
		"Check their filter in .gitattributes, and that nothing else is writing to them, then apply again.", listPaths(garbled))
}
