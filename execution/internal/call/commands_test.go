package call

import (
	"os"
	"path/filepath"
	"testing"

	"coagent8/workspace"
)

func TestInitNoticeComesOnlyWhereInitWouldHelp(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"README.md", "api/go.mod", "done/go.mod", "done/.coagent8.json", "web/package.json"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for ws, want := range map[workspace.Workspace]string{
		{Root: filepath.Join(root, "api"), Dir: filepath.Join(root, "api")}: "No checks ran. The user can run `coagent8 init` to set up `go vet ./...`, `go test ./...`.",
		{Root: root, Dir: filepath.Join(root, "api")}:                       "No checks ran. The user can run `coagent8 init` in api to set up `go vet ./...`, `go test ./...`.",
		{Root: root, Dir: filepath.Join(root, "done")}:                      "",
		{Root: root, Dir: filepath.Join(root, "web")}:                       "",
	} {
		if got := initNotice(ws); got != want {
			t.Errorf("in %+v: got %q, want %q", ws, got, want)
		}
	}
}
