package sessions

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"coagent8/storage"
)

// A sweep reads every session's folder, so turns must not pay for one. It is due
// once an hour, or when the histories may have grown by sweepSlack; it leaves
// that much room under the limit.
const (
	maxTotalHistory = 100 << 20
	sweepSlack      = 10 << 20
	sweepInterval   = time.Hour
	sweepRetry      = 5 * time.Minute

	sweepLockFile = "sweep.lock"
	sweptFile     = "swept"
	// tallyFile grows by one byte for each tallyUnit of history written. Appending
	// lets processes count together without a lock.
	tallyFile = "written"
	tallyUnit = 1 << 10
)

func (s *Store) tally(written int) {
	if file, err := os.OpenFile(filepath.Join(s.folder, tallyFile), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600); err == nil {
		_, _ = file.Write(make([]byte, (written+tallyUnit-1)/tallyUnit)) // The hourly sweep covers a failure.
		_ = file.Close()
	}
}

func (s *Store) sweepIsDue() bool {
	if tally, err := os.Stat(filepath.Join(s.folder, tallyFile)); err == nil && tally.Size()*tallyUnit >= sweepSlack {
		return true
	}
	swept, err := os.Stat(filepath.Join(s.folder, sweptFile))
	return err != nil || time.Since(swept.ModTime()).Abs() > sweepInterval
}

// Sweep removes, when that is due, the sessions that are past retention, then the
// oldest histories while all together are too large. What it cannot do now is
// left to the next.
func (s *Store) Sweep(ctx context.Context) {
	if !s.sweepIsDue() {
		return
	}
	held, err := storage.TryLock(filepath.Join(s.folder, sweepLockFile))
	if err != nil {
		return
	}
	defer func() { _ = held.Release() }()
	// A sweep that is cut short is repeated soon, but not after every turn.
	s.nextSweepIn(sweepRetry)
	_ = os.Remove(filepath.Join(s.folder, tallyFile))

	type history struct {
		Session
		changed time.Time
		size    int64
	}
	var histories []history
	var total int64
	// In a new order each time, so that sweeps which are cut short add up.
	all := s.all()
	rand.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	for _, session := range all {
		if ctx.Err() != nil {
			break
		}
		changed := session.changed()
		if session.expired(changed) {
			session.evict(func(Record) { session.remove() })
		}
		if info, err := os.Stat(session.file(historyFile)); err == nil {
			histories, total = append(histories, history{session, changed, info.Size()}), total+info.Size()
		}
	}
	slices.SortFunc(histories, func(a, b history) int { return a.changed.Compare(b.changed) })
	for _, old := range histories {
		if total <= maxTotalHistory-sweepSlack {
			break
		}
		old.evict(func(record Record) {
			if !record.Unapplied && os.Remove(old.file(historyFile)) == nil {
				total -= old.size
			}
		})
	}
	if ctx.Err() == nil {
		s.nextSweepIn(sweepInterval)
	}
}

func (s *Store) nextSweepIn(wait time.Duration) {
	// Without the mark, sweeps only come more often.
	mark, at := filepath.Join(s.folder, sweptFile), time.Now().Add(wait-sweepInterval)
	_ = touch(mark)
	_ = os.Chtimes(mark, at, at)
}

func (s *Store) all() []Session {
	var found []Session
	shelves, _ := os.ReadDir(s.folder)
	for _, shelf := range shelves {
		entries, _ := os.ReadDir(filepath.Join(s.folder, shelf.Name()))
		for _, entry := range entries {
			if checkHandle(entry.Name()) == nil {
				found = append(found, s.at(filepath.Join(s.folder, shelf.Name()), entry.Name()))
			}
			sweepTag(filepath.Join(s.folder, shelf.Name()), entry)
		}
	}
	return found
}

// expired goes by the folder's own age where a crash left no record in it.
func (s Session) expired(changed time.Time) bool {
	if info, err := os.Stat(s.folder); changed.IsZero() && err == nil {
		return time.Since(info.ModTime()) > sweepInterval
	}
	return time.Since(changed) > retention
}

// evict runs remove under the lease, unless the session is running or belongs to
// a newer coagent8.
func (s Session) evict(remove func(Record)) {
	held, err := storage.TryLock(s.file(leaseFile))
	if err != nil {
		return
	}
	var record Record
	if !errors.Is(storage.ReadRecord(s.file(recordFile), &record), storage.ErrNewerFormat) {
		remove(record)
	}
	_ = held.Release()
	// A lock file may go only now: handles are never reused, so whoever takes a
	// new one finds no record, and stops there.
	if !exists(s.file(recordFile)) && !exists(s.file(historyFile)) {
		_ = storage.RemoveTree(s.folder)
		_ = os.Remove(s.pendingMark())
		_ = os.Remove(filepath.Dir(s.pendingMark()))
		_ = os.Remove(filepath.Dir(s.folder)) // Only an empty shelf goes.
	}
}

func (s Session) remove() {
	// The lease may have been used between the first look and now.
	if changed := s.changed(); changed.IsZero() || time.Since(changed) > retention {
		_ = os.Remove(s.file(recordFile))
		_ = os.Remove(s.file(historyFile))
	}
}
