package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"coagent8/internal/contract"
	"coagent8/storage"
)

const (
	checkoutRecordName = "checkout.json"
	maxCheckoutRecord  = 64 << 20
)

// Checkout is a private copy of a tree's files, with a .git of its own for
// whoever works there. We never run Git through that one, since its hooks and
// filters are theirs to set: ours is beside it, at Dir + ".git". Its methods
// must not run at the same time as each other, or as whoever writes there.
type Checkout struct {
	Dir string

	repository *Repository
	record     checkoutRecord
}

// checkoutRecord is written last, so a checkout without one is unfinished.
type checkoutRecord struct {
	// Origin is the tree that was checked out first, whose ignore rules alone can hide a file.
	Origin string `json:"origin"`
	// Tree is what was written last, and Head a commit of it.
	Tree string `json:"tree"`
	Head string `json:"head"`
	// Staged says that Head is rather the commit before the change, if there is one.
	Staged bool `json:"staged,omitempty"`
	// Converts says that the user's settings may convert files, whatever the tree's attributes.
	Converts bool `json:"converts,omitempty"`
	// Filters are the names of the user's filters.
	Filters []string `json:"filters,omitempty"`
	// Smudged has the fingerprints of the files that those filters wrote.
	Smudged map[string]bool `json:"smudged,omitempty"`
	// Prepared has the ignored files and folders that the last Reset spared.
	Prepared map[string]bool `json:"prepared,omitempty"`
	// Carried has the copies of the user's ignored files, which no rule can make a change.
	Carried map[string]bool `json:"carried,omitempty"`
}

// Checkout writes a snapshot's files into dir, replacing whatever is there. Its
// Git shows them as committed, so that whoever works there sees only their own
// edits. The caller removes dir and dir + ".git", also after an error. The checkout
// borrows from the object store, and so must not outlive it.
//
// Deprecated: Furnish also brings the ignored files, and reuses an earlier checkout.
func (r *Repository) Checkout(ctx context.Context, s *Snapshot, dir string) (*Checkout, error) {
	return r.checkOut(ctx, checkoutRecord{Tree: s.Tree}, dir, func() (string, error) {
		return r.commitOnto(ctx, s.tip, s.Tree, "Snapshot of "+s.Scope+" changes")
	})
}

// CheckoutStaged is Checkout for judging a snapshot. Its Git has the user's
// branches and tags, and shows what they have not committed as staged: a check such
// as `git diff --cached --check` would otherwise pass without seeing the change.
//
// Deprecated: Furnish also brings the ignored files, and reuses an earlier checkout.
func (r *Repository) CheckoutStaged(ctx context.Context, s *Snapshot, dir string) (*Checkout, error) {
	return r.checkOut(ctx, checkoutRecord{Tree: s.Tree, Staged: true}, dir, func() (string, error) { return s.tip.id, nil })
}

// CheckoutChange is CheckoutStaged for the change between two trees in the object store.
//
// Deprecated: Furnish also brings the ignored files, and reuses an earlier checkout.
func (r *Repository) CheckoutChange(ctx context.Context, base, tree, dir string) (*Checkout, error) {
	if err := r.checkTrees(base, tree); err != nil {
		return nil, err
	}
	return r.checkOut(ctx, checkoutRecord{Tree: tree, Staged: true}, dir, func() (string, error) { return r.commitOnHead(ctx, base) })
}

