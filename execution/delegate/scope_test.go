package delegate

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"coagent8/internal/contract"
	"coagent8/workspace"
)

// inSubfolder is a caller who works in app/.
func inSubfolder(t *testing.T) workspace.Workspace {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.Mkdir(filepath.Join(root, "app"), 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	return workspace.Workspace{Root: root, Dir: filepath.Join(root, "app")}
}

func TestNewScopeGivesPathsFromTheTop(t *testing.T) {
	where := inSubfolder(t)
	for given, want := range map[string]string{
		"src": "app/src", "./src/": "app/src", "src/**": "app/src", "src/*": "app/src", "[id].ts": "app/[id].ts",
		".": "app", "..": ".", "../docs": "docs",
		where.Root: ".", where.Dir: "app", filepath.Join(where.Root, "not", "yet"): "not/yet",
	} {
		if got, err := NewScope([]string{given}, where); err != nil || !slices.Equal(got, Scope{want}) {
			t.Errorf("%q gives %q, %v; want %q", given, got, err, want)
		}
	}
}

func TestNewScopeRefusesPatternsAndOtherPlaces(t *testing.T) {
	where := inSubfolder(t)
	for _, given := range []string{"", " ", "../..", "../../other", filepath.Dir(where.Root), where.Root + "2", "*.go", "src/**/a.go", "a?", "/*", "/**"} {
		if got, err := NewScope([]string{"src", given}, where); !contract.HasCode(err, contract.BadArgument("").Code) {
			t.Errorf("%q gives %q, %v; want a refusal", given, got, err)
		}
	}
}

func TestOutsideGoesByWholeSegmentsAndBothEndsOfARename(t *testing.T) {
	change := workspace.Change{Files: []workspace.File{
		{Path: "src"}, {Path: "src/a/b.go"}, {Path: "src2/a.go"}, {Path: "lib/src/a.go"}, {Path: "go.mod"}, {Path: "go.mod.bak"},
		{OldPath: "taken.go", Path: "src/taken.go"}, {OldPath: "src/given.go", Path: "given.go"},
	}}
	want := []string{"src2/a.go", "lib/src/a.go", "go.mod.bak", "taken.go", "given.go"}
	if got := (Scope{"src", "go.mod"}).Outside(change); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, everything := range []Scope{nil, {"src", "."}} {
		if got := everything.Outside(change); len(got) > 0 {
			t.Errorf("%q leaves out %q", everything, got)
		}
	}
}
