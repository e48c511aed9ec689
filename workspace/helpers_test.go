//go:build !windows

package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/fixtures/world"
	"coagent8/internal/contract"
	"coagent8/security"
)

// project is a user's repository, which may lack a commit.
type project struct {
	t   testing.TB
	dir string
	env security.Env
}

func newProject(t testing.TB, initOptions ...string) project {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := project{t, dir, security.Env{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1", "LANGUAGE=de", "LC_ALL=C.UTF-8",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com",
	}}
	// Background maintenance would change .git behind a digest's back.
	p.sh("git config --global maintenance.auto false; git init -q --template= -b main " + strings.Join(initOptions, " "))
	return p
}

const firstCommit = "seq 20 >a.txt; echo b >b.txt; git add .; git commit -qm one; "

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (p project) sh(script string) string {
	p.t.Helper()
	command := exec.Command("/bin/sh", "-ec", script)
	command.Dir, command.Env = p.dir, p.env
	output, err := command.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (p project) in(dir string) project {
	p.dir = fromRoot(p.dir, dir)
	return p
}

func (p project) options() OpenOptions {
	where, err := Resolve(Options{Path: p.dir, Env: p.env})
	must(p.t, err)
	state := p.t.TempDir()
	return OpenOptions{Workspace: where, Env: p.env, Objects: filepath.Join(state, "objects"), Temp: filepath.Join(state, "temp")}
}

func (p project) open() *Repository {
	p.t.Helper()
	r, err := Open(p.t.Context(), p.options())
	must(p.t, err)
	return r
}

// untouched holds that read changes nothing in the project, .git included.
func (p project) untouched(read func()) {
	p.t.Helper()
	before := world.Digest(p.t, p.dir)
	read()
	same(p.t, "the user's files", world.Digest(p.t, p.dir), before)
}

func (p project) pin(scope string) (r *Repository, s *Snapshot) {
	p.t.Helper()
	p.untouched(func() {
		var err error
		r = p.open()
		s, err = r.Pin(p.t.Context(), scope)
		must(p.t, err)
	})
	return r, s
}

func describe(change Change) string {
	names := change.Names()
	for i, file := range change.Files {
		if file.Omitted != "" {
			names[i] += " (" + file.Omitted + ")"
		}
	}
	for _, gap := range change.Unread {
		names = append(names, "unread "+gap.Path)
	}
	return strings.Join(names, ", ")
}

func drifted(t testing.TB) func([]File, error) string {
	return func(files []File, err error) string {
		t.Helper()
		must(t, err)
		return describe(Change{Files: files})
	}
}

func refused(t testing.TB, err error, code contract.Code, words string) {
	t.Helper()
	if !contract.HasCode(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}
