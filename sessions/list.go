package sessions

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"coagent8/internal/contract"
)

// listWorkers share the two looks at a file that each session costs.
const listWorkers = 4

// List returns a workspace's sessions, the most recently changed first.
func (s *Store) List(workspace string) ([]Session, error) {
	found, err := s.onShelf(s.shelf(workspace))
	return latestFirst(found), err
}

// ListAll is List for every workspace.
func (s *Store) ListAll() ([]Session, error) {
	found, err := s.onEveryShelf()
	return latestFirst(found), err
}

// onShelf goes by names alone, so it includes folders that have no record.
func (s *Store) onShelf(shelf string) ([]Session, error) {
	entries, err := os.ReadDir(shelf)
	found := make([]Session, 0, len(entries))
	for _, entry := range entries {
		if checkHandle(entry.Name()) == nil {
			found = append(found, s.at(shelf, entry.Name()))
		}
	}
	return found, unlisted(err)
}

func (s *Store) onEveryShelf() (found []Session, err error) {
	shelves, err := os.ReadDir(s.folder)
	err = unlisted(err)
	for _, shelf := range shelves {
		if shelf.IsDir() {
			more, failure := s.onShelf(filepath.Join(s.folder, shelf.Name()))
			found, err = append(found, more...), cmp.Or(err, failure)
		}
	}
	return found, err
}

func unlisted(err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return contract.Errorf(contract.HistoryError, "The sessions cannot be listed: %v. Check the data folder's permissions.", err)
}

// latestFirst also drops those that have no record.
func latestFirst(all []Session) []Session {
	type dated struct {
		at      int
		changed int64
	}
	dates := make([]dated, len(all))
	var workers sync.WaitGroup
	for first := range listWorkers {
		workers.Go(func() {
			for i := first; i < len(all); i += listWorkers {
				dates[i].at = -1
				if stored, ok := all[i].modified(recordFile); ok {
					live, _ := all[i].modified(liveFile)
					dates[i] = dated{i, max(stored, live)}
				}
			}
		})
	}
	workers.Wait()
	slices.SortFunc(dates, func(a, b dated) int { return cmp.Or(cmp.Compare(b.changed, a.changed), a.at-b.at) })
	sorted := make([]Session, 0, len(all))
	for _, date := range dates {
		if date.at >= 0 {
			sorted = append(sorted, all[date.at])
		}
	}
	return sorted
}

func (s Session) modified(name string) (unixNano int64, exists bool) {
	info, err := os.Stat(s.folder + string(filepath.Separator) + name)
	if err != nil {
		return 0, false
	}
	return info.ModTime().UnixNano(), true
}

// UntouchedSince reports that the session was made, and last changed, before that time.
func (s Session) UntouchedSince(moment time.Time) bool {
	const coarsestClock = 2 * time.Second // Of a file system.
	return s.changed().Add(coarsestClock).Before(moment)
}
