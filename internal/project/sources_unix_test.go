//go:build !windows

package project

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSourcesFollowNoLinkOfTheProjects(t *testing.T) {
	top := folderWith(t, files{"p/package.json": "", "p/setup.py": "", "private/package.json": "", "private/node_modules/a": "", "private/lib/python3/site-packages/a": ""})
	for _, link := range []string{"node_modules", ".venv", "linked"} {
		if err := os.Symlink("../private", filepath.Join(top, "p", link)); err != nil {
			t.Fatal(err)
		}
	}
	if got := sourcesIn(t, top, []string{"linked"}); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestSourcesKnowGosOwnSettings(t *testing.T) {
	top := folderWith(t, files{"p/go.mod": "require example.com/a v1.0.0", "mods/example.com/a": "", "sdk/bin/go": "", "sdk/src/runtime/runtime.go": ""})
	if err := os.WriteFile(top+"/settings", []byte("GOMODCACHE="+top+"/mods\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(top+"/sdk/bin/go", 0o700); err != nil {
		t.Fatal(err)
	}
	if got := sourcesIn(t, top, nil, "GOENV=~/settings", "PATH=~/sdk/bin"); got != "sdk/src mods/example.com" {
		t.Errorf("got %q", got)
	}
}
