package sessions

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"coagent8/internal/contract"
)

const (
	here = "/projects/here"
	day  = 24 * time.Hour
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, code contract.Code, part string) {
	t.Helper()
	if !contract.HasCode(err, code) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %s with %q", err, code, part)
	}
}

func newStore(t *testing.T) *Store { return NewStore(Options{Folder: t.TempDir()}) }

// leased makes a session that is running.
func leased(t *testing.T, store *Store) *Lease {
	t.Helper()
	lease, err := store.Create(Record{Handle: NewHandle(), Workspace: here, Used: time.Now()})
	must(t, err)
	t.Cleanup(func() { _ = lease.Release() })
	return lease
}

// aged makes a running session that last changed that long ago, with a history
// of that size.
func aged(t *testing.T, store *Store, age time.Duration, historyBytes int64) *Lease {
	t.Helper()
	lease := leased(t, store)
	must(t, touch(lease.file(historyFile)))
	must(t, os.Truncate(lease.file(historyFile), historyBytes))
	backdate(t, lease.file(recordFile), age)
	return lease
}

func idle(t *testing.T, lease *Lease) Session {
	t.Helper()
	must(t, lease.Release())
	return lease.Session
}

func backdate(t *testing.T, path string, age time.Duration) {
	t.Helper()
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
}

// stored joins all that the store has on disk. Windows cannot read a held lock.
func stored(t *testing.T, store *Store) string {
	t.Helper()
	var all strings.Builder
	must(t, filepath.Walk(store.folder, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() || filepath.Ext(path) == ".lock" {
			return err
		}
		content, err := os.ReadFile(path)
		all.Write(content)
		return err
	}))
	return all.String()
}

func pages(t *testing.T, session Session, limit int) []Page {
	t.Helper()
	var all []Page
	for offset := int64(0); offset > 0 || all == nil; {
		page, err := session.History(offset, limit)
		must(t, err)
		all, offset = append(all, page), page.Next
	}
	return all
}

func transcript(t *testing.T, session Session) string {
	t.Helper()
	var all strings.Builder
	for _, page := range pages(t, session, MaxPageEvents) {
		for _, event := range page.Events {
			all.WriteString(event.Text)
		}
	}
	return all.String()
}
