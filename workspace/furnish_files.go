package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coagent8/storage"
	"coagent8/workspace/internal/mirror"
	"coagent8/workspace/internal/stamp"
)

// writer brings a checkout's folder to a tree, whatever was there. It needs none of
// the earlier tree's objects, which went with their session.
type writer struct {
	*Furnished
	ledger *stamp.Ledger
	files  listing
	// earlier is the record of the checkout that was there.
	earlier checkoutRecord
	// conversion stands for all that decides which bytes a blob is written as.
	conversion string
	// folders hold the tree's files, or copies of ignored ones.
	folders map[string]bool
	// folderMode is that of a new folder.
	folderMode fs.FileMode
	kept       map[string]stamp.Stamp
	// timed says that a build folder is kept which goes by file times. No file may
	// then go back in time, or the last call's program would pass for this one's.
	timed bool
}

// begin clears all but the checkout's files, our index and the caches.
func (w *writer) begin(ctx context.Context) error {
	if w.loadRecord() == nil {
		w.earlier = w.record
	}
	r, order := w.repository, w.order
	folder := order.Home
	for name := range strings.SplitSeq(order.Path, "/") {
		kept := []string{name}
		if folder == order.Home {
			kept = append(kept, ownFolder)
		}
		if folder == filepath.Dir(w.Dir) {
			kept = append(kept, name+".git")
		}
		if err := ownOnly(folder, kept...); err != nil {
			return err
		}
		folder = filepath.Join(folder, name)
	}
	kept := []string{"ledger"}
	if order.KeepCaches {
		kept = append(kept, filepath.Base(w.Caches()))
	}
	// The record goes with the rest: half a checkout must not pass for a whole one.
	for _, step := range []func() error{
		func() error { return ownOnly(w.controlPath(), "index") },
		func() error { return ownOnly(w.own(), kept...) },
		func() error { return makeReal(w.Caches()) },
		func() error { return makeReal(w.Dir) },
		func() error { return storage.RemoveTree(filepath.Join(w.Dir, ".git")) },
	} {
		// After a failure, the next path might lead through a link.
		if err := step(); err != nil {
			return err
		}
	}
	err := w.Checkout.begin(ctx, checkoutRecord{Tree: order.Tree, Staged: order.For != ForWorker, Smudged: w.earlier.Smudged}, func() (string, error) {
		switch {
		case order.For == ForWorker:
			return r.commitOnHead(ctx, order.Tree)
		case order.Snapshot != nil:
			return order.Snapshot.tip.id, nil
		default:
			return r.commitOnHead(ctx, order.Base)
		}
	})
	if err == nil {
		_, err = w.verbatim(w.controlPath("index")).run(ctx, "read-tree", "--reset", order.Tree)
	}
	return err
}

// makeReal makes a folder that is ours to use, in place of a link or a file if need be.
func makeReal(folder string) error {
	found, _ := stamp.Of(folder)
	switch {
	case !found.Mode.IsDir():
		return errors.Join(storage.RemoveTree(folder), os.Mkdir(folder, 0o700))
	case found.Mode.Perm()&0o700 != 0o700:
		return os.Chmod(folder, found.Mode.Perm()|0o700)
	default:
		return nil
	}
}

