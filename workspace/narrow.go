package workspace

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"coagent8/internal/contract"
	"coagent8/internal/text"
)

// maxPathspecs is in bytes, and fits a command line on Windows.
const maxPathspecs = 16 << 10

var exclusion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^:(/*[!^]|\(([^)]*,)?exclude[,)])`) })

// Narrow keeps of a snapshot's Change the files that match Git pathspecs, as `git diff`
// takes them in folder. Either name of a renamed file keeps it. Tree stays whole. It
// returns those pathspecs, exclusions aside, that match no changed file.
func (r *Repository) Narrow(ctx context.Context, s *Snapshot, folder string, pathspecs []string) (unmatched []string, err error) {
	if all := strings.Join(pathspecs, " "); len(all) > maxPathspecs || strings.Contains(all, "\x00") {
		return nil, contract.BadArgument("The paths hold a NUL, or are over the limit of %d KiB. Name folders, or use a pattern such as *.go.", maxPathspecs>>10)
	}
	// For Git to match what is in no tree, each such path stands in as a submodule, which needs no object.
	loose := slices.Clone(s.unmerged)
	for name := range s.left.paths() {
		loose = append(loose, name)
	}
	var standIns []string
	for _, name := range loose {
		standIns = append(standIns, gitlinkMode+" "+s.Tree+"\t"+name)
	}
	listed, err := r.editTree(ctx, s.Tree, standIns)
	if err != nil {
		return nil, err
	}
	kept, err := r.matching(ctx, s.Base, listed, folder, pathspecs...)
	if err != nil {
		return nil, err
	}
	for _, pathspec := range pathspecs {
		if exclusion().MatchString(pathspec) || kept[path.Join(folder, pathspec)] || len(pathspecs) == 1 && len(kept) > 0 {
			continue
		}
		own, err := r.matching(ctx, s.Base, listed, folder, pathspec)
		if err != nil {
			return nil, err
		}
		if len(own) == 0 {
			unmatched = append(unmatched, pathspec)
		}
	}
	return unmatched, r.keepOnly(ctx, s, kept, loose)
}

// matching lists those of the paths at which two trees differ that match.
func (r *Repository) matching(ctx context.Context, from, to, folder string, pathspecs ...string) (map[string]bool, error) {
	there := r.user
	there.dir = filepath.Join(r.root, folder)
	if !stateOf(r.root, folder).mode.IsDir() {
		return nil, contract.BadArgument("The paths were given in %s, which is gone. Give them again.", Quote(folder))
	}
	listed, err := there.run(ctx, append([]string{"diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", from, to, "--"}, pathspecs...)...)
	if failure, ok := errors.AsType[*gitFailure](err); ok && (strings.Contains(failure.stderr, "outside repository") || strings.Contains(failure.stderr, "pathspec") || strings.Contains(failure.stderr, "attr")) {
		return nil, contract.BadArgument("Git refuses the paths (%s). Give files or folders of this repository, or pathspecs such as *.go and :!vendor.",
			text.Clip(text.OneLine(strings.TrimPrefix(failure.stderr, "fatal: ")), 300))
	}
	return setOf(nulSeparated(listed)), err
}

func (r *Repository) keepOnly(ctx context.Context, s *Snapshot, kept map[string]bool, loose []string) error {
	dropped := map[string]bool{}
	for _, file := range s.Change.Files {
		if file.OldPath != "" && (kept[file.Path] || kept[file.OldPath]) {
			kept[file.Path], kept[file.OldPath] = true, true
		}
		loose = append(loose, file.Path)
	}
	for _, name := range loose {
		if !kept[name] {
			dropped[name] = true
		}
	}
	if s.LeftOut = len(dropped); s.LeftOut == 0 {
		return nil
	}
	raw, err := r.bare.run(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", s.Base, s.Tree)
	if err != nil {
		return err
	}
	var entries []string
	for pair := range slices.Chunk(nulSeparated(raw), 2) {
		fields := strings.Fields(pair[0]) // two modes, two ids, status
		if len(pair) != 2 || len(fields) != 5 {
			return unexpectedOutput("diff-tree")
		}
		if kept[pair[1]] {
			entries = append(entries, fields[1]+" "+fields[3]+"\t"+pair[1])
		}
	}
	if s.Narrowed, err = r.editTree(ctx, s.Base, entries); err != nil {
		return err
	}
	s.unmerged = slices.DeleteFunc(s.unmerged, func(name string) bool { return dropped[name] })
	s.left.omitted = slices.DeleteFunc(s.left.omitted, func(file File) bool { return dropped[file.Path] })
	s.left.gaps = slices.DeleteFunc(s.left.gaps, func(gap Gap) bool { return dropped[gap.Path] })
	s.Change, err = r.Diff(ctx, s.Base, s.Narrowed)
	s.left.addTo(&s.Change)
	return err
}
