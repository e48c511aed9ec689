package workspace

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// planner turns a merge into steps, and finds what is in their way.
type planner struct {
	work, rendered *os.Root
	layout         layout
	blocked        obstacles

	removals, writes []step
	// removed has the files and folders that go, and needed the folders that are
	// written into, with whether they exist.
	removed, needed map[string]bool
}

// planSteps orders the work: remove files, then the folders that this empties,
// make folders, write files.
func (a *application) planSteps(updates []update) ([]step, error) {
	rendered, err := os.OpenRoot(a.rendered())
	if err != nil {
		return nil, err
	}
	defer rendered.Close()
	p := planner{work: a.journal.work, rendered: rendered, layout: a.layout, removed: map[string]bool{}, needed: map[string]bool{}}
	for _, u := range updates {
		if u.newMode == absentMode {
			p.removed[u.path] = true
		}
	}
	for _, u := range updates {
		if err := p.planUpdate(u); err != nil {
			return nil, err
		}
	}
	if err := p.blocked.err(); err != nil {
		return nil, err
	}
	if err := p.removeEmptied(); err != nil {
		return nil, err
	}
	steps := p.removals
	for _, folder := range slices.Sorted(maps.Keys(p.needed)) {
		if !p.needed[folder] {
			steps = append(steps, step{Path: []byte(folder), After: item{Kind: folderItem}})
		}
	}
	return append(steps, p.writes...), nil
}

func (p *planner) planUpdate(u update) error {
	if !p.checkParents(u) {
		return nil
	}
	before, err := readItem(p.work, u.path)
	switch {
	case err != nil:
		return err
	case before.Kind == specialItem, before.Kind == folderItem && u.oldMode != absentMode:
		p.blocked.add(obstacleInTheWay, u.path)
	case u.newMode != absentMode:
		return p.planWrite(u, before)
	case before.Kind == noItem:
		// Only the index could record this, and it is not ours to change.
		p.blocked.add(obstacleSparse, u.path)
	default:
		p.removals = append(p.removals, step{Path: []byte(u.path), Before: before})
	}
	return nil
}

// checkParents says whether the way to a path is clear.
func (p *planner) checkParents(u update) bool {
	exists := true
	for _, folder := range parentsOf(u.path) {
		full := filepath.Join(p.layout.root, folder)
		info, err := p.work.Lstat(folder)
		exists = exists && err == nil && !p.removed[folder]
		switch {
		case !exists:
		case !info.IsDir():
			p.blocked.add(obstacleInTheWay, folder)
			return false
		case sameFile(full, p.layout.gitDir), sameFile(full, filepath.Dir(p.layout.store)):
			p.blocked.add(obstacleForbidden, u.path)
			return false
		case stateOf(full, ".git") != fileState{}:
			p.blocked.add(obstacleNested, folder)
			return false
		}
		if u.newMode != absentMode {
			p.needed[folder] = exists
		}
	}
	return true
}

func (p *planner) planWrite(u update, before item) error {
	after, err := readItem(p.rendered, u.path)
	if err != nil {
		return err
	}
	if !after.hasContent() {
		return unexpectedOutput("checkout-index")
	}
	if before.Kind == fileItem && after.Kind == fileItem {
		after.Permissions = keptPermissions(before.Permissions, u)
	}
	write := step{Path: []byte(u.path), Before: before, After: after}
	switch {
	case before.Kind == folderItem:
		write.Before, err = item{}, p.clearFolder(u.path)
	case u.oldMode == absentMode && before.hasContent() && p.isRecased(u.path):
		write.Before, write.Recased = item{}, true
	case before == after:
		// An earlier apply wrote it, and the pin does not see it.
		return nil
	case u.oldMode == absentMode && before.hasContent():
		p.blocked.add(obstacleInTheWay, u.path)
	}
	p.writes = append(p.writes, write)
	return err
}

// keptPermissions changes only the executable bits, and only if the patch does.
func keptPermissions(present fs.FileMode, u update) fs.FileMode {
	switch {
	case u.oldMode == u.newMode:
		return present
	case u.newMode == executableMode:
		return present | present&0o444>>2
	default:
		return present &^ 0o111
	}
}

// isRecased says that the file at name is a removed one, on a file system that
// ignores case.
func (p *planner) isRecased(name string) bool {
	found, err := p.work.Lstat(name)
	for other := range p.removed {
		if err == nil && strings.EqualFold(other, name) {
			if removed, err := p.work.Lstat(other); err == nil && os.SameFile(found, removed) {
				return true
			}
		}
	}
	return false
}

// clearFolder makes way for a file. The folder may hold only what the patch removes.
func (p *planner) clearFolder(folder string) error {
	entries, err := os.ReadDir(filepath.Join(p.layout.root, folder))
	if err != nil {
		return err
	}
	p.removed[folder] = true
	for _, entry := range entries {
		switch name := folder + "/" + entry.Name(); {
		case entry.Name() == ".git":
			p.blocked.add(obstacleNested, folder)
		case entry.IsDir():
			if err := p.clearFolder(name); err != nil {
				return err
			}
		case !p.removed[name]:
			p.blocked.add(obstacleInTheWay, name)
		}
	}
	return nil
}

// removeEmptied removes, deepest first, the folders in which nothing will be left.
func (p *planner) removeEmptied() error {
	candidates := maps.Clone(p.removed)
	for name := range p.removed {
		for _, folder := range parentsOf(name) {
			candidates[folder] = true
		}
	}
	for _, removal := range p.removals {
		delete(candidates, string(removal.Path))
	}
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(candidates))) {
		entries, err := os.ReadDir(filepath.Join(p.layout.root, folder))
		if err != nil {
			return err
		}
		stays := func(entry fs.DirEntry) bool { return !p.removed[path.Join(folder, entry.Name())] }
		if p.needed[folder] || slices.ContainsFunc(entries, stays) {
			continue
		}
		before, err := readItem(p.work, folder)
		if err != nil {
			return err
		}
		p.removed[folder], p.removals = true, append(p.removals, step{Path: []byte(folder), Before: before})
	}
	return nil
}

// parentsOf lists the folders above a path, outermost first.
func parentsOf(name string) (folders []string) {
	for i := range len(name) {
		if name[i] == '/' {
			folders = append(folders, name[:i])
		}
	}
	return folders
}
