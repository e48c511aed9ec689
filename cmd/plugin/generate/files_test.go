//go:build !windows

package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestCommittedFilesAreCurrent(t *testing.T) {
	t.Chdir("../../..")
	out := t.TempDir()
	if err := run(t.Context(), "", out); err != nil {
		t.Fatal(err)
	}
	// The second walk finds a file that is generated no more.
	for root, start := range map[string]string{out: ".", ".": folder} {
		err := fs.WalkDir(os.DirFS(root), start, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			want, errWant := os.ReadFile(filepath.Join(out, path))
			if got, _ := os.ReadFile(path); errWant != nil {
				t.Errorf("%s is not generated. Delete it.", path)
			} else if root == out && !bytes.Equal(got, want) {
				t.Errorf("%s is out of date. Run `go run ./cmd/plugin/generate`.", path)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
