package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"coagent8/internal/contract"
	"coagent8/storage"
)

const (
	journalLock   = "lock"
	journalRecord = "apply.json"
	journalCopies = "copies"
	journalKept   = "kept-"
)

// step changes one path, atomically. A file that becomes a folder takes two.
type step struct {
	// Path is bytes because JSON would mangle a name that is not UTF-8.
	Path   []byte `json:"path"`
	Before item   `json:"before,omitzero"`
	After  item   `json:"after,omitzero"`
	// Recased says that a file which an earlier step removes answers to Path too.
	Recased bool `json:"recased,omitempty"`
}

func (s step) hasContent() bool { return s.Before.hasContent() || s.After.hasContent() }

// applyRecord is on disk from before an apply's first write until after its last.
// It does not say how far the apply got: its stage does.
type applyRecord struct {
	Root []byte `json:"root"`
	// ID names the apply's temporary files.
	ID    string `json:"id"`
	Steps []step `json:"steps"`
	// Standing sums up HEAD and the index. The first release had neither it nor a stage.
	Standing string `json:"standing,omitempty"`
	// StageIn is the folder of the stage, if that is not the top.
	StageIn []byte `json:"stageIn,omitempty"`
}

// temporary is where a file is written before it is renamed to name.
func (a applyRecord) temporary(name string) string {
	return path.Join(path.Dir(name), ".coagent8-"+a.ID)
}

// journal is the right to write to a work tree, and the means to undo it.
type journal struct {
	dir  string
	work *os.Root
	lock *storage.Held
}

func openJournal(ctx context.Context, dir, root string) (*journal, error) {
	if dir == "" {
		return nil, errors.New("no folder was named for the journal of an apply")
	}
	work, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	lock, err := storage.Lock(ctx, filepath.Join(dir, journalLock))
	if err != nil {
		work.Close()
		return nil, err
	}
	return &journal{dir, work, lock}, nil
}

func (j *journal) close() {
	j.work.Close()
	_ = j.lock.Release() // At worst it ends with the process.
}

func (j *journal) path(name string) string { return filepath.Join(j.dir, name) }

// carryOut takes the steps, with new content from the folder source, and then asks
// verify. On any failure it rolls back.
func (j *journal) carryOut(ctx context.Context, steps []step, standing, source string, verify func() error) error {
	record := applyRecord{Root: []byte(j.work.Name()), ID: rand.Text(), Steps: steps, Standing: standing}
	if err := j.begin(ctx, &record); err != nil {
		return errors.Join(notApplied(ctx, err), j.end(record))
	}
	taken, err := j.advance(ctx, record, source)
	if err == nil {
		err = verify()
	}
	if err == nil {
		syncFolders(j.work, steps)
		if err = j.end(record); err == nil {
			return nil
		}
	}
	recovery, failure := j.rollBack(record, taken)
	return cmp.Or(failure, recovery.err(), notApplied(ctx, err))
}

func notApplied(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case contract.IsCoded(err):
		return err
	default:
		return contract.Errorf(contract.WorkspaceInvalid, "Nothing was applied: %v. Check permissions and free space, and apply again.", err)
	}
}

// begin copies what will be replaced, only then writes the record, and last makes the stage.
func (j *journal) begin(ctx context.Context, record *applyRecord) error {
	if err := storage.RemoveTree(j.path(journalCopies)); err != nil {
		return err
	}
	if err := os.Mkdir(j.path(journalCopies), 0o700); err != nil {
		return err
	}
	copies, err := os.OpenRoot(j.path(journalCopies))
	if err != nil {
		return err
	}
	defer copies.Close()
	bulk, made := syncsInBulk(copies, len(record.Steps)), map[string]bool{}
	for _, step := range record.Steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !step.Before.hasContent() {
			continue
		}
		if folder := path.Dir(string(step.Path)); !made[folder] {
			if err := copies.MkdirAll(folder, 0o700); err != nil {
				return err
			}
			made[folder] = true
		}
		if err := j.keepCopy(step, copies, bulk); err != nil {
			return err
		}
	}
	if bulk {
		if err := syncAll(copies); err != nil {
			return err
		}
	}
	syncFolders(copies, record.Steps)
	if err := j.write(*record); err != nil {
		return err
	}
	return j.makeStage(record)
}

