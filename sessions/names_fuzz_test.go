package sessions

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A name is a plain file name that cannot be taken for a handle, and no word finds a session by chance.
func FuzzNames(f *testing.F) {
	for _, seed := range []string{"fix-retry", "LAST", "abcdef", "\u212a", "a/../b", handlePrefix, ""} {
		f.Add(seed)
	}
	store, handle := NewStore(Options{Folder: f.TempDir()}), NewHandle()
	lease, err := store.Create(Record{Handle: handle, Workspace: here})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = lease.Release() })
	plain, digits := regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`), regexp.MustCompile(`^([0-9a-f]{6,}|last)$`)
	f.Fuzz(func(t *testing.T, name string) {
		word := strings.ToLower(name)
		if CheckName(name) == nil && (!plain.MatchString(word) || digits.MatchString(word) || checkHandle(word) == nil) {
			t.Fatalf("%q can name a session", name)
		}
		if found, err := store.Match(here, word); err == nil && (len(found) != 1 || !strings.Contains(found[0], word) || len(word) < fewestDigits) {
			t.Fatalf("%q finds %q", word, found)
		}
	})
}

// A watcher sees the same, wherever a write is torn.
func FuzzTail(f *testing.F) {
	const begin = `{"format":1,"at":"2030-01-01T00:00:00Z","kind":"begin","run":1}` + "\n"
	f.Add(begin+`{"kind":"text","text":"é"}`+"\n{\n"+`{"kind":"activity","text":"b"}`+"\n", uint16(88))
	f.Add(begin+begin+`{"kind":"text"`, uint16(9))
	lease, err := NewStore(Options{Folder: f.TempDir()}).Create(Record{Handle: NewHandle(), Workspace: here})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = lease.Release() })
	f.Fuzz(func(t *testing.T, content string, cut uint16) {
		watch := func(pieces ...string) (seen []string) {
			log, err := os.Create(lease.file(liveFile))
			must(t, err)
			defer log.Close()
			tail := lease.Tail(1)
			defer tail.Close()
			for _, piece := range pieces {
				_, err := log.WriteString(piece)
				must(t, err)
				for _, one := range tail.Next() {
					seen = append(seen, string(one.Kind), one.Text)
				}
			}
			return seen
		}
		at := int(cut) % (len(content) + 1)
		if whole, torn := watch(content), watch(content[:at], content[at:], ""); !slices.Equal(whole, torn) {
			t.Fatalf("torn at %d, %q became %q", at, whole, torn)
		}
	})
}
