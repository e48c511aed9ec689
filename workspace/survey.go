package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"

	"coagent8/storage"
)

const (
	attributesFile = ".gitattributes"
	gapUnreadable  = "cannot be read"
	gapNested      = "a nested repository"
)

// survey is how a checkout's folder differs from the tree that was written there.
// We walk it ourselves, since Git would obey the ignore rules that it finds.
type survey struct {
	*Checkout
	// scratch holds a copy of our index, so that a kill leaves no lock behind.
	scratch, index string
	surveyOptions
	tracked listing
	parents map[string]bool
	// present are the tracked and the new files, reached without following a link.
	present map[string]fs.FileMode

	modified, deleted, added []string
	// sameContent are those of modified at which only the mode has changed.
	sameContent map[string]bool
	// ignored, nested and litter are other paths, and may be whole folders.
	ignored, nested, litter []string
	// folders has parents before their children.
	folders []string
	gaps    []Gap
	rules   ignoreRules
}

type surveyOptions struct {
	// unlock gives us back the rights to each folder before it is read.
	unlock bool
	// adopt trusts what is there to be prepare's work: see keepsToItself and passesForFolder.
	adopt bool
}

// inspect surveys the checkout, and hands the result to use.
func (c *Checkout) inspect(ctx context.Context, options surveyOptions, use func(*survey) error) error {
	if _, err := os.Stat(c.controlPath("index")); err != nil || !isRealFolder(c.Dir) {
		return c.gone()
	}
	scratch, err := os.MkdirTemp(c.repository.temp, "survey-")
	if err != nil {
		return err
	}
	defer func() { _ = storage.RemoveTree(scratch) }() // It goes with the call's folder at the latest.
	s := &survey{
		Checkout: c, scratch: scratch, index: filepath.Join(scratch, "index"), surveyOptions: options,
		present: map[string]fs.FileMode{}, sameContent: map[string]bool{},
	}
	if err := copyIfPresent(c.controlPath("index"), s.index); err != nil {
		return err
	}
	if s.tracked, err = c.repository.bare.with("GIT_INDEX_FILE", s.index).listIndex(ctx); err != nil {
		return err
	}
	s.parents = foldersOf(maps.Keys(s.tracked))
	if err := s.walk(ctx); err != nil {
		return err
	}
	if err := s.compare(ctx); err != nil {
		return err
	}
	return use(s)
}

// stranger is an untracked path, which the ignore rules have yet to judge.
type stranger struct {
	path string
	mode fs.FileMode
}

// walk goes down new folders one level at a time, so as never to enter an ignored one.
func (s *survey) walk(ctx context.Context) error {
	for strangers := s.read("."); len(strangers) > 0; {
		ignored, err := s.ignoredAmong(ctx, strangers)
		if err != nil {
			return err
		}
		var next []stranger
		for _, found := range strangers {
			switch {
			case ignored[found.path]:
				s.ignored = append(s.ignored, found.path)
			case found.mode.Type() == fs.ModeDir && s.holdsRepository(found.path):
				s.nested, s.gaps = append(s.nested, found.path), append(s.gaps, Gap{found.path, gapNested})
			case found.mode.Type() == fs.ModeDir:
				next = append(next, s.read(found.path)...)
			case fitsInTree(found.mode):
				s.added, s.present[found.path] = append(s.added, found.path), found.mode
			default:
				s.litter = append(s.litter, found.path)
			}
		}
		strangers = next
	}
	s.withholdExposed()
	return context.Cause(ctx)
}

func fitsInTree(mode fs.FileMode) bool { return mode.IsRegular() || mode.Type() == fs.ModeSymlink }

func (s *survey) onDisk(name string) string { return filepath.Join(s.Dir, name) }

func (s *survey) holdsRepository(folder string) bool {
	return stateOf(s.onDisk(folder), ".git") != fileState{}
}

// read notes what is tracked in a folder and below it, and returns the rest.
func (s *survey) read(folder string) (strangers []stranger) {
	if mode := stateOf(s.Dir, folder).mode; s.unlock && mode.Perm()&0o700 != 0o700 {
		_ = os.Chmod(s.onDisk(folder), mode.Perm()|0o700) // A failure shows in the next step.
	}
	s.folders = append(s.folders, folder)
	entries, err := os.ReadDir(s.onDisk(folder))
	if err != nil {
		s.gaps = append(s.gaps, Gap{folder, gapUnreadable})
	}
	for _, found := range entries {
		name := path.Join(folder, found.Name())
		info, err := found.Info()
		file, tracked := s.tracked[name]
		isFolder := found.Type() == fs.ModeDir
		if found.Name() == ignoreFile && found.Type().IsRegular() {
			s.rules.found = append(s.rules.found, name)
		}
		switch {
		case name == ".git":
		case err != nil:
			s.gaps = append(s.gaps, Gap{name, gapUnreadable})
		case found.Name() == ".git":
			s.nested, s.gaps = append(s.nested, name), append(s.gaps, Gap{name, gapNested})
		case isFolder && s.parents[name]:
			strangers = append(strangers, s.read(name)...)
		case isFolder && file.mode == gitlinkMode:
			s.readSubmodule(name, info.Mode())
		case isFolder || !tracked:
			strangers = append(strangers, stranger{name, info.Mode()})
		case fitsInTree(info.Mode()):
			s.present[name] = info.Mode()
		default:
			s.litter, s.gaps = append(s.litter, name), append(s.gaps, Gap{name, "a special file"})
		}
	}
	return strangers
}

func (s *survey) readSubmodule(name string, mode fs.FileMode) {
	s.present[name] = mode
	if entries, err := os.ReadDir(s.onDisk(name)); err == nil && len(entries) == 0 {
		return
	}
	s.gaps = append(s.gaps, Gap{name, "files in a submodule's folder"})
	if s.holdsRepository(name) {
		s.nested = append(s.nested, name)
	} else {
		s.litter = append(s.litter, name)
	}
}

// extract writes files into a new folder, as they are stored.
func (s *survey) extract(ctx context.Context, files listing, folder string) error {
	var names, ids []string
	for name, file := range files {
		names, ids = append(names, name), append(ids, file.id)
	}
	return errors.Join(os.MkdirAll(folder, 0o700), s.repository.bare.readObjects(ctx, ids, func(i int, _, _ string, content io.Reader) error {
		return createFile(filepath.Join(folder, names[i]), content, 0o600)
	}))
}

func createFile(path string, content io.Reader, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	target, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, content)
	return errors.Join(err, target.Close())
}
