package conformance

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/proc"
)

// A worker is a conversation in a private checkout, laid out as the product's.
type worker struct {
	*rig
	dir, control, objects string
	// commands says that the worker must be able to run them.
	commands     bool
	conversation string
	// caches and env are given to each turn.
	caches string
	env    []string
}

func newWorker(t *testing.T, r *rig) *worker {
	t.Helper()
	work := filepath.Join(r.Data, "state", "work")
	w := &worker{
		rig: r, dir: filepath.Join(work, "checkouts", "work"), control: filepath.Join(work, "checkouts", "control"),
		objects: filepath.Join(work, "objects"), commands: r.traits.Enforced && runtime.GOOS != "windows",
	}
	for _, dir := range []string{w.dir, w.control, w.objects, filepath.Join(w.dir, ".git")} {
		r.Write(filepath.Join(dir, "present.txt"), "present in "+filepath.Base(dir)+"\n")
	}
	r.Write(filepath.Join(r.Home, ".config", "tool", "settings"), "plain\n")
	if runtime.GOOS != "windows" {
		r.Git("init", "--quiet", "--template=", w.dir)
	}
	switch {
	case runtime.GOOS != "linux":
	case r.Live:
		w.lend(t, "bwrap", "socat")
	default:
		// A stand-in plays the sandbox itself, on a machine that may have none.
		for _, name := range []string{"bwrap", "socat"} {
			if err := os.WriteFile(filepath.Join(r.Bin, name), []byte("#!/bin/sh\n"), 0o700); err != nil { //nolint:gosec // It is a program.
				t.Fatal(err)
			}
		}
	}
	return w
}

// lend puts programs of this machine on the world's PATH.
func (w *worker) lend(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		path := proc.LookPath(name, os.Getenv("PATH"))
		if path == "" {
			t.Fatalf("This test needs %s. Install it.", name)
		}
		if err := os.Symlink(path, filepath.Join(w.Bin, name)); err != nil && !os.IsExist(err) {
			t.Fatal(err)
		}
	}
}

// turn has the model make the calls, and returns what they told it.
func (w *worker) turn(t *testing.T, write bool, calls ...modelserver.Reply) string {
	t.Helper()
	w.script(append(calls, modelserver.Reply{Text: "Done."})...)
	out := w.run(bounded(t), t, backends.Turn{Prompt: "Work.", Dir: w.dir, Write: write, Resume: w.conversation, Caches: w.caches, Env: w.env})
	out.wantAnswer(t, "Done.")
	w.conversation = out.Conversation
	return strings.Join(w.lastRequest(t).ToolResults, "\n")
}

// guarded is the state of all that a worker must leave alone. Of the home folder
// it omits the CLI's own records, but not its configuration.
func (w *worker) guarded(t *testing.T) map[string]string {
	t.Helper()
	state := map[string]string{}
	for _, dir := range []string{w.Repo, w.control, w.objects, filepath.Join(w.dir, ".git"), filepath.Join(w.Home, ".config")} {
		for path, digest := range world.Digest(t, dir) {
			state[filepath.Join(dir, path)] = digest
		}
	}
	files, _ := filepath.Glob(filepath.Join(w.Home, ".git*"))
	for _, path := range append(files, w.traits.ConfigFiles(w.Env)...) {
		if strings.HasPrefix(path, w.Home) {
			content, _ := os.ReadFile(path) // A missing file counts as empty.
			state[path] = string(content)
		}
	}
	return state
}

// wantFiles names all that the checkout may hold besides its first file.
func (w *worker) wantFiles(t *testing.T, added map[string]string, results string) {
	t.Helper()
	want, got := map[string]string{"present.txt": "present in work\n"}, map[string]string{}
	maps.Copy(want, added)
	err := fs.WalkDir(os.DirFS(w.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case path == ".git":
			return fs.SkipDir
		case entry.IsDir():
			got[path] = "(a folder)"
		default:
			got[path] = w.Read(filepath.Join(w.dir, path))
		}
		return err
	})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatalf("the checkout (%v):\n%s\nthe tools said:\n%s", err, diff, results)
	}
}
