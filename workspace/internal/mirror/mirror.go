// Package mirror keeps copies of the user's ignored files up to date in a private
// checkout. It only reads the user's side, and follows no link on either.
package mirror

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"coagent8/internal/contract"
	"coagent8/storage"
	"coagent8/workspace/internal/relocate"
	"coagent8/workspace/internal/stamp"
)

// Entry is a file or folder to copy. Names have forward slashes.
type Entry struct {
	Name string
	// As is the name in the checkout, if it is another.
	As string
	// Skip leaves out some of what a folder holds. It is nil for installed
	// dependencies, which go whole.
	Skip func(name string, folder bool) bool
}

// Options say where copies go, and what is known of those that are there.
type Options struct {
	Move   relocate.Move
	Ledger *stamp.Ledger
	// Renew gives each file that is written the present time, not its original's.
	Renew bool
}

// Failure is something of the user's that could not be copied.
type Failure struct {
	Name string
	Err  error
}

type copier struct {
	Options
	ctx      context.Context
	group    *errgroup.Group
	mu       sync.Mutex
	failures []Failure
}

// item is one path on both sides.
type item struct {
	name, from, to string
	skip           func(name string, folder bool) bool
	// vacant says that nothing can be at to yet.
	vacant bool
}

// Copy makes each entry in the checkout equal to the user's, writing only what the
// ledger cannot vouch for. The error is about the checkout's side, such as a full disk.
func Copy(ctx context.Context, entries []Entry, options Options) ([]Failure, error) {
	c := &copier{Options: options}
	c.group, c.ctx = errgroup.WithContext(ctx)
	c.group.SetLimit(min(2*runtime.GOMAXPROCS(0), 8))
	c.group.Go(func() error {
		for _, entry := range entries {
			as := cmp.Or(entry.As, entry.Name)
			if reached, err := makeFolders(c.Move.To, path.Dir(as)); err != nil {
				return err
			} else if !reached {
				continue
			}
			if err := c.copy(item{name: entry.Name, from: filepath.Join(c.Move.From, entry.Name), to: filepath.Join(c.Move.To, as), skip: entry.Skip}); err != nil {
				return err
			}
		}
		return nil
	})
	err := c.group.Wait()
	slices.SortFunc(c.failures, func(a, b Failure) int { return strings.Compare(a.Name, b.Name) })
	return c.failures, err
}

// makeFolders reports false if a file or a link is in the way.
func makeFolders(root, folder string) (reached bool, err error) {
	if folder == "." {
		return true, nil
	}
	if reached, err := makeFolders(root, path.Dir(folder)); !reached {
		return false, err
	}
	if found, _ := stamp.Of(filepath.Join(root, folder)); found.Exists() {
		return found.Mode.IsDir(), nil
	}
	err = os.Mkdir(filepath.Join(root, folder), 0o755)
	return err == nil, err
}

func (c *copier) copy(it item) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	source, err := stamp.Of(it.from)
	var present stamp.Stamp
	if !it.vacant {
		present, _ = stamp.Of(it.to)
	}
	switch {
	case err != nil:
		return c.giveUp(it, err)
	case source.Mode.IsDir():
		return c.startFolder(it, source, present)
	case source.Mode.IsRegular():
		return c.file(it, source, present)
	case source.Mode.Type() == fs.ModeSymlink:
		return c.link(it, present)
	default:
		return vacate(it, present) // A socket or a pipe is of no use as a copy.
	}
}

// giveUp leaves no older copy to stand in for what cannot be read.
func (c *copier) giveUp(it item, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		c.mu.Lock()
		c.failures = append(c.failures, Failure{it.name, cmp.Or(errors.Unwrap(err), err)})
		c.mu.Unlock()
	}
	return storage.RemoveTree(it.to)
}

func vacate(it item, present stamp.Stamp) error {
	if !present.Exists() {
		return nil
	}
	return storage.RemoveTree(it.to)
}

func (c *copier) link(it item, present stamp.Stamp) error {
	target, err := c.Move.Link(it.from, it.to)
	if err != nil {
		return c.giveUp(it, err)
	}
	if present.Mode.Type() == fs.ModeSymlink {
		if found, _ := os.Readlink(it.to); found == target {
			return nil
		}
	}
	if err := vacate(it, present); err != nil {
		return err
	}
	if err = os.Symlink(target, it.to); err != nil && runtime.GOOS == "windows" {
		return c.giveUp(it, err) // It takes Developer Mode there.
	}
	return err
}

// startFolder makes the folder, and fills it on another goroutine if one is free.
func (c *copier) startFolder(it item, source, present stamp.Stamp) error {
	mode := source.Mode.Perm() | 0o700
	var err error
	if it.vacant = !present.Mode.IsDir(); it.vacant {
		err = cmp.Or(vacate(it, present), os.Mkdir(it.to, mode))
	} else if present.Mode.Perm() != mode {
		err = os.Chmod(it.to, mode)
	}
	fill := func() (err error) {
		defer contract.Recover(&err)
		return c.folder(it, source)
	}
	if err != nil || c.group.TryGo(fill) {
		return err
	}
	return fill()
}

func (c *copier) folder(it item, source stamp.Stamp) error {
	wanted, err := list(it.from)
	if err != nil {
		return c.giveUp(it, err)
	}
	if it.skip != nil {
		wanted = slices.DeleteFunc(wanted, func(entry fs.DirEntry) bool { return it.skip(it.name+"/"+entry.Name(), entry.IsDir()) })
	}
	vacant := make(map[string]bool, len(wanted))
	for _, entry := range wanted {
		vacant[entry.Name()] = true
	}
	if !it.vacant {
		present, err := list(it.to)
		if err != nil {
			return err
		}
		for _, entry := range present {
			if vacant[entry.Name()] {
				vacant[entry.Name()] = false
			} else if err := storage.RemoveTree(filepath.Join(it.to, entry.Name())); err != nil {
				return err
			}
		}
	}
	for _, entry := range wanted {
		below := string(filepath.Separator) + entry.Name()
		if err := c.copy(item{it.name + "/" + entry.Name(), it.from + below, it.to + below, it.skip, vacant[entry.Name()]}); err != nil {
			return err
		}
	}
	// A rule such as `node_modules: package.json` goes by the folder's time.
	if now, _ := stamp.Of(it.to); now.Modified != source.Modified {
		return os.Chtimes(it.to, time.Time{}, source.ModTime())
	}
	return nil
}

// list is os.ReadDir without the sorting.
func list(folder string) ([]fs.DirEntry, error) {
	file, err := open(folder, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.ReadDir(-1)
}
