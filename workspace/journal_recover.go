package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/storage"
)

// Recovery is what was done about an interrupted apply. It is zero if there was
// none, or if no file holds any of it.
type Recovery struct {
	RolledBack bool
	// Left are the paths that hold part of the patch, or may, and were left alone.
	Left []string
	// Copies is a folder with the files as they were before the apply, if any of
	// Left existed then. It is the user's to delete.
	Copies string
}

// HalfApplied says whether an apply has begun to write, and has neither ended nor
// been rolled back. It may still be running.
func HalfApplied(journal string) bool {
	_, err := os.Lstat(filepath.Join(journal, journalRecord))
	return !errors.Is(err, fs.ErrNotExist)
}

// RecoverApply ends an apply that a crash interrupted, if there was one. It rolls
// back only while HEAD, the patch's files and their entries in the index are as the
// apply left them. Otherwise the user has built on it, and every file stays.
func (r *Repository) RecoverApply(ctx context.Context, journal string) (Recovery, error) {
	if !HalfApplied(journal) {
		return Recovery{}, nil
	}
	j, err := openJournal(ctx, journal, r.root)
	if err != nil {
		return Recovery{}, err
	}
	defer j.close()
	return r.recover(ctx, j)
}

// Recover is RecoverApply, with files that were left reported as APPLY_CONFLICT.
//
// Deprecated: RecoverApply also says whether it rolled back.
func (r *Repository) Recover(ctx context.Context, journal string) error {
	recovery, err := r.RecoverApply(ctx, journal)
	if err != nil {
		return err
	}
	return recovery.err()
}

func (r Recovery) err() error {
	if len(r.Left) == 0 {
		return nil
	}
	copies := ""
	if r.Copies != "" {
		copies = "Those that existed before have copies in " + Quote(r.Copies) + ". "
	}
	return contract.Errorf(contract.ApplyConflict, "An apply stopped midway, and the work tree has changed since. "+
		"These files were left alone, and may hold part of the patch: %s. %sKeep what you want, and try again.", listPaths(r.Left), copies)
}

func (r *Repository) recover(ctx context.Context, j *journal) (Recovery, error) {
	record, err := j.read()
	if err != nil || record.ID == "" {
		return Recovery{}, err
	}
	// A crash may have come just after the copies were handed over.
	_ = os.Rename(j.path(journalKept+record.ID), j.path(journalCopies))
	found, err := j.examine(record)
	if err != nil {
		return Recovery{}, j.cannotRollBack(err)
	}
	if found.asLeft && len(found.holding) > 0 {
		if found.asLeft, err = r.standsStill(ctx, j, record, found.holding); err != nil {
			return Recovery{}, err
		}
	}
	if !found.asLeft {
		return j.leave(record, found.holding)
	}
	recovery, err := j.rollBack(record, len(record.Steps))
	recovery.RolledBack = err == nil && len(found.holding) > 0
	return recovery, err
}

// read returns the zero record if there is none.
func (j *journal) read() (record applyRecord, err error) {
	err = storage.ReadRecord(j.path(journalRecord), &record)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return applyRecord{}, nil
	case errors.Is(err, storage.ErrNewerFormat):
		return record, contract.Errorf(contract.WorkspaceInvalid,
			"An apply by a newer coagent8 was interrupted. Update coagent8, which will then roll it back from %s.", Quote(j.dir))
	case err == nil && !record.isSound():
		err = storage.ErrCorrupt
	case err == nil && !sameFile(string(record.Root), j.work.Name()):
		err = errors.New("the record is of another workspace")
	}
	if err != nil {
		return record, j.cannotRollBack(err)
	}
	return record, nil
}

