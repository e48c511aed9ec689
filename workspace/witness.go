package workspace

import (
	"context"
	"crypto/sha256"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coagent8/workspace/internal/stamp"
)

// sourceExtensions are of files that do nothing unless some program opens them.
const sourceExtensions = " .go .py .pyx .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .rs .c .h .cc .cpp .cxx .hh .hpp .m .mm .swift " +
	".java .kt .scala .groovy .clj .cs .fs .rb .php .pl .pm .lua .ex .exs .erl .hs .ml .dart .zig .jl .r .sh .bash "

// Witness tells by access times which of the changed source files were opened. Our
// own Git opens them too, so it must only run between Observe and Arm.
type Witness struct {
	dir      string
	unopened []string
	opened   []string
}

// IsSource says whether a file is of a kind that a Witness watches.
func IsSource(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension != "" && strings.Contains(sourceExtensions, " "+extension+" ")
}

// Opened lists the files that Observe saw to have been read. One that could not be watched is in neither list.
func (w *Witness) Opened() []string { return slices.Clone(w.opened) }

// longAgo is before any file's modification time, so even relatime records a read.
func longAgo() time.Time { return time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC) }

// Witness is armed. It watches nothing on a file system that does not record reads.
func (f *Furnished) Witness() *Witness {
	w := &Witness{dir: f.Dir}
	for _, name := range f.order.Changed {
		if IsSource(name) {
			w.unopened = append(w.unopened, name)
		}
	}
	if len(w.unopened) > 0 && !recordsReads(f.own()) {
		w.unopened = nil
	}
	w.Arm()
	return w
}

func recordsReads(folder string) bool {
	const name = "probe"
	if writeFile(filepath.Join(folder, name), name) != nil {
		return false
	}
	probe := Witness{dir: folder, unopened: []string{name}}
	if probe.Arm(); len(probe.Observe()) == 0 {
		return false
	}
	_, _ = os.ReadFile(filepath.Join(folder, name)) // If it fails, no read is recorded.
	return len(probe.Observe()) == 0
}

// Arm forgets the reads since the last Observe.
func (w *Witness) Arm() {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		w.unopened = nil
		return
	}
	defer root.Close()
	w.unopened = slices.DeleteFunc(w.unopened, func(name string) bool {
		// Of an empty file there is nothing to read.
		found := stateOf(w.dir, name)
		return found.size == 0 || !found.mode.IsRegular() || root.Chtimes(name, longAgo(), time.Time{}) != nil
	})
}

// Observe returns the files that nothing has opened yet.
func (w *Witness) Observe() []string {
	w.unopened = slices.DeleteFunc(w.unopened, func(name string) bool {
		accessed, err := stamp.Accessed(filepath.Join(w.dir, name))
		if err == nil && !accessed.Equal(longAgo()) {
			w.opened = append(w.opened, name)
		}
		return err != nil || !accessed.Equal(longAgo())
	})
	return slices.Clone(w.unopened)
}

// WatchTouches returns a function that says whether any of the user's files of a
// snapshot has been written since now, even if it then became as it was.
func (r *Repository) WatchTouches(ctx context.Context, s *Snapshot) (touched func() bool, err error) {
	files, err := r.bare.listTree(ctx, s.Tree)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(_ string, file stored) bool { return file.mode == gitlinkMode })
	names := slices.Collect(maps.Keys(files))
	// A file that comes back and goes again shows only in its folder. So does any new
	// cache, so folders are watched only if a stash would touch nothing else.
	if !slices.ContainsFunc(s.Change.Files, func(file File) bool { return file.Status == Modified }) {
		for _, file := range s.Change.Files {
			if file.Status == Deleted {
				folder := path.Dir(file.Path)
				for folder != "." && !isRealFolder(filepath.Join(r.root, folder)) {
					folder = path.Dir(folder)
				}
				names = append(names, folder)
			}
		}
	}
	digest := func() string {
		all := sha256.New()
		for _, name := range names {
			found, _ := stamp.Of(filepath.Join(r.root, name))
			_, _ = io.WriteString(all, found.String())
		}
		return string(all.Sum(nil))
	}
	before := digest()
	return func() bool { return digest() != before }, nil
}