func (r *Repository) checkOut(ctx context.Context, record checkoutRecord, dir string, head func() (string, error)) (*Checkout, error) {
	c, err := r.checkoutAt(dir)
	if err != nil {
		return nil, err
	}
	// The record goes first: half a checkout must not pass for a whole one.
	for _, path := range []string{c.controlPath(), c.Dir} {
		if err := errors.Join(storage.RemoveTree(path), os.MkdirAll(path, 0o700)); err != nil {
			return nil, err
		}
	}
	if err := c.begin(ctx, record, head); err != nil {
		return nil, err
	}
	if _, err := c.control(c.Dir).run(ctx, "read-tree", "--reset", "-u", record.Tree); err != nil {
		return nil, err
	}
	if err := c.finish(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// begin sets up our Git directory for a tree whose files have yet to be written.
func (c *Checkout) begin(ctx context.Context, record checkoutRecord, head func() (string, error)) error {
	c.record = record
	c.record.Origin = record.Tree
	var refs string
	err := together(func() error { return c.makeControl(ctx) }, func() (err error) {
		c.record.Head, err = head()
		return err
	}, func() (err error) {
		if record.Staged {
			refs, err = c.repository.user.run(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
		}
		return err
	})
	if err == nil && refs != "" {
		err = writeFile(c.controlPath(packedRefs), refs)
	}
	return err
}

// commitOnHead returns a commit of tree, on the user's present history.
func (r *Repository) commitOnHead(ctx context.Context, tree string) (string, error) {
	found, err := r.commits(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	return r.commitOnto(ctx, found[0], tree, "Snapshot")
}

// checkoutAt refuses a folder whose replacement would take the user's files or
// our objects with it.
func (r *Repository) checkoutAt(dir string) (*Checkout, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	resolved := absolute
	if parent, err := filepath.EvalSymlinks(filepath.Dir(absolute)); err == nil {
		resolved = filepath.Join(parent, filepath.Base(absolute))
	}
	for _, kept := range []string{r.root, r.store, r.objects, r.temp} {
		if dir == "" || within(resolved, kept) || within(resolved+".git", kept) {
			return nil, contract.BadArgument("A private checkout cannot be at %s, which is in use.", Quote(dir))
		}
	}
	return &Checkout{Dir: absolute, repository: r}, nil
}

// OpenCheckout finds a checkout as an earlier process left it. Nothing else may
// be at work there.
func (r *Repository) OpenCheckout(ctx context.Context, dir string) (*Checkout, error) {
	c, err := r.checkoutAt(dir)
	if err != nil {
		return nil, err
	}
	if c.loadRecord() != nil || !isRealFolder(c.Dir) || r.checkTrees(c.record.Origin, c.record.Tree, c.record.Head) != nil {
		return nil, c.gone()
	}
	// The walk follows no link. A lock that stays troubles only the worker's Git.
	_ = filepath.WalkDir(filepath.Join(c.Dir, ".git"), func(path string, found fs.DirEntry, err error) error {
		if err == nil && !found.IsDir() && strings.HasSuffix(path, ".lock") {
			os.Remove(path)
		}
		return nil
	})
	_, err = c.control(c.Dir).run(ctx, "rev-list", "--max-count=2", c.record.Head, "--")
	if _, lost := errors.AsType[*gitFailure](err); lost {
		// The user's gc took the history. The files are all that was preserved.
		if c.record.Head, err = r.commitOnto(ctx, commit{}, c.record.Tree, "Snapshot"); err == nil {
			err = errors.Join(c.restoreOwnGit(), c.saveRecord())
		}
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Checkout) gone() error {
	return contract.Errorf(contract.SessionInvalid,
		"The private checkout %s is gone, or is no longer a folder. Start again without a handle.", Quote(c.Dir))
}

func isRealFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeDir
}

// commitOnto returns a commit of tree, on the history that ends in tip.
func (r *Repository) commitOnto(ctx context.Context, tip commit, tree, message string) (string, error) {
	if tip.tree == tree {
		return tip.id, nil
	}
	args := []string{"commit-tree", "-m", message}
	if tip.id != "" {
		args = append(args, "-p", tip.id)
	}
	return r.bare.line(ctx, append(args, tree)...)
}

func (c *Checkout) loadRecord() error {
	content, err := storage.Read(c.controlPath(checkoutRecordName), maxCheckoutRecord)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, &c.record)
}

func (c *Checkout) saveRecord() error {
	content, err := json.Marshal(c.record)
	if err != nil {
		return err
	}
	return writeFile(c.controlPath(checkoutRecordName), string(content))
}
