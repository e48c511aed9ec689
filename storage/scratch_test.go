package storage

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestScratchSweepsOnlyItsOwnAbandonedFolders(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	live, err := NewScratch(parent)
	if err != nil {
		t.Fatal(err)
	}
	defer live.Remove()
	survives := map[string]bool{
		"notes.txt": true, "project/main.go": true, "project2/owner.lock": true, "coagent8-demo/repo": true, "coagent8-log": true,
		"coagent8-1/owner.lock": false,
	}
	for name := range survives {
		if err := Write(filepath.Join(parent, name), nil, WriteOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		old := time.Now().Add(-time.Hour)
		if err := os.Chtimes(filepath.Join(parent, entry.Name()), old, old); err != nil {
			t.Fatal(err)
		}
	}
	next, err := NewScratch(parent)
	if err != nil {
		t.Fatal(err)
	}
	next.Remove()
	survives[filepath.Join(filepath.Base(live.top), "d")] = true
	for name, want := range survives {
		if _, err := os.Stat(filepath.Join(parent, name)); (err == nil) != want {
			t.Errorf("%s: %v, want it kept: %v", name, err, want)
		}
	}
}
