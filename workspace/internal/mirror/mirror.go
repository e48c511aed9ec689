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
	name     string
	from, to stamp.Place
	skip     func(name string, folder bool) bool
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
			from, to := stamp.Place{Path: filepath.Join(c.Move.From, entry.Name)}, stamp.Place{Path: filepath.Join(c.Move.To, as)}
			if err := c.copy(item{name: entry.Name, from: from, to: to, skip: entry.Skip}); err != nil {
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
	source, err := it.from.Stamp()
	var present stamp.Stamp
	if !it.vacant {
		present, _ = it.to.Stamp()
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
	return storage.RemoveTree(it.to.Path)
}

func vacate(it item, present stamp.Stamp) error {
	if !present.Exists() {
		return nil
	}
	return storage.RemoveTree(it.to.Path)
}

func (c *copier) link(it item, present stamp.Stamp) error {
	target, err := c.Move.Link(it.from.Path, it.to.Path)
	if err != nil {
		return c.giveUp(it, err)
	}
	if present.Mode.Type() == fs.ModeSymlink {
		if found, _ := os.Readlink(it.to.Path); found == target {
			return nil
		}
	}
	if err := vacate(it, present); err != nil {
		return err
	}
	if err = os.Symlink(target, it.to.Path); err != nil && runtime.GOOS == "windows" {
		return c.giveUp(it, err) // It takes Developer Mode there.
	}
	return err
}

// startFolder makes the folder, and fills it on another goroutine if one is free.
func (c *copier) startFolder(it item, source, present stamp.Stamp) error {
	mode := source.Mode.Perm() | 0o700
	var err error
	if it.vacant = !present.Mode.IsDir(); it.vacant {
		err = cmp.Or(vacate(it, present), os.Mkdir(it.to.Path, mode))
	} else if present.Mode.Perm() != mode {
		err = os.Chmod(it.to.Path, mode)
	}
	it.from.Folder, it.to.Folder = nil, nil // They may be closed before it is filled.
	fill := func() (err error) {
		defer contract.Recover(&err)
		return c.folder(it, source, present)
	}
	if err != nil || c.group.TryGo(fill) {
		return err
	}
	return fill()
}

func (c *copier) folder(it item, source, present stamp.Stamp) error {
	from, err := open(it.from, os.O_RDONLY, 0)
	if err != nil {
		return c.giveUp(it, err)
	}
	defer from.Close()
	wanted, err := from.ReadDir(-1)
	if err != nil {
		return c.giveUp(it, err)
	}
	to, err := open(it.to, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer to.Close()
	if it.skip != nil {
		wanted = slices.DeleteFunc(wanted, func(entry fs.DirEntry) bool { return it.skip(it.name+"/"+entry.Name(), entry.IsDir()) })
	}
	// Any new, removed or renamed entry changes its folder's stamp.
	origin := source.String() + it.name
	vouched := it.skip == nil && c.Ledger.Vouches(origin, present)
	if !it.vacant && !vouched {
		if err := keepOnly(to, wanted); err != nil {
			return err
		}
	}
	for _, entry := range wanted {
		below := string(filepath.Separator) + entry.Name()
		if err := c.copy(item{
			name: it.name + "/" + entry.Name(), skip: it.skip, vacant: it.vacant,
			from: stamp.Place{Folder: from, Path: it.from.Path + below}, to: stamp.Place{Folder: to, Path: it.to.Path + below},
		}); err != nil {
			return err
		}
	}
	now, _ := it.to.Stamp()
	// A rule such as `node_modules: package.json` goes by the folder's time.
	if now.Modified != source.Modified {
		err = setModified(it.to, source.ModTime())
		now, _ = it.to.Stamp()
	}
	if it.skip == nil && (!vouched || now != present) {
		c.Ledger.Add(origin, now)
	}
	return err
}

func keepOnly(folder *os.File, wanted []fs.DirEntry) error {
	names := make(map[string]bool, len(wanted))
	for _, entry := range wanted {
		names[entry.Name()] = true
	}
	present, err := folder.Readdirnames(-1)
	for _, name := range present {
		if !names[name] {
			err = errors.Join(err, storage.RemoveTree(filepath.Join(folder.Name(), name)))
		}
	}
	return err
}
