package storage_test

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"coagent8/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestReadersNeverSeeAPartialWrite(t *testing.T) {
	t.Parallel()
	const size = 64 << 10
	path := filepath.Join(t.TempDir(), "new", "folder", "file")
	must(t, storage.Write(path, make([]byte, size), storage.WriteOptions{}))
	var writers sync.WaitGroup
	for writer := range byte(4) {
		writers.Go(func() {
			for range 10 {
				if err := storage.Write(path, bytes.Repeat([]byte{writer}, size), storage.WriteOptions{Durable: writer == 0}); err != nil {
					t.Error(err)
				}
				if got, err := storage.Read(path, size); err != nil || len(got) != size || bytes.Count(got, got[:1]) != size {
					t.Errorf("read %d bytes, short or mixed: %v", len(got), err)
				}
			}
		})
	}
	writers.Wait()
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestFailedWriteLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	path := filepath.Join(folder, "taken")
	must(t, os.MkdirAll(filepath.Join(path, "inner"), 0o700))
	for _, options := range []storage.WriteOptions{{}, {Durable: true}, {UserFile: true}} {
		if storage.Write(path, []byte("x"), options) == nil {
			t.Errorf("%+v replaced a folder", options)
		}
	}
	if entries, _ := os.ReadDir(folder); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestReadIsBounded(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "file")
	if _, err := storage.Read(path, 4); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	must(t, os.WriteFile(path, []byte("1234"), 0o600))
	for _, limit := range []int64{4, math.MaxInt64} {
		if got, err := storage.Read(path, limit); err != nil || string(got) != "1234" {
			t.Errorf("limit %d gave %q, %v", limit, got, err)
		}
	}
	if _, err := storage.Read(path, 3); !errors.Is(err, storage.ErrTooLarge) {
		t.Errorf("a long file gave %v", err)
	}
}

type note struct {
	Text string `json:"text,omitempty"`
}

func TestRecordsRoundTrip(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "record.json")
	for text, want := range map[string]string{"": `{"format":1}`, "<a>": `{"format":1,"text":"<a>"}`} {
		must(t, storage.WriteRecord(path, note{text}, storage.WriteOptions{}))
		wantContent(t, path, want+"\n")
		var got map[string]string
		must(t, storage.ReadRecord(path, &got))
		if got["text"] != text || len(got) > 1 {
			t.Errorf("read %v, want only the text %q", got, text)
		}
	}
	for _, record := range []any{nil, []int{1}, map[string]int{"format": 2}} {
		if storage.WriteRecord(path, record, storage.WriteOptions{}) == nil {
			t.Errorf("%v was written", record)
		}
	}
}

func TestDamagedRecordsAreReplacedAndNewerOnesKept(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "record.json")
	for content, want := range map[string]error{
		`{"format":2,"text":[]}`:     storage.ErrNewerFormat,
		`{"a": {}, "format": 10}`:    storage.ErrNewerFormat,
		`{"text": "a", "format": 1}`: nil,
		`{"format":1,"text":"a`:      storage.ErrCorrupt,
		`{"format":1,"text":1}`:      storage.ErrCorrupt,
		`{"format":1}{}`:             storage.ErrCorrupt,
		`{"format":"1"}`:             storage.ErrCorrupt,
		`{}`:                         storage.ErrCorrupt,
		"":                           storage.ErrCorrupt,
		strings.Repeat("\x00", 64):   storage.ErrCorrupt,
	} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		if err := storage.ReadRecord(path, &note{}); !errors.Is(err, want) {
			t.Errorf("reading %q gave %v, want %v", content, err, want)
		}
		err := storage.WriteRecord(path, note{}, storage.WriteOptions{})
		if !errors.Is(want, storage.ErrNewerFormat) {
			must(t, err)
			content = "{\"format\":1}\n"
		} else if !errors.Is(err, want) {
			t.Errorf("writing over %q gave %v", content, err)
		}
		wantContent(t, path, content)
	}
}
