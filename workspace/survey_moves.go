package workspace

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
)

// ownIgnored are the ignored paths that neither prepare nor a well-known tool made.
func (s *survey) ownIgnored() []string {
	own := slices.DeleteFunc(slices.Clone(s.ignored), func(name string) bool {
		return s.rules.exposed[name] || isBelowAny(name, s.record.Prepared) || isRealFolder(s.onDisk(name)) && s.keepsToItself(name, false)
	})
	slices.Sort(own)
	return own
}

// carryMoves takes a deleted file that lies unchanged at an ignored path for an
// added one, since the patch would otherwise destroy it. It returns those of the
// paths that still hold something that is left out.
func (s *survey) carryMoves(ctx context.Context, ignored []string) ([]string, error) {
	deleted := slices.DeleteFunc(slices.Clone(s.deleted), func(name string) bool { return !s.tracked[name].isFile() })
	if len(deleted) == 0 || len(ignored) == 0 {
		return ignored, nil
	}
	former, err := s.aside("former")
	if err != nil {
		return nil, err
	}
	if _, err := former.onPaths(ctx, deleted, "checkout-index", "--force"); err != nil {
		return nil, err
	}
	sizes, lost := map[int64]bool{}, map[string]int{}
	for _, name := range deleted {
		if digest := digestOf(filepath.Join(former.dir, name), ""); digest != "" {
			sizes[stateOf(former.dir, name).size] = true
			lost[digest]++
		}
	}
	carry := func(name string) bool {
		state := stateOf(s.Dir, name)
		if !state.mode.IsRegular() || !sizes[state.size] {
			return false
		}
		digest := digestOf(s.onDisk(name), "")
		// Any build may leave an empty file, so that one must have kept its name.
		if lost[digest] == 0 || state.size == 0 && !slices.ContainsFunc(deleted, func(old string) bool { return path.Base(old) == path.Base(name) }) {
			return false
		}
		lost[digest]--
		s.added, s.present[name] = append(s.added, name), state.mode
		return true
	}
	return slices.DeleteFunc(ignored, func(top string) bool { return s.takeAll(ctx, top, carry) }), context.Cause(ctx)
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
