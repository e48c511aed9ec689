package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
)

// undoingMark is in the stage once a rollback has begun.
const undoingMark = "undoing"

// stage is a folder in the work tree, which Git ignores. Each new file
// waits there, and each removed one is moved there. So one rename both takes a step
// and records it, and a change that the user made by hand never passes for ours.
func (a applyRecord) stage() string { return path.Join(string(a.StageIn), ".coagent8-stage-"+a.ID) }

func (a applyRecord) staged(step int) string { return a.stage() + "/" + strconv.Itoa(step) }

// makeStage uses the top of the work tree or, if that is not writable, the highest folder
// on the way to the first step that is. No step can remove that one.
func (j *journal) makeStage(record *applyRecord) error {
	err := j.work.Mkdir(record.stage(), 0o700)
	if err == nil || len(record.Steps) == 0 {
		return err
	}
	for _, folder := range parentsOf(string(record.Steps[0].Path)) {
		record.StageIn = []byte(folder)
		if j.write(*record) == nil && j.work.Mkdir(record.stage(), 0o700) == nil {
			return nil
		}
	}
	return err
}

// fillStage puts the new files on the disk, so that no power cut can leave a torn one in place.
func (j *journal) fillStage(ctx context.Context, record applyRecord, files *os.Root) error {
	stage, err := j.work.OpenRoot(record.stage())
	if err != nil {
		return err
	}
	defer stage.Close()
	if err := stage.WriteFile(".gitignore", []byte("*\n"), 0o600); err != nil {
		return err
	}
	bulk := syncsInBulk(stage, len(record.Steps))
	for i, step := range record.Steps {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		default:
		}
		if !step.After.hasContent() {
			continue
		}
		if err := copyItem(step.After, files, string(step.Path), stage, strconv.Itoa(i), !bulk); err != nil {
			return fmt.Errorf("cannot write %s: %w", Quote(string(step.Path)), err)
		}
	}
	if bulk {
		err = syncAll(stage)
	}
	syncFolder(stage, ".")
	syncFolder(j.work, path.Dir(record.stage()))
	return err
}

// take takes one step. files has the new content too.
func (j *journal) take(record applyRecord, i int, files *os.Root) error {
	s, staged := record.Steps[i], record.staged(i)
	name := string(s.Path)
	if !s.hasContent() {
		return j.replace(record, name, s.Before, s.After, files)
	}
	// No item is also what lies behind a link.
	if s.Before.Kind == noItem {
		if err := j.expectReachable(name); err != nil {
			return err
		}
	}
	// As late as can be, since editors take no lock of ours.
	if err := expectItem(j.work, name, s.Before); err != nil {
		return err
	}
	from, to := staged, name
	if !s.After.hasContent() {
		from, to = name, staged
	}
	if j.work.Rename(from, to) == nil {
		return nil
	}
	// The path may be on another file system.
	if err := j.replace(record, name, s.Before, s.After, files); err != nil {
		return err
	}
	// A step that goes unrecorded only keeps a later call from rolling back.
	if s.After.hasContent() {
		_ = j.work.Remove(staged)
	} else {
		_ = j.work.WriteFile(staged, nil, 0o600)
	}
	return nil
}

// wasTaken is for a step that has content.
func (j *journal) wasTaken(record applyRecord, i int) bool {
	return j.has(record.staged(i)) != record.Steps[i].After.hasContent()
}

func (j *journal) has(name string) bool {
	_, err := j.work.Lstat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// clearLitter removes the apply's own files from the work tree.
func (j *journal) clearLitter(record applyRecord) error {
	seen := map[string]bool{}
	for _, step := range record.Steps {
		name := record.temporary(string(step.Path))
		if folder := path.Dir(name); !seen[folder] {
			seen[folder] = true
			if reachable, _ := inRealFolder(j.work, name); reachable {
				_ = j.work.Remove(name) // There is rarely one.
			}
		}
	}
	return j.work.RemoveAll(record.stage())
}
