package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"coagent8/storage"
)

type itemKind string

const (
	noItem      itemKind = ""
	fileItem    itemKind = "file"
	linkItem    itemKind = "link"
	folderItem  itemKind = "folder"
	specialItem itemKind = "special"
)

// item is what is at a path. It needs no object store to be recognised.
type item struct {
	Kind itemKind `json:"kind,omitempty"`
	// Sum is the SHA-256 of a file's bytes or a link's target.
	Sum         string      `json:"sum,omitempty"`
	Permissions fs.FileMode `json:"permissions,omitempty"`
}

func (i item) hasContent() bool { return i.Kind == fileItem || i.Kind == linkItem }

// matches leaves permissions aside, since not every file system keeps them.
func (i item) matches(other item) bool { return i.Kind == other.Kind && i.Sum == other.Sum }

// inRealFolder says that only folders, and no links, lead to name.
func inRealFolder(root *os.Root, name string) (bool, error) {
	for _, folder := range parentsOf(name) {
		info, err := root.Lstat(folder)
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		}
		if err != nil || !info.IsDir() {
			return false, err
		}
	}
	return true, nil
}

// readItem follows no link: behind one, there is no item.
func readItem(root *os.Root, name string) (item, error) {
	if reachable, err := inRealFolder(root, name); !reachable {
		return item{}, err
	}
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return item{}, nil
	case err != nil:
		return item{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		sum := sha256.Sum256([]byte(target))
		return item{Kind: linkItem, Sum: hex.EncodeToString(sum[:])}, err
	case !info.IsDir() && !info.Mode().IsRegular():
		return item{Kind: specialItem}, nil
	}
	found := item{Kind: folderItem, Permissions: info.Mode() & (fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)}
	if info.IsDir() {
		return found, nil
	}
	file, err := root.Open(name)
	if err != nil {
		return item{}, err
	}
	defer file.Close()
	sum := sha256.New()
	// Most files are far smaller than the buffer that io.Copy would make for each.
	_, err = io.CopyBuffer(sum, struct{ io.Reader }{file}, make([]byte, min(info.Size()+512, 256<<10)))
	found.Kind, found.Sum = fileItem, hex.EncodeToString(sum.Sum(nil))
	return found, err
}

// copyItem makes a new file or link.
func copyItem(what item, from *os.Root, name string, to *os.Root, newName string, sync bool) error {
	if what.Kind == linkItem {
		target, err := from.Readlink(name)
		if err != nil {
			return err
		}
		return to.Symlink(target, newName)
	}
	source, err := from.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := to.OpenFile(newName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	_ = file.Chmod(what.Permissions) // A file system that has no permissions may refuse.
	if sync {
		err = errors.Join(err, file.Sync())
	}
	return errors.Join(err, file.Close())
}

// syncFolders makes the names of the steps' paths survive a power loss, where the
// system can. A folder may be gone, and Windows syncs none.
func syncFolders(root *os.Root, steps []step) {
	folders := map[string]bool{}
	for _, step := range steps {
		for folder := string(step.Path); folder != "."; {
			folder = path.Dir(folder)
			folders[folder] = true
		}
	}
	for folder := range folders {
		syncFolder(root, folder)
	}
}

func syncFolder(root *os.Root, name string) {
	if opened, err := root.OpenRoot(name + "/."); err == nil {
		defer opened.Close()
		if folder, err := opened.Open("."); err == nil {
			_ = folder.Sync()
			folder.Close()
		}
	}
}

// parallelRemovals wait for the disk rather than for a processor.
const parallelRemovals = 32

// discardTree removes a folder of ours as far as it can. To free a file that has been
// synced can take longer than to write it, so many go at once.
func discardTree(dir string) {
	var group errgroup.Group
	group.SetLimit(parallelRemovals)
	// The walk follows no link.
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			group.Go(func() error { return os.Remove(name) })
		}
		return nil
	})
	_ = group.Wait()
	_ = storage.RemoveTree(dir)
}
