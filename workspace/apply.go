package workspace

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/proc"
	"coagent8/storage"
)

// ApplyOptions name a change, and the folder that guards its writing.
type ApplyOptions struct {
	// The change runs from Base to Tree. After an apply, give the applied Tree as
	// the next Base, or a further change to the same line conflicts with it.
	Base, Tree string
	// Journal is a folder of ours, one for each workspace.
	Journal string
}

// Apply merges a change into the work tree as it is now, whole or not at all, and
// lists what that changed. It is the one method, with Recover, that writes to the
// user's files; it never writes to their .git.
//
// Git only prepares the new files, elsewhere. Left to write in place it would
// overwrite ignored files, reset permissions, and could stop halfway with nothing
// to tell its writes from the user's.
func (r *Repository) Apply(ctx context.Context, options ApplyOptions) (written []File, err error) {
	if err := r.checkTrees(options.Base, options.Tree); err != nil {
		return nil, err
	}
	j, err := openJournal(ctx, options.Journal, r.root)
	if err != nil {
		return nil, err
	}
	defer j.close()
	if err := j.recover(); err != nil || options.Base == options.Tree {
		return nil, err
	}
	a := application{Repository: r, journal: j}
	if a.scratch, err = os.MkdirTemp(r.temp, "apply-"); err != nil {
		return nil, err
	}
	defer func() {
		discardIndex(a.pinned)
		_ = storage.RemoveTree(a.scratch) // What is left goes with the call's folder.
	}()
	return a.run(ctx, options)
}

// application is one call of Apply.
type application struct {
	*Repository
	journal *journal
	scratch string
	// pinned has an index of the work tree as we found it, and wanted one of the
	// merged tree.
	pinned, wanted git
}

func (a *application) run(ctx context.Context, options ApplyOptions) ([]File, error) {
	present, err := a.pinWorkTree(ctx)
	if err != nil {
		return nil, err
	}
	merged, err := a.mergeTrees(ctx, options.Base, present, options.Tree)
	if err != nil || merged == present {
		return nil, err
	}
	updates, err := a.listUpdates(ctx, present, merged)
	if err != nil {
		return nil, err
	}
	if err := a.render(ctx, merged, updates); err != nil {
		return nil, err
	}
	steps, err := a.planSteps(updates)
	if err != nil || len(steps) == 0 {
		return nil, err
	}
	touched := map[string]bool{}
	for _, step := range steps {
		touched[string(step.Path)] = step.Before.hasContent() || step.After.hasContent() || touched[string(step.Path)]
	}
	if err := a.checkPinned(ctx, touched); err != nil {
		return nil, err
	}
	change, err := a.Diff(ctx, present, merged)
	if err != nil {
		return nil, err
	}
	if err := a.journal.carryOut(ctx, steps, a.rendered(), func() error { return a.verify(ctx, merged, updates) }); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(change.Files, func(file File) bool { return !touched[file.Path] && !touched[file.OldPath] }), nil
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
	// A sparse checkout would pass over files outside its cone, and their attributes.
	const settings = "GIT_CONFIG_PARAMETERS"
	a.wanted = a.user.with("GIT_INDEX_FILE", filepath.Join(a.scratch, "index")).
		with(settings, strings.TrimSpace(a.user.env.Get(settings)+" 'core.sparseCheckout=false' 'index.sparse=false'"))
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
	_, err := writer.execute(ctx, proc.RunOptions{Stdin: nulTerminated(paths)}, args)
	return err
}

// checkPinned makes sure that what is about to be replaced is what was merged.
// It runs after the plan has read those files, so no edit can fall in between.
func (a *application) checkPinned(ctx context.Context, touched map[string]bool) error {
	var blocked obstacles
	flagged, err := a.pinned.flagged(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(flagged, func(path string, _ fileState) bool { return !touched[path] })
	hidden, err := a.hiddenEdits(ctx, flagged)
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
