// Package dismissal keeps the findings that the user has accepted in a repository.
// They lie in the data folder, where no change under review can add one.
package dismissal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/review"
	"coagent8/storage"
	"coagent8/storage/config"
)

const lockPatience = 5 * time.Second

// Entry is a finding as it was when it was dismissed. Its Dismissed has the reason.
type Entry struct {
	review.Finding
	At time.Time `json:"at"`
}

type record struct {
	Entries []Entry `json:"dismissed"`
}

// Store is one repository's dismissals, which all its worktrees share.
type Store struct{ file string }

// For finds the store of the repository at root.
func For(paths config.Paths, root string) Store {
	return Store{paths.State("dismissed", fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(project.Home(root)))))}
}

// List has the oldest first.
func (s Store) List() ([]Entry, error) {
	var stored record
	if err := storage.ReadRecord(s.file, &stored); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, contract.Errorf(contract.HistoryError, "The dismissed findings cannot be read, so none counts: %v. Mend or remove that file.", err)
	}
	return stored.Entries, nil
}

// Findings are those of List.
func (s Store) Findings() ([]review.Finding, error) {
	entries, err := s.List()
	var findings []review.Finding
	for _, entry := range entries {
		findings = append(findings, entry.Finding)
	}
	return findings, err
}

// Add replaces an entry with the same id.
func (s Store) Add(ctx context.Context, entry Entry) error {
	return s.update(ctx, entry.ID, entry)
}

// Remove does nothing if there is no such entry.
func (s Store) Remove(ctx context.Context, id string) error { return s.update(ctx, id) }

func (s Store) update(ctx context.Context, id string, replacement ...Entry) error {
	ctx, stop := context.WithTimeout(ctx, lockPatience)
	defer stop()
	held, err := storage.Lock(ctx, s.file+".lock")
	if err == nil {
		defer func() { _ = held.Release() }() // It ends with the process in any case.
		entries, unread := s.List()
		if unread != nil {
			return unread
		}
		entries = append(slices.DeleteFunc(entries, func(entry Entry) bool { return entry.ID == id }), replacement...)
		err = storage.WriteRecord(s.file, record{entries}, storage.WriteOptions{Durable: true})
	}
	if err != nil {
		return contract.Errorf(contract.HistoryError, "The dismissed findings could not be saved: %v. Check the data folder.", err)
	}
	return nil
}
