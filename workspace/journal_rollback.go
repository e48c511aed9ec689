package workspace

import (
	"os"
	"path/filepath"
	"slices"

	"coagent8/internal/contract"
)

func (j *journal) cannotRollBack(err error) error {
	return contract.Errorf(contract.WorkspaceInvalid, "An apply stopped midway and cannot be rolled back: %v. "+
		"Put that right and try again, or restore the files from their copies in %s and delete %s.",
		err, Quote(j.path(journalCopies)), Quote(j.path(journalRecord)))
}

// rollBack undoes as many of the first steps as were taken. It takes no context,
// since it must outlast a cancellation, and can itself be interrupted and repeated.
func (j *journal) rollBack(record applyRecord, taken int) (Recovery, error) {
	steps := record.Steps[:taken]
	copies, err := os.OpenRoot(j.path(journalCopies))
	if err != nil {
		return Recovery{}, j.cannotRollBack(err)
	}
	// Without the mark, a rollback that is interrupted is only not taken up again.
	_ = j.work.WriteFile(record.stage()+"/"+undoingMark, nil, 0o600)
	for _, step := range slices.Backward(steps) {
		// One file's trouble is no reason to leave the others changed.
		if failure := j.undo(record, step, copies); err == nil {
			err = failure
		}
	}
	copies.Close()
	if err != nil {
		return Recovery{}, j.cannotRollBack(err)
	}
	syncFolders(j.work, steps)
	edited, err := j.unrestored(steps)
	if err != nil {
		return Recovery{}, j.cannotRollBack(err)
	}
	return j.leave(record, edited)
}

// undo reverses a step only where it finds exactly what the step wrote.
func (j *journal) undo(record applyRecord, s step, copies *os.Root) error {
	name := string(s.Path)
	if reachable, err := inRealFolder(j.work, name); !reachable {
		return err
	}
	if _, err := j.work.Lstat(record.temporary(name)); err == nil {
		if err := j.work.Remove(record.temporary(name)); err != nil {
			return err
		}
	}
	found, err := readItem(j.work, name)
	if err != nil || found == s.Before || !found.matches(s.After) {
		return err
	}
	if found.Kind == folderItem {
		if entries, err := os.ReadDir(filepath.Join(j.work.Name(), name)); err != nil || len(entries) > 0 {
			return err
		}
	}
	if err := j.replace(record, name, s.After, s.Before, copies); !contract.HasCode(err, contract.ApplyConflict) {
		return err
	}
	return nil
}

// unrestored lists the files that are not as they were before the first step.
func (j *journal) unrestored(steps []step) (paths []string, err error) {
	seen := map[string]bool{}
	for _, step := range steps {
		name := string(step.Path)
		first := !seen[name]
		if seen[name] = true; !first || step.Recased || step.After.Kind == folderItem {
			continue
		}
		found, err := readItem(j.work, name)
		if err != nil {
			return nil, err
		}
		if !found.matches(step.Before) {
			paths = append(paths, name)
		}
	}
	return paths, nil
}
