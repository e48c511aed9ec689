package workspace

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/proc"
)

// Drift lists, by Status and Path, how the checkout now differs from the tree
// that was written there last.
func (c *Checkout) Drift(ctx context.Context) (files []File, err error) {
	err = c.inspect(ctx, surveyOptions{}, func(s *survey) error {
		for status, names := range map[Status][]string{Added: s.added, Modified: s.modified, Deleted: s.deleted} {
			for _, name := range names {
				files = append(files, File{Status: status, Path: name})
			}
		}
		for _, gap := range s.gaps {
			file := File{Status: Added, Path: gap.Path}
			if _, tracked := s.tracked[gap.Path]; tracked || s.parents[gap.Path] {
				file.Status = Modified
			}
			// A check may well fetch the submodules.
			if s.tracked[gap.Path].mode != gitlinkMode {
				files = append(files, file)
			}
		}
		return nil
	})
	sortFiles(files)
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path }), err
}

// Reading is what ReadBack found in a checkout.
type Reading struct {
	Tree string
	// Unread is what no tree can carry.
	Unread []Gap
	// Ignored are the new files and folders that were left out by an ignore rule.
	Ignored []string
}

// ReadBack stores the checkout's files as a tree. It leaves out the caches of
// well-known tools, and what both the first tree's rules and the present ones
// ignore, unless that is a file of the tree that was moved there. Only the
// attributes that were checked out count. So no rule written there since can hide
// a file.
func (c *Checkout) ReadBack(ctx context.Context) (read Reading, err error) {
	err = c.inspect(ctx, surveyOptions{}, func(s *survey) (err error) {
		if read.Ignored, err = s.carryMoves(ctx); err != nil {
			return err
		}
		read.Tree, err = s.writeTree(ctx)
		read.Unread = s.gaps
		return err
	})
	if err != nil {
		return Reading{}, err
	}
	slices.SortFunc(read.Unread, func(a, b Gap) int { return strings.Compare(a.Path, b.Path) })
	return read, nil
}

func (s *survey) writeTree(ctx context.Context) (string, error) {
	names := slices.DeleteFunc(slices.Concat(s.modified, s.added), s.leaveOut)
	hashed, err := s.hashApart(ctx, names)
	if err != nil {
		return "", err
	}
	// The old attributes stay in the index for as long as it converts files.
	verbatim, attributes := s.verbatim(s.index), s.tracked.named(attributesFile)
	isAttributes := func(name string) bool { return attributes[name] != stored{} }
	var early, late []string
	for _, name := range s.deleted {
		if isAttributes(name) {
			late = append(late, name)
		} else {
			early = append(early, name)
		}
	}
	if err := verbatim.updateIndex(ctx, early, "--force-remove"); err != nil {
		return "", err
	}
	var converted, plain []string
	mayConvert := s.mayConvert()
	for _, name := range names {
		switch {
		case hashed[name] != stored{}:
		case mayConvert && s.present[name].IsRegular():
			converted = append(converted, name)
		default:
			plain = append(plain, name)
		}
	}
	if err := s.stageConverted(ctx, converted); err != nil {
		return "", err
	}
	if err := verbatim.updateIndex(ctx, late, "--force-remove"); err != nil {
		return "", err
	}
	if err := verbatim.updateIndex(ctx, plain, "--add", "--replace"); err != nil {
		return "", err
	}
	if err := verbatim.setEntries(ctx, hashed); err != nil {
		return "", err
	}
	// Git passes over a name such as .GIT, and still exits with 0.
	staged, err := verbatim.listIndex(ctx)
	if err != nil {
		return "", err
	}
	for _, name := range names {
		if file := staged[name]; file.id == "" || s.present[name].Type() == fs.ModeSymlink && file.isFile() {
			s.gaps = append(s.gaps, Gap{name, "a name that Git refuses"})
		}
	}
	return verbatim.line(ctx, "write-tree")
}

// leaveOut says whether a changed file cannot be stored, and notes why.
func (s *survey) leaveOut(name string) bool {
	if !s.present[name].IsRegular() {
		fault := s.linkFault(name)
		if fault != "" {
			s.gaps = append(s.gaps, Gap{name, fault})
		}
		return fault != ""
	}
	if _, tracked := s.tracked[name]; !tracked && stateOf(s.Dir, name).size > maxUntracked {
		s.gaps = append(s.gaps, Gap{name, "a new file over 10 MiB"})
		return true
	}
	source, err := os.Open(s.onDisk(name))
	if err != nil {
		s.gaps = append(s.gaps, Gap{name, gapUnreadable})
		return true
	}
	source.Close()
	return false
}

// hashApart stores the files that Git must not come upon in a work tree of ours:
// those that have a filter, and those that set attributes.
func (s *survey) hashApart(ctx context.Context, names []string) (listing, error) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.present[name].IsRegular() })
	filtered, err := s.filtered(ctx, names)
	if err != nil {
		return nil, err
	}
	hashers := map[string]git{}
	rules := filepath.Join(s.scratch, "attributes")
	for _, name := range names {
		if strings.EqualFold(path.Base(name), attributesFile) {
			hashers[name] = s.control(rules).with("GIT_INDEX_FILE", s.index)
		}
	}
	if len(hashers) > 0 {
		if err := s.extract(ctx, s.tracked.named(attributesFile), rules); err != nil {
			return nil, err
		}
	}
	var large []string
	for name, filter := range filtered {
		if filter == lfsFilter && !s.repository.lfs.extended && !s.sameContent[name] {
			large = append(large, name)
			delete(hashers, name)
		} else {
			hashers[name] = s.repository.user
		}
	}
	pointers, err := s.hashLFS(ctx, large)
	if err != nil {
		return nil, err
	}
	hashed := listing{}
	for i, name := range large {
		hashed[name] = stored{s.modeOf(name), pointers[i]}
	}
	for _, name := range names {
		id := s.tracked[name].id
		if hasher, apart := hashers[name]; !s.sameContent[name] {
			if !apart {
				continue
			}
			if id, err = s.hashAs(ctx, hasher, name); err != nil {
				return nil, err
			}
		}
		hashed[name] = stored{s.modeOf(name), id}
	}
	return hashed, nil
}

// stageConverted stages copies, away from the attributes that the checkout has now.
func (s *survey) stageConverted(ctx context.Context, names []string) error {
	copies, err := s.aside("copies")
	if err != nil {
		return err
	}
	for _, name := range names {
		source, err := os.Open(s.onDisk(name))
		if err != nil {
			return err
		}
		err = createFile(filepath.Join(copies.dir, name), source, s.present[name].Perm()|0o600)
		if source.Close(); err != nil {
			return err
		}
	}
	return copies.updateIndex(ctx, names, "--add", "--replace")
}

func (g git) setEntries(ctx context.Context, files listing) error {
	if len(files) == 0 {
		return nil
	}
	_, err := g.execute(ctx, proc.RunOptions{Stdin: nulTerminated(files.entries())}, []string{"update-index", "--add", "--replace", "-z", "--index-info"})
	return err
}

// entries are as `update-index --index-info` reads them.
func (l listing) entries() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		lines = append(lines, l[name].mode+" "+l[name].id+"\t"+name)
	}
	return lines
}
