package project

import (
	"os"
	"path/filepath"
	"testing"
)

// files are contents by slash path.
type files map[string]string

func folderWith(t *testing.T, contents files) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range contents {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestFolderIsTheNearestProject(t *testing.T) {
	root := folderWith(t, files{
		"go.mod": "", "docs/Makefile": "", "docs/requirements.txt": "", "odd/go.mod/file": "", "odd/.sln": "",
		"api/go.mod": "", "api/inner/deep/a.go": "", "api/tools/.coagent8.json": "", "win/App.csproj": "",
		"web/package.json": "", "web/node_modules/dep/package.json": "",
		"env/pyvenv.cfg": "", "env/lib/dep/setup.py": "", "conda/conda-meta/history": "", "conda/lib/setup.py": "",
	})
	for dir, want := range map[string]string{
		".": "", "docs": "", "odd": "", "missing": "", "..": "",
		"api": "api", "api/inner/deep": "api", "api/tools": "api/tools", "win": "win",
		"web/node_modules/dep": "web", "env/lib/dep": "", "conda/lib": "",
	} {
		if got := Folder(root, filepath.Join(root, dir)); got != want {
			t.Errorf("from %s: got %q, want %q", dir, got, want)
		}
	}
}
