package sessions

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"coagent8/storage"
)

const (
	workFolder = "work"
	// CheckoutsFolder is the part of that folder which closing always discards.
	CheckoutsFolder = "checkouts"
	tagPrefix       = "tag-"
)

// Reserve returns a folder for a flow's own files, which lasts as long as the
// session. The session need not have been created yet.
func (s *Store) Reserve(workspace, handle string) (string, error) {
	folder := s.at(s.shelf(workspace), handle).file(workFolder)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(folder)
}

// Unreserve removes that folder if the session was never created.
func (s *Store) Unreserve(workspace, handle string) {
	if session := s.at(s.shelf(workspace), handle); !exists(session.file(recordFile)) {
		_ = storage.RemoveTree(session.folder) // Else a sweep does.
	}
}

// DiscardWork removes that folder, or only its checkouts while a patch waits to be
// applied. What stays goes with the session.
func (l *Lease) DiscardWork() {
	folder := l.file(workFolder)
	if l.Record.Unapplied {
		folder = filepath.Join(folder, CheckoutsFolder)
	} else {
		l.Record.Patch = nil
	}
	_ = storage.RemoveTree(folder)
}

type tag struct {
	Handle string `json:"handle"`
}

// Tag lets Tagged find a session by a name of hex digits. It only saves work, so
// it reports no failure.
func (s *Store) Tag(workspace, name, handle string) {
	_ = storage.WriteRecord(filepath.Join(s.shelf(workspace), tagPrefix+name), tag{handle}, storage.WriteOptions{})
}

// Tagged returns the record of the session last given that name, or an empty one.
func (s *Store) Tagged(workspace, name string) Record {
	record, _ := s.tagged(s.shelf(workspace), tagPrefix+name)
	return record
}

func (s *Store) tagged(shelf, file string) (Record, error) {
	var found tag
	if err := cmp.Or(storage.ReadRecord(filepath.Join(shelf, file), &found), checkHandle(found.Handle)); err != nil {
		return Record{}, err
	}
	return s.at(shelf, found.Handle).record()
}

// sweepTag removes a shelf's entry if it is a tag that has outlived its session.
func sweepTag(shelf string, entry os.DirEntry) {
	if !strings.HasPrefix(entry.Name(), tagPrefix) {
		return
	}
	if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > retention {
		_ = os.Remove(filepath.Join(shelf, entry.Name()))
	}
}