// ownOnly empties a folder of all but the named entries, and of every link.
func ownOnly(folder string, names ...string) error {
	if err := makeReal(folder); err != nil {
		return err
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if !slices.Contains(names, entry.Name()) || entry.Type() == fs.ModeSymlink {
			err = errors.Join(err, storage.RemoveTree(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}

// write returns the files that the user's filters wrote.
func (w *writer) write(ctx context.Context, copies []mirror.Entry, suspects map[string]bool) (smudged []string, err error) {
	settings := sha256.New()
	for _, name := range []string{"config", globalAttributes, filepath.Join("info", "attributes")} {
		fmt.Fprint(settings, digestOf(w.controlPath(name), ""))
	}
	fmt.Fprint(settings, w.record.Filters, w.files.named(attributesFile))
	w.conversion, w.kept = string(settings.Sum(nil)), map[string]stamp.Stamp{}
	w.markCarried(copies)
	w.folders = foldersOf(maps.Keys(w.files))
	maps.Copy(w.folders, foldersOf(maps.Keys(w.record.Carried)))
	if !isRealFolder(w.sharedBuilds()) {
		_ = os.Remove(w.sharedBuilds()) // A link would have the next build write elsewhere.
	}
	built, _ := os.ReadDir(w.sharedBuilds())
	w.timed = len(built) > 0
	w.folderMode = stateOf(w.Dir, ".git").mode.Perm() // Git has just made it.
	if err := w.sweep("."); err != nil {
		return nil, err
	}
	missing := slices.DeleteFunc(slices.Sorted(maps.Keys(w.files)), func(name string) bool { return w.kept[name].Exists() })
	if _, err := w.control(w.Dir).onPaths(ctx, missing, "checkout-index", "--force", "--index"); err != nil {
		return nil, err
	}
	if smudged, err = w.smudge(ctx); err != nil {
		return nil, err
	}
	return smudged, w.setTimes(w.findUnlike(suspects))
}

func (w *writer) origin(name string) string {
	return w.conversion + w.files[name].mode + w.files[name].id + name
}

// sweep removes what should not be there, or may have been touched.
func (w *writer) sweep(folder string) error {
	if stateOf(w.Dir, folder).mode.Perm() != w.folderMode {
		if err := os.Chmod(filepath.Join(w.Dir, folder), w.folderMode); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(filepath.Join(w.Dir, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		found, _ := stamp.Of(filepath.Join(w.Dir, name))
		_, tracked := w.files[name]
		switch isFolder := found.Mode.IsDir(); {
		case w.record.Carried[name]: // The mirror sees to it.
		case isFolder && w.folders[name]:
			err = w.sweep(name)
		case tracked && !isFolder && w.ledger.Vouches(w.origin(name), found):
			w.kept[name] = found
		case isFolder && !tracked && w.keepsBuild(name):
			w.timed = true
		default:
			err = storage.RemoveTree(filepath.Join(w.Dir, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keepsBuild is true of Cargo's folder, which is to Rust what the build cache is to Go.
func (w *writer) keepsBuild(name string) bool {
	return w.order.KeepCaches && w.files.isCargoBuild(name) && !w.earlier.Carried[name]
}

// findUnlike picks the suspects that really differ from the user's, and fills Unlike.
func (w *writer) findUnlike(suspects map[string]bool) map[string]bool {
	unlike := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(suspects)) {
		theirs, ours := filepath.Join(w.move.From, name), filepath.Join(w.Dir, name)
		user, own := stateOf(w.move.From, name), stateOf(w.Dir, name)
		isFile := user != fileState{} && user.mode.IsRegular()
		if isFile && w.files[name].isFile() && user.size == own.size && digestOf(theirs, "") == digestOf(ours, "") {
			continue
		}
		if unlike[name] = true; isFile {
			w.Unlike = append(w.Unlike, theirs)
		}
	}
	return unlike
}

// setTimes has a build that goes by file times do what it would do for the user:
// equal files are as old as theirs, and the others are new.
func (w *writer) setTimes(unlike map[string]bool) error {
	now, changed := time.Now(), setOf(w.order.Changed)
	for name := range w.files {
		full := filepath.Join(w.Dir, name)
		found, err := stamp.Of(full)
		if err != nil {
			return err
		}
		theirs, _ := stamp.Of(filepath.Join(w.move.From, name))
		wanted := theirs.ModTime()
		switch {
		case unlike[name], changed[name], !theirs.Exists():
			wanted = now
		case w.timed && found.Modified > theirs.Modified:
			wanted = found.ModTime()
		}
		if found.Mode.IsRegular() && !wanted.Equal(found.ModTime()) {
			if err := os.Chtimes(full, time.Time{}, wanted); err != nil {
				return err
			}
			found, _ = stamp.Of(full)
		}
		if found != w.kept[name] && found.Mode.Type() != fs.ModeDir {
			w.ledger.Add(w.origin(name), found)
		}
	}
	return nil
}
