//go:build unix

package storage_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"coagent8/storage"
)

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	if info.Mode() != want {
		t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
	}
}

func TestModes(t *testing.T) {
	t.Parallel()
	for _, durable := range []bool{false, true} {
		path := filepath.Join(t.TempDir(), "folder", "file")
		must(t, storage.Write(path, nil, storage.WriteOptions{Durable: durable, Mode: 0o775}))
		wantMode(t, filepath.Dir(path), fs.ModeDir|0o700)
		wantMode(t, path, 0o775)
		must(t, storage.Write(path, nil, storage.WriteOptions{Durable: durable, UserFile: true}))
		wantMode(t, path, 0o775)
		must(t, storage.Write(path, nil, storage.WriteOptions{Durable: durable}))
		wantMode(t, path, 0o600)
	}
}

func TestOnlyUserFilesAreWrittenThroughLinks(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(root, "dotfiles", "app"), 0o700))
	must(t, os.Symlink("dotfiles/app", filepath.Join(root, "app")))
	link, target := filepath.Join(root, "app", "link"), filepath.Join(root, "dotfiles", "target")
	must(t, os.Symlink("../target", link))
	for _, content := range []string{"while it dangles", "once it exists"} {
		must(t, storage.Write(link, []byte(content), storage.WriteOptions{UserFile: true}))
		wantContent(t, target, content)
	}
	must(t, storage.Write(link, []byte("ours"), storage.WriteOptions{}))
	wantContent(t, target, "once it exists")
	wantMode(t, link, 0o600)

	loop := filepath.Join(root, "loop")
	must(t, os.Symlink("loop", loop))
	if storage.Write(loop, nil, storage.WriteOptions{UserFile: true}) == nil {
		t.Error("a loop of links was written")
	}
}

func TestSpecialFilesAreRefusedWithoutBlocking(t *testing.T) {
	t.Parallel()
	fifo := filepath.Join(t.TempDir(), "fifo")
	must(t, syscall.Mkfifo(fifo, 0o600))
	for _, path := range []string{fifo, os.DevNull, t.TempDir()} {
		if _, err := storage.Read(path, 10); err == nil {
			t.Errorf("%s was read", path)
		}
	}
	if storage.WriteRecord(fifo, note{}, storage.WriteOptions{}) == nil {
		t.Error("a record replaced a FIFO")
	}
}
