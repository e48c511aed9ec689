// Package sessions keeps conversations on disk, where any coagent8 process can
// continue, await or cancel them.
//
// A session is a folder, grouped by workspace. Its record changes only when a
// run ends, in one durable write. While a run goes on, it holds the lease and
// appends to a live log. So a live log with a free lease is a run that crashed.
package sessions

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"coagent8/internal/contract"
	"coagent8/storage"
)

// The files of a session's folder.
const (
	recordFile    = "session.json"
	liveFile      = "live.jsonl"
	historyFile   = "history.jsonl"
	leaseFile     = "lease.lock"
	holdFile      = "processes.lock"
	cancelFile    = "cancel"
	collectedFile = "collected"
)

// Store is all sessions of one data folder. It is safe for concurrent use.
type Store struct {
	folder    string
	noHistory bool
}

// Options configure a Store.
type Options struct {
	Folder string
	// NoHistory turns the event log off. Results are kept all the same.
	NoHistory bool
}

// NewStore does no I/O.
func NewStore(options Options) *Store {
	return &Store{folder: options.Folder, noHistory: options.NoHistory}
}

// Session is the place of one session, which may be used by any process.
type Session struct {
	Handle string

	store  *Store
	folder string
}

func (s Session) file(name string) string { return filepath.Join(s.folder, name) }

func (s *Store) shelf(workspace string) string {
	sum := sha256.Sum256([]byte(workspace))
	return filepath.Join(s.folder, hex.EncodeToString(sum[:8]))
}

func (s *Store) at(shelf, handle string) Session {
	return Session{Handle: handle, store: s, folder: filepath.Join(shelf, handle)}
}

// Open finds a session of this workspace. Its errors are SESSION_INVALID.
func (s *Store) Open(workspace, handle string) (Session, error) {
	if err := checkHandle(handle); err != nil {
		return Session{}, err
	}
	session := s.at(s.shelf(workspace), handle)
	if exists(session.file(recordFile)) {
		return session, nil
	}
	shelves, _ := os.ReadDir(s.folder) // With none, the session is simply unknown.
	for _, shelf := range shelves {
		if record, err := s.at(filepath.Join(s.folder, shelf.Name()), handle).record(); err == nil {
			return Session{}, contract.Errorf(contract.SessionInvalid,
				"The session %s belongs to another workspace, %s. Give that as %s.", handle, record.Workspace, contract.WorkspaceArgument)
		}
	}
	return Session{}, unknown(handle)
}

func unknown(handle string) error {
	return contract.Errorf(contract.SessionInvalid,
		"There is no session %s: it may be over 7 days old. List the sessions, or call again without the handle.", handle)
}

func (s Session) changed() time.Time {
	var latest time.Time
	for _, name := range []string{recordFile, liveFile} {
		if info, err := os.Stat(s.file(name)); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}

func (s Session) record() (Record, error) {
	var record Record
	switch err := storage.ReadRecord(s.file(recordFile), &record); {
	case errors.Is(err, fs.ErrNotExist):
		return record, unknown(s.Handle)
	case errors.Is(err, storage.ErrNewerFormat):
		return record, contract.Errorf(contract.SessionInvalid,
			"The session %s was written by a newer coagent8, and was left as it is. Upgrade coagent8 to use it.", s.Handle)
	case err != nil:
		return record, s.damaged(err.Error())
	case record.Handle != s.Handle:
		return record, s.damaged("its record names another session")
	}
	return record, nil
}

func (s Session) damaged(cause string) error {
	return contract.Errorf(contract.SessionInvalid,
		"The session %s cannot be read (%s). Other sessions are not affected. Call again without the handle.", s.Handle, cause)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