func (a applyRecord) isSound() bool {
	return a.ID != "" && !strings.ContainsAny(a.ID, `/\`) && isWorkTreePath(a.stage()) &&
		!slices.ContainsFunc(a.Steps, func(s step) bool { return !isWorkTreePath(string(s.Path)) })
}

// finding is how the files stand after an interrupted apply.
type finding struct {
	asLeft bool
	// holding are the files that have, or may have, part of the patch.
	holding []string
}

func (j *journal) examine(record applyRecord) (finding, error) {
	staged := record.Standing != "" && j.has(record.stage())
	// Where the stage cannot tell how far the apply got, the files must be a first
	// part of its steps. If they are all of them, the user may have finished it.
	exact := staged && !j.has(record.stage()+"/"+undoingMark)
	result, whole := finding{asLeft: staged || record.Standing == ""}, true
	recased := map[string]step{}
	for _, s := range record.Steps {
		if s.Recased {
			recased[strings.ToLower(string(s.Path))] = s
		}
	}
	for i, s := range record.Steps {
		if !s.hasContent() {
			continue
		}
		found, err := readItem(j.work, string(s.Path))
		if err != nil {
			return finding{}, err
		}
		taken := !staged || j.wasTaken(record, i)
		// A folder has steps of its own, and so has a file that answers to two names.
		twin, twinned := recased[strings.ToLower(string(s.Path))]
		if found.Kind == folderItem || s.Recased && !taken || twinned && !s.Recased && taken && found.matches(twin.After) {
			found = item{}
		}
		before, after := found.matches(s.Before), found.matches(s.After)
		if !before && (taken || after) {
			result.holding = append(result.holding, string(s.Path))
		}
		switch {
		case !taken:
			result.asLeft = result.asLeft && before
		case exact:
			result.asLeft = result.asLeft && after
		default:
			result.asLeft = result.asLeft && (before || after && whole)
		}
		whole = whole && after
	}
	result.asLeft = result.asLeft && (exact || !whole)
	slices.Sort(result.holding)
	return result, nil
}

// standing sums up the branch, its commit, and what the index has for the steps' paths.
func (r *Repository) standing(ctx context.Context, steps []step) (string, error) {
	var branch string
	var head []commit
	var index listing
	err := together(func() (err error) {
		branch, err = r.headName(ctx)
		return err
	}, func() (err error) {
		head, err = r.commits(ctx, "HEAD")
		return err
	}, func() error {
		copied, err := r.copyIndex()
		defer discardIndex(copied)
		if err == nil {
			index, err = copied.listIndex(ctx)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	fmt.Fprintln(sum, branch, head[0].id)
	for _, step := range steps {
		fmt.Fprintln(sum, index[string(step.Path)])
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}

// standsStill says that the user has not committed, staged or switched since the apply.
func (r *Repository) standsStill(ctx context.Context, j *journal, record applyRecord, holding []string) (bool, error) {
	if record.Standing != "" {
		now, err := r.standing(ctx, record.Steps)
		return now == record.Standing, err
	}
	// The first release noted none of this, so times and the status must tell.
	began := stateOf(j.dir, journalRecord).modified
	if stateOf(r.gitDir, "HEAD").modified > began || stateOf(r.gitDir, "logs/HEAD").modified > began {
		return false, nil
	}
	index, err := r.copyIndex()
	defer discardIndex(index)
	if err != nil {
		return false, err
	}
	status, err := index.status(ctx, skipSubmodules)
	unstaged := map[string]bool{}
	for _, edit := range status.edits {
		unstaged[edit.path] = true
	}
	return !slices.ContainsFunc(holding, func(path string) bool { return !unstaged[path] }), err
}

// leave ends the journal with the files as they are. The copies go to the user, out
// of the next apply's way, unless none of the files that are left has one.
func (j *journal) leave(record applyRecord, left []string) (Recovery, error) {
	recovery, isLeft := Recovery{Left: left}, setOf(left)
	if slices.ContainsFunc(record.Steps, func(s step) bool { return isLeft[string(s.Path)] && s.Before.hasContent() }) {
		for _, s := range record.Steps {
			// A hard link to a file that was never replaced has followed the user's edits.
			if copied := filepath.Join(j.path(journalCopies), string(s.Path)); s.Before.Kind == fileItem && sameFile(copied, filepath.Join(j.work.Name(), string(s.Path))) {
				_ = os.Remove(copied)
			}
		}
		recovery.Copies = j.path(journalKept + record.ID)
		if err := os.Rename(j.path(journalCopies), recovery.Copies); err != nil {
			return Recovery{}, j.cannotRollBack(err)
		}
	}
	return recovery, j.end(record)
}
