package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/storage"
)

// HalfApplied says whether an apply has begun to write, and has neither ended nor
// been rolled back. It may still be running.
func HalfApplied(journal string) bool {
	_, err := os.Lstat(filepath.Join(journal, journalRecord))
	return !errors.Is(err, fs.ErrNotExist)
}

// Recover rolls back an apply that a crash interrupted, if there was one. Files
// that the user has edited since stay as they are, and are reported, once, as
// APPLY_CONFLICT.
func (r *Repository) Recover(ctx context.Context, journal string) error {
	if !HalfApplied(journal) {
		return nil
	}
	j, err := openJournal(ctx, journal, r.root)
	if err != nil {
		return err
	}
	defer j.close()
	return j.recover()
}

func (j *journal) recover() error {
	var record applyRecord
	err := storage.ReadRecord(j.path(journalRecord), &record)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, storage.ErrNewerFormat):
		return contract.Errorf(contract.WorkspaceInvalid,
			"An apply by a newer coagent8 was interrupted. Update coagent8, which will then roll it back from %s.", Quote(j.dir))
	case err == nil && !record.isSound():
		err = storage.ErrCorrupt
	case err == nil && !sameFile(string(record.Root), j.work.Name()):
		err = errors.New("the record is of another workspace")
	}
	if err != nil {
		return j.cannotRollBack(err)
	}
	return j.rollBack(record, len(record.Steps))
}

func (a applyRecord) isSound() bool {
	return a.ID != "" && !strings.ContainsAny(a.ID, `/\`) &&
		!slices.ContainsFunc(a.Steps, func(s step) bool { return !isWorkTreePath(string(s.Path)) })
}

func (j *journal) cannotRollBack(err error) error {
	return contract.Errorf(contract.WorkspaceInvalid, "An apply stopped midway and cannot be rolled back: %v. "+
		"Put that right and try again, or restore the files from their copies in %s and delete %s.",
		err, Quote(j.path(journalCopies)), Quote(j.path(journalRecord)))
}

// rollBack undoes as many of the first steps as were taken. It takes no context,
// since it must outlast a cancellation, and can itself be interrupted and repeated.
func (j *journal) rollBack(record applyRecord, taken int) error {
	steps := record.Steps[:taken]
	// A crash may have come just after keepCopies moved them.
	_ = os.Rename(j.path(journalKept+record.ID), j.path(journalCopies))
	copies, err := os.OpenRoot(j.path(journalCopies))
	if err != nil {
		return j.cannotRollBack(err)
	}
	for _, step := range slices.Backward(steps) {
		// One file's trouble is no reason to leave the others changed.
		if failure := j.undo(record, step, copies); err == nil {
			err = failure
		}
	}
	copies.Close()
	if err != nil {
		return j.cannotRollBack(err)
	}
	syncFolders(j.work, steps)
	edited, err := j.unrestored(steps)
	switch {
	case err != nil:
		return j.cannotRollBack(err)
	case len(edited) > 0:
		return j.keepCopies(record, edited)
	default:
		return j.end()
	}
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

// keepCopies hands the copies over to the user, out of the next apply's way.
func (j *journal) keepCopies(record applyRecord, edited []string) error {
	kept := j.path(journalKept + record.ID)
	if err := os.Rename(j.path(journalCopies), kept); err != nil {
		return j.cannotRollBack(err)
	}
	return errors.Join(contract.Errorf(contract.ApplyConflict,
		"An apply stopped midway and was rolled back, except for files edited since, which may hold part of the patch: %s. "+
			"Those that existed before have copies in %s. Compare them, keep what you want, and try again.",
		listPaths(edited), Quote(kept)), j.end())
}
