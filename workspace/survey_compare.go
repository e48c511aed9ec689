package workspace

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
)

// compare finds the tracked files that are not as they were written.
func (s *survey) compare(ctx context.Context) error {
	verbatim := s.verbatim(s.index)
	if _, err := verbatim.run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil {
		return err
	}
	output, err := verbatim.run(ctx, "diff-files", "-z", "--name-only", "--ignore-submodules=all")
	if err != nil {
		return err
	}
	unread := map[string]bool{}
	for _, gap := range s.gaps {
		unread[gap.Path] = gap.Reason != gapNested
	}
	suspects := map[string]bool{}
	for _, name := range nulSeparated(output) {
		suspects[name] = true
	}
	var rewritten []string
	for _, name := range slices.Sorted(maps.Keys(s.tracked)) {
		mode, present := s.present[name]
		switch file := s.tracked[name]; {
		case mode.IsDir(), !suspects[name] && file.mode != gitlinkMode, isBelowAny(name, unread):
		case !present:
			s.deleted = append(s.deleted, name)
		case file.isFile() && mode.IsRegular():
			rewritten = append(rewritten, name)
		default:
			s.modified = append(s.modified, name)
		}
	}
	if err := s.findConverted(ctx, rewritten); err != nil {
		return err
	}
	for _, name := range rewritten {
		if !s.sameContent[name] || s.modeOf(name) != s.tracked[name].mode {
			s.modified = append(s.modified, name)
		}
	}
	return nil
}

func isBelowAny(name string, folders map[string]bool) bool {
	for ; name != "."; name = path.Dir(name) {
		if folders[name] {
			return true
		}
	}
	return folders["."]
}

// mayConvert says whether Git may write a file with other bytes than it stores.
func (s *survey) mayConvert() bool {
	return s.record.Converts || len(s.tracked.named(attributesFile)) > 0
}

// findConverted fills sameContent: a file differs from its blob as soon as it is
// written, if a filter or an attribute converts it.
func (s *survey) findConverted(ctx context.Context, names []string) error {
	if len(s.record.Smudged) > 0 {
		for _, name := range names {
			s.sameContent[name] = s.record.Smudged[s.fingerprint(name, s.tracked[name])]
		}
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.sameContent[name] })
	if len(names) == 0 || !s.mayConvert() {
		return nil
	}
	fresh, err := s.aside("fresh")
	if err != nil {
		return err
	}
	if _, err := fresh.onPaths(ctx, names, "checkout-index", "--force"); err != nil {
		return err
	}
	for _, name := range names {
		digest := digestOf(s.onDisk(name), "")
		s.sameContent[name] = digest != "" && digest == digestOf(filepath.Join(fresh.dir, name), "")
	}
	return nil
}

// aside has an empty work tree, so Git takes its attributes from our index.
func (s *survey) aside(name string) (git, error) {
	folder := filepath.Join(s.scratch, name)
	return s.control(folder).with("GIT_INDEX_FILE", s.index), os.Mkdir(folder, 0o700)
}

// modeOf is the mode that a tree gives to a regular file that is present.
func (s *survey) modeOf(name string) string {
	switch file := s.tracked[name]; {
	case runtime.GOOS == "windows" && file.isFile():
		return file.mode
	case s.present[name]&0o100 != 0:
		return "100755"
	default:
		return "100644"
	}
}
