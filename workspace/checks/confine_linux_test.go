package checks

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

// confined lays out a throwaway home, with a workspace and a data folder in it.
func confined(t *testing.T, commands ...string) Options {
	t.Helper()
	options := inPlace(t, commands...)
	home := options.Dir
	data := filepath.Join(home, "data")
	options.Dir, options.Workspace = filepath.Join(data, "checkout"), filepath.Join(home, "projects/app")
	options.Env = options.Env.With("HOME", home)
	options.Confine = &Confinement{Temp: filepath.Join(data, "temp"), Protected: []string{options.Workspace, data}}
	writeFiles(t, home, map[string]string{"data/checkout/own": "own", "projects/app/file": "kept", ".cargo/bin/file": "kept"})
	return options
}

func writeFiles(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func wantAll(t *testing.T, options Options, status Status) []Result {
	t.Helper()
	results := Run(t.Context(), options)
	if len(results) != len(options.Commands) {
		t.Fatalf("got %s", world.JSON(results))
	}
	for _, got := range results {
		if got.Status != status || got.Confined == nil || !*got.Confined || strings.Contains(got.Note, noteDenied) != (status == Fail) {
			t.Errorf("want a confined %s, got %s", status, world.JSON(got))
		}
	}
	return results
}

func TestWritesOutsideFail(t *testing.T) {
	t.Parallel()
	options := confined(t,
		`echo x >~/new`, `mkdir ~/folder`, `echo x >../beside`, `echo x >~/.cargo/bin/file`,
		`echo x >>~/projects/app/file`, `rm ~/projects/app/file`,
		`ln -s ~/projects/app link && echo x >link/file`,
		`perl -e 'truncate("$ENV{HOME}/projects/app/file", 0) or die $!'`,
		`mv own ~/projects/app/file`, `mv ~/projects/app/file taken`)
	options.Commands = append(options.Commands, `ln ~/projects/app/file hard; echo x >hard; echo x >~/new`)
	wantAll(t, options, Fail)
	if data, err := os.ReadFile(filepath.Join(options.Workspace, "file")); string(data) != "kept" {
		t.Errorf("the workspace's file holds %q (%v)", data, err)
	}

	options.Prepare, options.Commands = `echo x >~/new`, nil
	got := Run(t.Context(), options)
	if len(got) != 1 || got[0].Status != Fail || got[0].Note != "prepare. "+noteDenied {
		t.Errorf("got %s", world.JSON(got))
	}
}

func TestWritesInsidePass(t *testing.T) {
	t.Parallel()
	options := confined(t,
		// mv would hide a refused rename by copying.
		`mkdir a && perl -e 'rename("own", "a/own") && rename("a/own", "$ENV{TMPDIR}/own") or die $!'`,
		`: >"$TMPDIR/own" && rm "$(mktemp)" && mkfifo fifo && rmdir a`,
		`echo x >/dev/null && echo x >/dev/stderr && : <>/dev/ptmx`,
		`echo x >~/extra/file`, `echo x >~/elsewhere/file # uv`, `echo x >~/.cargo/registry/file # cargo`,
		`echo x >~/from-file/file # go`, `test ! -e ~/.gradle`)
	home := options.Env.Home()
	writeFiles(t, home, map[string]string{".config/go/env": "GOCACHE=" + home + "/from-file\n"})
	options.Env = options.Env.With("UV_CACHE_DIR", home+"/elsewhere")
	options.Confine.Writable = []string{"~/extra", "build"}
	if note := wantAll(t, options, Pass)[0].Note; !strings.Contains(note, `"build" in checks.writable was ignored: it is relative`) {
		t.Errorf("note = %q", note)
	}
}

func TestACacheCannotOpenWhatIsProtected(t *testing.T) {
	t.Parallel()
	for _, place := range []string{".", "projects", "projects/app", "projects/app/cache", "link", ".cargo/bin"} {
		options := confined(t, `mkdir -p "$UV_CACHE_DIR" && echo x >"$UV_CACHE_DIR/new" # uv`)
		home := options.Env.Home()
		if err := os.Symlink(options.Workspace, filepath.Join(home, "link")); err != nil {
			t.Fatal(err)
		}
		options.Env = options.Env.With("UV_CACHE_DIR", filepath.Join(home, place)).With("PATH", home+"/.cargo/bin:"+os.Getenv("PATH"))
		wantAll(t, options, Fail)
	}
}

func TestALinkInPlaceOfAWritableFolderOpensNothing(t *testing.T) {
	t.Parallel()
	options := confined(t, `rmdir ~/extra/inner && ln -s ~/projects/app ~/extra/inner`)
	options.Confine.Writable = []string{"~/extra", "~/extra/inner"}
	wantAll(t, options, Pass)
	options.Commands = []string{`echo x >~/projects/app/file`}
	wantAll(t, options, Fail)
}

func TestAConfinedTreeIsEnded(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := confined(t, "trap '' TERM; setsid sleep 600 & echo $! >pid; wait")
	done := make(chan []Result, 1)
	go func() { done <- Run(ctx, options) }()
	world.PID(t, filepath.Join(options.Dir, "pid"))
	cancel()
	wantResults(t, <-done, Result{Command: options.Commands[0], Status: NotRun, Note: "cancelled", Confined: new(true)})
	wantGone(t, options)
}

func TestAGoModulePassesConfined(t *testing.T) {
	t.Parallel()
	options := confined(t, "go build ./...", `test -n "$(ls ~/.cache/go-build)"`)
	options.Env = options.Env.With("GOPROXY", "off").With("CGO_ENABLED", "0")
	writeFiles(t, options.Dir, map[string]string{
		"go.mod":     "module example\n",
		"example.go": "package example\n",
		"example_test.go": `package example
import ("os"; "testing")
func TestWrite(t *testing.T) { if err := os.WriteFile(t.TempDir()+"/file", nil, 0o600); err != nil { t.Fatal(err) } }
`,
	})
	wantAll(t, options, Pass)

	// A test needs the standard library, which an empty cache would have to compile.
	cache, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	options.Env = options.Env.With("GOCACHE", strings.TrimSpace(string(cache)))
	options.Commands = []string{"go test -count=1 -vet=off ./..."}
	wantAll(t, options, Pass)
}
