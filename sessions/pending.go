package sessions

import (
	"os"
	"path/filepath"
	"slices"
)

// pendingFolder has an empty file for each session of a workspace whose detached work
// nobody has collected. Every result reads it, so it must not take a look at each session.
const pendingFolder = "pending"

func (s Session) pendingMark() string {
	return filepath.Join(filepath.Dir(s.folder), pendingFolder, s.Handle)
}

// MarkPending holds until the result is collected, or another run begins.
func (l *Lease) MarkPending() error {
	if err := os.MkdirAll(filepath.Dir(l.pendingMark()), 0o700); err != nil {
		return err
	}
	return touch(l.pendingMark())
}

// Pending returns the marked sessions of a workspace, the most recently changed first.
func (s *Store) Pending(workspace string) (found []Session) {
	shelf := s.shelf(workspace)
	marks, _ := os.ReadDir(filepath.Join(shelf, pendingFolder)) // Usually there is none.
	for _, mark := range marks {
		if session := s.at(shelf, mark.Name()); checkHandle(session.Handle) == nil && exists(session.file(recordFile)) {
			found = append(found, session)
		}
	}
	slices.SortFunc(found, func(a, b Session) int { return b.changed().Compare(a.changed()) })
	return found
}