func (j *journal) write(record applyRecord) error {
	if err := storage.WriteRecord(j.path(journalRecord), record, storage.WriteOptions{Durable: true}); err != nil {
		return err
	}
	// A record that is too large to read would be no safeguard.
	return storage.ReadRecord(j.path(journalRecord), &applyRecord{})
}

// keepCopy leaves the sync to its caller if bulk is set.
func (j *journal) keepCopy(s step, copies *os.Root, bulk bool) error {
	name := string(s.Path)
	// A second name is as good, since a step never writes into a file and checks it first.
	if bulk && os.Link(filepath.Join(j.work.Name(), name), filepath.Join(copies.Name(), name)) == nil {
		return nil
	}
	if err := copyItem(s.Before, j.work, name, copies, name, !bulk); err != nil {
		return err
	}
	return expectItem(copies, name, s.Before)
}

// advance returns how many steps it took.
func (j *journal) advance(ctx context.Context, record applyRecord, source string) (int, error) {
	files, err := os.OpenRoot(source)
	if err != nil {
		return 0, err
	}
	defer files.Close()
	if err := j.fillStage(ctx, record, files); err != nil {
		return 0, err
	}
	for i := range record.Steps {
		if err := ctx.Err(); err != nil {
			return i, err
		}
		if err := j.take(record, i, files); err != nil {
			return i, err
		}
	}
	return len(record.Steps), nil
}

// replace turns the item at name from old to next, whose content is in source. It
// gives APPLY_CONFLICT if it finds anything but old there.
func (j *journal) replace(record applyRecord, name string, old, next item, source *os.Root) error {
	if err := j.expectReachable(name); err != nil {
		return err
	}
	temporary := record.temporary(name)
	if next.hasContent() {
		defer func() { _ = j.work.Remove(temporary) }() // It is gone unless a step failed.
		if err := copyItem(next, source, name, j.work, temporary, true); err != nil {
			return fmt.Errorf("cannot write %s: %w", Quote(name), err)
		}
	}
	// As late as can be, since editors take no lock of ours.
	if err := expectItem(j.work, name, old); err != nil {
		return err
	}
	switch {
	case next.hasContent():
		return j.work.Rename(temporary, name)
	case next.Kind == noItem:
		return j.work.Remove(name)
	case next.Permissions == 0:
		return j.work.Mkdir(name, 0o777)
	default:
		if err := j.work.Mkdir(name, next.Permissions.Perm()); err != nil {
			return err
		}
		_ = j.work.Chmod(name, next.Permissions) // A file system that has no permissions may refuse.
		return nil
	}
}

func (j *journal) expectReachable(name string) error {
	reachable, err := inRealFolder(j.work, name)
	if err == nil && !reachable {
		return changedMeanwhile(name)
	}
	return err
}

func expectItem(root *os.Root, name string, want item) error {
	found, err := readItem(root, name)
	if err == nil && !found.matches(want) {
		return changedMeanwhile(name)
	}
	return err
}

func changedMeanwhile(name string) error {
	var blocked obstacles
	blocked.add(obstacleMoving, name)
	return blocked.err()
}

// end makes the work tree's state final.
func (j *journal) end(record applyRecord) error {
	// A file that a scanner holds open is no reason to undo the apply, and Git ignores it.
	_ = j.clearLitter(record)
	if err := os.Remove(j.path(journalRecord)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if own, err := os.OpenRoot(j.dir); err == nil {
		syncFolder(own, ".")
		own.Close()
	}
	discardTree(j.path(journalCopies)) // The next apply removes what is left.
	return nil
}
