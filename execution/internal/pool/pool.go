// Package pool gives private checkouts homes at stable paths, so that copies and
// build caches serve the next call too. It knows nothing of what is in a home.
package pool

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"coagent8/storage"
)

const (
	lockSuffix = ".lock"
	noteSuffix = ".json"
	// spare is the use of the slots in which workers' homes wait.
	spare = "spare"
)

// Pool is a folder with a shelf for each workspace, and slots on each shelf. A slot
// is a home, with a lock and a note beside it.
type Pool struct{ Dir string }

// note is what is known of a slot's last use.
type note struct {
	Used time.Time `json:"used"`
	// Hold is set until the slot is released. A killed owner's lock ends at once,
	// while its processes, which hold this file, are still being stopped.
	Hold string `json:"hold,omitempty"`
	// Temp is the slot's temporary folder, which exists only while it is in use.
	Temp string `json:"temp,omitempty"`
	// Owner is whose home waits in a spare slot, and Content what they left in it.
	Owner   string `json:"owner,omitempty"`
	Content string `json:"content,omitempty"`
}

// Slot is a home that one call has to itself.
type Slot struct {
	Home string
	// Hold is for proc.Spec.Hold, for every process that works there.
	Hold string

	lock *storage.Held
	note note
}

func (p Pool) shelf(root string) string {
	return filepath.Join(p.Dir, fmt.Sprintf("%.4x", sha256.Sum256([]byte(root))))
}

func (p Pool) home(root, use string, number int) string {
	return filepath.Join(p.shelf(root), fmt.Sprint(use, number))
}

func readNote(home string) (found note) {
	_ = storage.ReadRecord(home+noteSuffix, &found) // Without one, the slot is as new.
	return found
}

// take gives storage.ErrLocked for a slot that is in use.
func take(home string) (*Slot, error) {
	lock, err := storage.TryLock(home + lockSuffix)
	if err != nil {
		return nil, err
	}
	slot := &Slot{Home: home, lock: lock, note: readNote(home)}
	if slot.note.Hold != "" && storage.IsHeld(slot.note.Hold) {
		return nil, errors.Join(storage.ErrLocked, lock.Release())
	}
	removeTemp(slot.note.Temp)
	return slot, nil
}

// Lease takes the first free slot for a use. hold is the file that the call's
// processes hold, if there is one.
func (p Pool) Lease(root, use, hold string) (*Slot, error) {
	for number := 0; ; number++ {
		slot, err := take(p.home(root, use, number))
		if errors.Is(err, storage.ErrLocked) {
			continue
		} else if err != nil {
			return nil, err
		}
		slot.Hold = cmp.Or(hold, slot.Home+".hold")
		slot.note.Hold, slot.note.Used = slot.Hold, time.Now()
		if err := slot.save(); err != nil {
			return nil, errors.Join(err, slot.lock.Release())
		}
		return slot, nil
	}
}

// IsCold says that the first slot for a use has no home yet.
func (p Pool) IsCold(root, use string) bool { return !storage.Exists(p.home(root, use, 0)) }

func (s *Slot) save() error {
	return storage.WriteRecord(s.Home+noteSuffix, s.note, storage.WriteOptions{})
}

// Release frees the slot. Its processes must be gone.
func (s *Slot) Release() {
	removeTemp(s.note.Temp)
	s.note.Hold, s.note.Used = "", time.Now()
	_ = s.save() // Else the slot is free once the hold is.
	_ = s.lock.Release()
}

// Park moves a worker's home, which must have no live process and nothing that is
// not recorded, into the pool. A worker's own path has to stay with its session, for
// which its CLI keeps the conversation. If the move fails, the home stays there.
func (p Pool) Park(root, home, owner, content string) {
	for number := 0; storage.Exists(home); number++ {
		slot, err := take(p.home(root, spare, number))
		if errors.Is(err, storage.ErrLocked) {
			continue
		} else if err != nil {
			return
		}
		if storage.Exists(slot.Home) {
			_ = slot.lock.Release()
			continue
		}
		// The note comes first, or after a kill an earlier one would speak for this home.
		if slot.note = (note{Owner: owner, Content: content}); slot.save() == nil {
			_ = os.Rename(home, slot.Home)
		}
		slot.Release()
		return
	}
}

// Reclaim moves a parked home to a path where there is none: the owner's, or else the
// one that has waited longest. It says what the owner left there, if it is theirs.
func (p Pool) Reclaim(root, home, owner string) (content string, own bool) {
	// Workers that start together all choose the same. Were the losers to make new homes, the pool would grow for ever.
	for lost := map[string]bool{}; ; {
		var best string
		var chosen note
		for _, candidate := range homesOn(p.shelf(root)) {
			found := readNote(candidate)
			if strings.HasPrefix(filepath.Base(candidate), spare) && !lost[candidate] &&
				(best == "" || found.Owner == owner || chosen.Owner != owner && found.Used.Before(chosen.Used)) {
				best, chosen = candidate, found
			}
		}
		if best == "" {
			return "", false
		}
		lost[best] = true
		slot, err := take(best)
		if err != nil {
			continue
		}
		err = os.Rename(best, home)
		_ = slot.lock.Release()
		switch {
		case err == nil && slot.note.Owner == owner:
			return slot.note.Content, true
		case !errors.Is(err, os.ErrNotExist):
			return "", false
		}
	}
}

// homesOn lists real folders only, so that nothing is deleted through a link. A
// slot's temporary folder may lie among them.
func homesOn(shelf string) (homes []string) {
	entries, _ := os.ReadDir(shelf)
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), tempPrefix) {
			homes = append(homes, filepath.Join(shelf, entry.Name()))
		}
	}
	return homes
}
