package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"coagent8/storage"
)

const maxIgnoreRules = 16 << 20

// Checkout is a private copy of a snapshot's files, with a .git of its own for
// whoever works there. We never run Git through that one, since its hooks and
// filters are theirs to set: ours is beside it, at Dir + ".git".
type Checkout struct {
	Dir string

	baseline baseline
}

// Checkout writes a snapshot's files into dir, which must be absent or empty.
// The caller removes dir and dir + ".git", also after an error. The checkout
// borrows from the object store, and so must not outlive it.
func (r *Repository) Checkout(ctx context.Context, s *Snapshot, dir string) (*Checkout, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	own, controlDir := filepath.Join(dir, ".git"), dir+".git"
	for _, folder := range []string{dir, controlDir} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
		if entries, err := os.ReadDir(folder); err != nil || len(entries) > 0 {
			return nil, fmt.Errorf("a private checkout needs an empty folder, and %s is not one", folder)
		}
	}
	var head, ignored string
	err = together(func() error {
		maker := r.bare
		maker.env = maker.env.Without("GIT_DIR", "GIT_OBJECT_DIRECTORY")
		_, err := maker.run(ctx, "init", "--quiet", "--template=", "--object-format="+r.objectFormat, dir)
		return err
	}, func() (err error) {
		head, err = r.commitSnapshot(ctx, s)
		return err
	}, func() (err error) {
		ignored, err = r.ignoreRules(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = errors.Join(
		borrowObjects(filepath.Join(own, "objects"), r.objects),
		r.furnish(own, head, ignored),
		r.furnish(controlDir, head, ignored),
		// It holds what init found out about this file system.
		copyIfPresent(filepath.Join(own, "config"), filepath.Join(controlDir, "config")),
	)
	if err != nil {
		return nil, err
	}
	control := r.user.isolated(controlDir).with("GIT_WORK_TREE", dir)
	control.dir = dir
	if _, err := control.run(ctx, "read-tree", "--reset", "-u", head); err != nil {
		return nil, err
	}
	if err := copyIfPresent(filepath.Join(controlDir, "index"), filepath.Join(own, "index")); err != nil {
		return nil, err
	}
	// Some files differ as soon as they are written, such as one that was
	// committed with line ends that its attributes forbid.
	status, err := control.status(ctx, skipSubmodules)
	if err != nil {
		return nil, err
	}
	unseen := map[string]fileState{}
	for _, edit := range status.edits {
		unseen[edit.path] = stateOf(dir, edit.path)
	}
	return &Checkout{Dir: dir, baseline: baseline{git: control, submodules: skipSubmodules, unseen: unseen}}, nil
}

// Drift lists, by Status and Path, how the checkout now differs from its snapshot.
func (c *Checkout) Drift(ctx context.Context) ([]File, error) { return c.baseline.drift(ctx) }

// commitSnapshot returns a commit of the snapshot's tree, on the user's history.
func (r *Repository) commitSnapshot(ctx context.Context, s *Snapshot) (string, error) {
	if s.tip.tree == s.Tree {
		return s.tip.id, nil
	}
	args := []string{"commit-tree", "-m", "Snapshot of " + s.Scope + " changes"}
	if s.tip.id != "" {
		args = append(args, "-p", s.tip.id)
	}
	return r.bare.line(ctx, append(args, s.Tree)...)
}

func (r *Repository) furnish(gitDir, head, ignored string) error {
	return errors.Join(
		os.MkdirAll(filepath.Join(gitDir, "refs"), 0o700),
		writeFile(filepath.Join(gitDir, "HEAD"), head+"\n"),
		writeFile(filepath.Join(gitDir, "info", "exclude"), ignored),
		// Without it, `git log` looks for parents that a shallow clone lacks.
		copyIfPresent(r.shallow, filepath.Join(gitDir, "shallow")),
	)
}

// ignoreRules joins the user's rules that are in no tree. Later ones win, so the
// global ones come first.
func (r *Repository) ignoreRules(ctx context.Context) (string, error) {
	env := r.user.env
	standard := filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(cmp.Or(env.Get("HOME"), env.Home()), ".config")), "git", "ignore")
	global, err := r.user.line(ctx, "config", "--type=path", "--default="+standard, "--get", "core.excludesFile")
	if err != nil {
		return "", err
	}
	var rules string
	for _, path := range []string{fromRoot(r.root, global), r.exclude} {
		// Git too passes over a file that it cannot read.
		if content, err := storage.Read(path, maxIgnoreRules); err == nil {
			rules += string(content) + "\n"
		}
	}
	return rules, nil
}
