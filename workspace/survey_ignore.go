package workspace

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/storage"
)

const (
	ignoreFile    = ".gitignore"
	maxIgnoreFile = 10 << 20
	// maxExposed tells files that were un-ignored on purpose from a build's output.
	maxExposed = 200
)

// ignoreRules is what a survey has learnt of the first and the present rules.
type ignoreRules struct {
	// first and present are folders with only the ignore files of each.
	first, present string
	// found are the checkout's ignore files that have yet to be copied.
	found []string
	// exposed are the paths that only the first rules ignore.
	exposed map[string]bool
}

// ignoredAmong picks the tool caches, and what both sets of rules ignore.
func (s *survey) ignoredAmong(ctx context.Context, strangers []stranger) (map[string]bool, error) {
	if err := s.copyRules(ctx); err != nil {
		return nil, err
	}
	atFirst, err := s.checkIgnore(ctx, s.rules.first, strangers)
	if err != nil {
		return nil, err
	}
	ignored := map[string]bool{}
	var doubtful []stranger
	for _, found := range strangers {
		known := atFirst[found.path] || isBelowAny(found.path, s.record.Prepared)
		if s.record.Carried[found.path] || found.mode.Type() == fs.ModeDir && s.keepsToItself(found.path, known || s.adopt) {
			ignored[found.path] = true
		} else if known {
			doubtful = append(doubtful, found)
		}
	}
	still, err := s.checkIgnore(ctx, s.rules.present, doubtful)
	for _, found := range doubtful {
		ignored[found.path], s.rules.exposed[found.path] = still[found.path], !still[found.path]
	}
	return ignored, err
}

// keepsToItself says whether an untracked folder is a tool's own. That it ignores
// itself counts only if it is trusted or has a well-known name: any worker can write `*`.
func (s *survey) keepsToItself(folder string, trusted bool) bool {
	switch path.Base(folder) {
	case "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox":
		return true
	case ".venv", "venv", "htmlcov":
		trusted = true
	}
	name := path.Join(folder, ignoreFile)
	if !trusted || !stateOf(s.Dir, name).mode.IsRegular() {
		return false
	}
	content, _ := storage.Read(s.onDisk(name), maxIgnoreFile) // No file, no rule.
	last := ""
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			last = line
		}
	}
	return last == "*"
}

// copyRules keeps Git out of the checkout, where a pipe named .gitignore would hang it.
func (s *survey) copyRules(ctx context.Context) error {
	rules := &s.rules
	if rules.first == "" {
		rules.first, rules.present = filepath.Join(s.scratch, "first-rules"), filepath.Join(s.scratch, "present-rules")
		rules.exposed = map[string]bool{}
		origin, err := s.repository.bare.listTree(ctx, s.record.Origin)
		if err != nil {
			return err
		}
		if err := s.extract(ctx, origin.named(ignoreFile), rules.first); err != nil {
			return err
		}
	}
	for _, name := range rules.found {
		content, _ := storage.Read(s.onDisk(name), maxIgnoreFile) // Git too passes over one that it cannot read.
		if err := createFile(filepath.Join(rules.present, name), bytes.NewReader(content), 0o600); err != nil {
			return err
		}
	}
	rules.found = nil
	return os.MkdirAll(rules.present, 0o700)
}

// checkIgnore asks Git in a folder that has only ignore files.
func (s *survey) checkIgnore(ctx context.Context, rules string, strangers []stranger) (map[string]bool, error) {
	paths := make([]string, len(strangers))
	for i, found := range strangers {
		// The prefix keeps a name like :(x) from being read as a pattern.
		paths[i] = "./" + found.path
		// Git looks on disk to learn whether a rule for folders applies.
		if standIn := filepath.Join(rules, found.path); s.passesForFolder(found) {
			_ = os.MkdirAll(standIn, 0o700) // Only an ignore file can be in the way.
		} else if isRealFolder(standIn) {
			_ = os.RemoveAll(standIn) // No rule inside it can apply any more.
		}
	}
	output, err := s.control(rules).onPaths(ctx, paths, "check-ignore", "--no-index")
	if err != nil && !matchedNothing(err) {
		return nil, err
	}
	ignored := map[string]bool{}
	for _, name := range nulSeparated(output) {
		ignored[strings.TrimPrefix(name, "./")] = true
	}
	return ignored, nil
}

// passesForFolder lets a rule such as `node_modules/` cover the link that prepare
// put in that folder's place.
func (s *survey) passesForFolder(found stranger) bool {
	if found.mode.Type() == fs.ModeSymlink && s.adopt {
		target, err := os.Stat(s.onDisk(found.path))
		return err == nil && target.IsDir()
	}
	return found.mode.IsDir() || found.mode.Type() == fs.ModeSymlink && s.record.Prepared[found.path]
}

// withholdExposed makes gaps of the un-ignored files that are not the worker's
// change: those where prepare wrote, and all of them if they are a flood.
func (s *survey) withholdExposed() {
	count := 0
	for _, name := range s.added {
		if s.rules.exposed[name] && !isBelowAny(name, s.record.Prepared) {
			count++
		}
	}
	reasons := map[string]string{}
	s.added = slices.DeleteFunc(s.added, func(name string) bool {
		prepared := isBelowAny(name, s.record.Prepared)
		if !s.rules.exposed[name] || !prepared && count <= maxExposed {
			return false
		}
		top := name
		for s.rules.exposed[path.Dir(top)] {
			top = path.Dir(top)
		}
		if reasons[top] = "too many files that are no longer ignored"; prepared {
			reasons[top] = "made by prepare, and no longer ignored"
		}
		s.ignored = append(s.ignored, name)
		delete(s.present, name)
		return true
	})
	for _, name := range slices.Sorted(maps.Keys(reasons)) {
		s.gaps = append(s.gaps, Gap{name, reasons[name]})
	}
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
