package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"coagent8/storage"
)

const (
	// maxFileBytes is generous because Claude Code keeps its state beside its servers.
	maxFileBytes = 256 << 20
	attempts     = 5
)

var errChanged = errors.New("another program keeps changing it")

// content is a file's bytes, or the lack of a file.
type content struct {
	data   []byte
	exists bool
}

func readContent(path string) (content, error) {
	data, err := storage.Read(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return content{}, nil
	}
	return content{data, true}, err
}

func (c content) equal(other content) bool {
	return c.exists == other.exists && bytes.Equal(c.data, other.data)
}

// revision works out what a host's file should hold, and amends its record to match.
type revision func(before content, rec *record) (content, error)

// revise is the one way to change a host's file. If the host writes to the file
// meanwhile, the change is worked out again from what it wrote.
func (r *run) revise(client, path, action string, next revision) (changed bool, err error) {
	for range attempts {
		if changed, err = r.reviseOnce(client, path, action, next); !errors.Is(err, errChanged) {
			break
		}
	}
	return changed, err
}

func (r *run) reviseOnce(client, path, action string, next revision) (bool, error) {
	before, err := readContent(path)
	if err != nil {
		return false, err
	}
	old, err := r.loadRecord(path)
	if err != nil {
		return false, err
	}
	rec := old
	rec.Client = client
	after, err := next(before, &rec)
	if err != nil {
		return false, err
	}
	if after.equal(before) {
		if rec.known && (!old.known || !slices.Equal(rec.Rules, old.Rules)) && !r.request.DryRun {
			err = r.saveRecord(rec) // A lost record was made anew, or a rule is ours no more.
		}
		return false, err
	}
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o200 == 0 {
		return false, errors.New("it is read-only")
	}
	change := Change{Client: client, Action: action, Path: path, before: digest(before.data)}
	if !r.request.DryRun {
		if change.Backup, err = r.backUp(client, path, before); err != nil {
			return false, fmt.Errorf("no backup could be made: %w", err)
		}
		rec.follow(before, after, change.Backup)
		// The record goes first: one that is ahead of its file does no harm.
		if err := r.saveRecord(rec); err != nil {
			return false, err
		}
		if err := replace(path, before, after); err != nil {
			return false, errors.Join(err, r.saveRecord(old))
		}
	}
	r.report.Changes = append(r.report.Changes, change)
	return true, nil
}

// backUp names a copy after its content, so that no backup replaces another.
func (r *run) backUp(client, path string, file content) (string, error) {
	if !file.exists {
		return "", nil
	}
	backup := filepath.Join(r.paths.Data, "backups", client, backupName(path, file.data))
	return backup, storage.Write(backup, file.data, storage.WriteOptions{Durable: true})
}

func backupName(path string, data []byte) string {
	return digest(data)[:12] + "-" + filepath.Base(path)
}

// replace swaps before for after, unless the file no longer holds before. No
// lock binds the hosts, so the time from the look to the rename must be short:
// the slow sync comes afterwards, and the backup covers a power cut in between.
func replace(path string, before, after content) error {
	now, err := readContent(path)
	if err != nil {
		return err
	}
	if !now.equal(before) {
		return errChanged
	}
	if !after.exists {
		// If the path is a link, the link was the user's.
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
		return os.Remove(target)
	}
	if err := storage.Write(path, after.data, storage.WriteOptions{UserFile: true}); err != nil {
		return err
	}
	if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
		_ = file.Sync() // The change is made, whether or not this file system can sync.
		file.Close()
	}
	return nil
}
