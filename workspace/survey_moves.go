package workspace

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// supplied says that prepare made an ignored path, or that it is a copy of the user's.
func (s *survey) supplied(name string) bool {
	return isBelowAny(name, s.record.Prepared) || isBelowAny(name, s.record.Carried) || s.holdsCarried(name)
}

func (s *survey) holdsCarried(folder string) bool {
	for name := range s.record.Carried {
		if strings.HasPrefix(name, folder+"/") {
			return true
		}
	}
	return false
}

// ownIgnored are the ignored paths that neither we nor a well-known tool made.
func (s *survey) ownIgnored() []string {
	own := slices.DeleteFunc(slices.Clone(s.ignored), func(name string) bool {
		return s.rules.exposed[name] || s.supplied(name) || s.tracked.isCargoBuild(name) ||
			isRealFolder(s.onDisk(name)) && s.keepsToItself(name, false)
	})
	slices.Sort(own)
	return own
}

// carryMoves takes a deleted file that lies unchanged at an ignored path for an
// added one, since the patch would otherwise destroy it. It returns the worker's
// paths that still hold something that is left out.
func (s *survey) carryMoves(ctx context.Context) ([]string, error) {
	own := s.ownIgnored()
	if len(s.deleted) == 0 || len(s.ignored) == 0 {
		return own, nil
	}
	lost, err := s.findLost(ctx)
	if err != nil || len(lost.copies) == 0 {
		return own, err
	}
	own = slices.DeleteFunc(own, func(top string) bool {
		return s.takeAll(ctx, top, func(name string) bool {
			found := lost.claim(name)
			if found {
				s.added, s.present[name] = append(s.added, name), stateOf(s.Dir, name).mode
			}
			return found
		})
	})
	// Where prepare wrote, a move cannot be told from prepare's own copy, so it is only named.
	for _, top := range s.ignored {
		if s.supplied(top) {
			s.takeAll(ctx, top, func(name string) bool {
				if lost.claim(name) {
					own = append(own, name)
				}
				return false
			})
		}
	}
	slices.Sort(own)
	return own, context.Cause(ctx)
}

// lostFiles are the deleted files whose content the new tree has nowhere.
type lostFiles struct {
	checkout string
	// copies counts them by digest.
	copies    map[string]int
	sizes     map[int64]bool
	baseNames map[string]bool
}

func (s *survey) findLost(ctx context.Context) (lostFiles, error) {
	changed, remaining := setOf(slices.Concat(s.deleted, s.modified)), map[string]bool{}
	for name, file := range s.tracked {
		remaining[file.id] = remaining[file.id] || !changed[name]
	}
	deleted := slices.DeleteFunc(slices.Clone(s.deleted), func(name string) bool {
		return !s.tracked[name].isFile() || remaining[s.tracked[name].id]
	})
	if len(deleted) == 0 {
		return lostFiles{}, nil
	}
	former, err := s.aside("former")
	if err != nil {
		return lostFiles{}, err
	}
	if _, err := former.onPaths(ctx, deleted, "checkout-index", "--force"); err != nil {
		return lostFiles{}, err
	}
	lost := lostFiles{s.Dir, map[string]int{}, map[int64]bool{}, map[string]bool{}}
	for _, name := range deleted {
		if digest := digestOf(filepath.Join(former.dir, name), ""); digest != "" {
			lost.sizes[stateOf(former.dir, name).size], lost.baseNames[path.Base(name)] = true, true
			lost.copies[digest]++
		}
	}
	for _, name := range slices.Concat(s.added, s.modified) {
		delete(lost.copies, lost.match(name))
	}
	return lost, nil
}

// match returns the file's digest if it is one of the lost, and else "".
func (l lostFiles) match(name string) string {
	state := stateOf(l.checkout, name)
	// Any build may leave an empty file, so that one must have kept its name.
	if !state.mode.IsRegular() || !l.sizes[state.size] || state.size == 0 && !l.baseNames[path.Base(name)] {
		return ""
	}
	if digest := digestOf(filepath.Join(l.checkout, name), ""); l.copies[digest] > 0 {
		return digest
	}
	return ""
}

// claim says whether the file is one of the lost, which then is lost no more.
func (l lostFiles) claim(name string) bool {
	digest := l.match(name)
	if digest != "" {
		l.copies[digest]--
	}
	return digest != ""
}

// takeAll offers each file at or below top, following no link, and says whether all were taken.
func (s *survey) takeAll(ctx context.Context, top string, take func(name string) bool) bool {
	all := true
	_ = filepath.WalkDir(s.onDisk(top), func(full string, found fs.DirEntry, err error) error {
		name, _ := filepath.Rel(s.Dir, full) // The walk stays below Dir.
		switch name = filepath.ToSlash(name); {
		case err != nil:
			all = false
		case found.IsDir() && s.holdsRepository(name):
			all = false
			return fs.SkipDir
		case !found.IsDir() && !take(name):
			all = false
		}
		return ctx.Err() // The caller reports it.
	})
	return all
}
