//go:build !windows

package acp

import (
	"os"
	"path/filepath"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends"
)

func TestWhatATurnAllows(t *testing.T) {
	t.Parallel()
	dir, outside := t.TempDir(), t.TempDir()
	for _, name := range []string{".git", ".github", "shared"} {
		if err := os.Mkdir(dir+"/"+name, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for name, target := range map[string]string{"out": outside, "dangling": outside + "/new", "meta": ".git", "here": ".", "hub": ".github", ".qwen": "shared"} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	check := func(kind sdk.ToolKind, write, want bool, paths ...string) {
		t.Helper()
		if got := (&toolCall{kind: kind, paths: paths}).fits(backends.Turn{Dir: dir, Write: write}); got != want {
			t.Errorf("%s of %q with Write = %v: allowed = %v", kind, paths, write, got)
		}
	}
	for _, path := range []string{"a.txt", "new/deep/a.txt", "here/a.txt", ".gitignore", ".github/workflows/ci.yml", ".env.example", "my.gemini/a"} {
		check(sdk.ToolKindEdit, true, true, dir+"/"+path)
		check(sdk.ToolKindEdit, false, false, dir+"/"+path)
		check(sdk.ToolKindRead, false, true, dir+"/"+path)
	}
	for _, path := range []string{"../a", "out/a", "out/../a", "dangling", ".git", ".GIT/config", "meta/config", "sub/.git/config"} {
		check(sdk.ToolKindEdit, true, false, dir+"/a.txt", dir+"/"+path)
	}
	for _, path := range []string{
		".gemini/settings.json", ".Gemini./settings.json", "sub/.opencode/plugin/a.js", "here/opencode.json", ".env",
		".github/hooks/a.json", "hub/hooks/a.json", ".qwen/settings.json", "shared/settings.json",
	} {
		check(sdk.ToolKindEdit, true, false, dir+"/a.txt", dir+"/"+path)
		check(sdk.ToolKindDelete, true, false, dir+"/"+path)
		check(sdk.ToolKindRead, true, true, dir+"/"+path)
	}
	check(sdk.ToolKindEdit, true, false)
	check(sdk.ToolKindEdit, true, false, "a.txt")
	check(sdk.ToolKindRead, true, false, outside+"/a")
	for _, kind := range []sdk.ToolKind{sdk.ToolKindExecute, sdk.ToolKindMove, sdk.ToolKindFetch, sdk.ToolKindSwitchMode, sdk.ToolKindOther, ""} {
		check(kind, true, false, dir+"/a.txt")
	}
}

func TestAReadableFolderIsOnlyRead(t *testing.T) {
	t.Parallel()
	listed := t.TempDir()
	turn := backends.Turn{Dir: t.TempDir(), Write: true, Readable: []string{listed}}
	for _, c := range []struct {
		kind sdk.ToolKind
		path string
		want bool
	}{{sdk.ToolKindRead, "a", true}, {sdk.ToolKindSearch, "a", true}, {sdk.ToolKindRead, "../a", false}, {sdk.ToolKindEdit, "a", false}} {
		if got := (&toolCall{kind: c.kind, paths: []string{listed + "/" + c.path}}).fits(turn); got != c.want {
			t.Errorf("%s of %s: allowed = %v", c.kind, c.path, got)
		}
	}
}
