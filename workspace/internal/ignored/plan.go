package ignored

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/workspace/internal/mirror"
)

const (
	maxLocal = 100 << 20
	// maxTotal bounds what only checks get, which may be thousands of files of data.
	maxTotal = 2 << 30
)

// Survey is the user's ignored files, and the tree that they are to lie beside.
// Names are from Root, with forward slashes.
type Survey struct {
	Root string
	// Ignored is as Git lists it: a folder stands for all that is in it.
	Ignored []string
	// Wanted go to every checkout, whatever they are. Each is, or lies in, one of Ignored.
	Wanted []string
	// Barred never go: the tree's own files, and our data folder.
	Barred      map[string]bool
	LooksSecret func(name string) bool
}

// Reach says how much a checkout gets. Each includes those before it.
type Reach int

// The reaches.
const (
	OnlyWanted Reach = iota
	Shared
	Local
	Outputs
)

// Plan is what to copy.
type Plan struct {
	Entries []mirror.Entry
	// Left names what a check may miss, each with the reason.
	Left []Left
}

// Left is something that stays behind.
type Left struct{ Name, Reason string }

type planner struct {
	Survey
	reach  Reach
	wanted map[string]bool
	// split are the folders that hold something wanted or barred, and sources those
	// in which the tree has more than a placeholder such as .gitkeep.
	split, sources map[string]bool
	kinds          map[string]kind
	plan           Plan
	sized          []sized
}

type sized struct {
	mirror.Entry
	bytes int64
}

// Plan sorts the ignored files.
func (s Survey) Plan(reach Reach) Plan {
	p := planner{Survey: s, reach: reach, wanted: map[string]bool{}, split: map[string]bool{}, sources: map[string]bool{}, kinds: map[string]kind{}}
	for name := range s.Barred {
		if markFolders(p.split, name); !strings.HasPrefix(path.Base(name), ".") {
			markFolders(p.sources, name)
		}
	}
	for _, name := range s.Wanted {
		p.wanted[name] = true
		markFolders(p.split, name)
	}
	for _, name := range s.Ignored {
		if inherited, open := p.inherited(path.Dir(name)); open {
			p.add(name, inherited)
		}
	}
	slices.SortStableFunc(p.sized, func(a, b sized) int { return cmp.Compare(a.bytes, b.bytes) })
	var total int64
	for _, one := range p.sized {
		if total += one.bytes; total > maxTotal {
			p.leave(one.Name, "too large")
		} else {
			p.plan.Entries = append(p.plan.Entries, one.Entry)
		}
	}
	return p.plan
}

func markFolders(set map[string]bool, name string) {
	for folder := path.Dir(name); folder != "." && !set[folder]; folder = path.Dir(folder) {
		set[folder] = true
	}
}

// inherited is the kind that a folder gives to what is in it. Git lists the content
// of one that ignores itself, as a virtual environment does, piece by piece. open is
// false if the tree has a file in the folder's place.
func (p *planner) inherited(folder string) (found kind, open bool) {
	if folder == "." {
		return local, true
	}
	found, open = p.inherited(path.Dir(folder))
	if found == local {
		var known bool
		if found, known = p.kinds[folder]; !known {
			// A tracked lib or build holds sources, whatever its name.
			if found = p.kindOf(folder, true); p.sources[folder] && found != shared {
				found = local
			}
			p.kinds[folder] = found
		}
	}
	if p.wanted[folder] {
		found = wanted
	}
	return found, open && !p.Barred[folder]
}

func (p *planner) add(name string, found kind) {
	info, err := os.Lstat(filepath.Join(p.Root, name))
	if err != nil || p.Barred[name] || p.split[name] && !info.IsDir() {
		return
	}
	own := p.kindOf(name, info.IsDir())
	installed := found == shared || own == shared
	switch {
	case p.wanted[name]:
		found = wanted
	// Among tracked files, a secret is the user's, even in a folder called vendor.
	case found == local, found == output && own.withheld(), found == shared && own == secret && p.sources[path.Dir(name)]:
		found = own
	}
	switch {
	case p.split[name]:
		entries, _ := os.ReadDir(filepath.Join(p.Root, name)) // As many as could be read.
		for _, entry := range entries {
			p.add(path.Join(name, entry.Name()), found)
		}
	case p.wanted[name] && !installed && !info.IsDir():
		// Settings name the user's folder, whether or not they are asked for.
		p.plan.Entries = append(p.plan.Entries, mirror.Entry{Name: name, Skip: p.withholds})
	case found == wanted, found == shared && p.reach >= Shared:
		p.plan.Entries = append(p.plan.Entries, mirror.Entry{Name: name})
	case p.reach < Local, found == cache:
	case found == secret:
		p.leave(name, "looks secret")
	case found == repository:
		p.leave(name, "another repository")
	case found == output && p.reach < Outputs:
		p.leave(name, "built from other files")
	default:
		p.measure(name, map[kind]int64{local: maxLocal, output: maxTotal}[found])
	}
}

func (p *planner) leave(name, reason string) { p.plan.Left = append(p.plan.Left, Left{name, reason}) }

func (p *planner) measure(name string, limit int64) {
	if bytes := p.size(name, limit); bytes > limit {
		p.leave(name, "too large")
	} else {
		p.sized = append(p.sized, sized{mirror.Entry{Name: name, Skip: p.withholds}, bytes})
	}
}

// IsBulk says that a folder is no tool's, and far too large to copy: data, most likely.
func (s Survey) IsBulk(name string) bool {
	return s.kindOf(name, true) == local && s.size(name, maxTotal) > maxTotal
}

// size stops counting as soon as it is over the limit.
func (s Survey) size(top string, limit int64) (bytes int64) {
	_ = filepath.WalkDir(filepath.Join(s.Root, top), func(full string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(s.Root, full) // The walk stays below Root.
		switch {
		case err != nil: // The copy will name it.
		case s.withholds(filepath.ToSlash(name), entry.IsDir()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		if bytes > limit {
			return fs.SkipAll
		}
		return nil
	})
	return bytes
}

func (s Survey) withholds(name string, folder bool) bool { return s.kindOf(name, folder).withheld() }
