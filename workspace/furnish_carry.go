package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/internal/jsonc"
	"coagent8/internal/text"
	"coagent8/workspace/internal/ignored"
	"coagent8/workspace/internal/mirror"
	"coagent8/workspace/internal/relocate"
	"coagent8/workspace/internal/stamp"
)

const includeFile = ".worktreeinclude"

// present is the user's folder, as against some tree.
type present struct {
	ignored []string
	// suspects has every path that may differ from the tree's.
	suspects map[string]bool
}

func (r *Repository) surveyPresent(ctx context.Context, tree string) (present, error) {
	index, err := r.copyIndex()
	defer discardIndex(index)
	if err != nil {
		return present{}, err
	}
	var status workStatus
	var staged []string
	err = together(func() (err error) {
		status, err = index.status(ctx, intoSubmodules, "--ignored=matching")
		return err
	}, func() (err error) {
		staged, err = r.stagedSince(ctx, tree)
		return err
	})
	user := present{ignored: status.ignored, suspects: setOf(staged)}
	for _, edit := range status.edits {
		user.suspects[edit.path] = true
	}
	return user, err
}

func (f *Furnished) planCopies(ctx context.Context, user present, files, base listing) (ignored.Plan, error) {
	order := f.order
	if !order.Carry {
		return ignored.Plan{}, nil
	}
	if f.holdsHome() {
		return ignored.Plan{Left: []ignored.Left{{Name: "ignored files", Reason: "the repository holds your home folder"}}}, nil
	}
	survey := ignored.Survey{Root: f.move.From, Ignored: user.ignored, Barred: map[string]bool{}, LooksSecret: looksSecret}
	for name := range files {
		survey.Barred[name] = true
	}
	if name, inside := f.move.Name(order.Data); inside {
		survey.Barred[name] = true
	}
	for _, variable := range []string{"VIRTUAL_ENV", "CONDA_PREFIX"} {
		// PATH will lead to its copy. A prepare that speaks of it makes its own.
		name, inside := f.move.Name(order.Env.Get(variable))
		if inside && name != "." && !strings.Contains(order.Prepare, "venv") && !strings.Contains(order.Prepare, path.Base(name)) {
			survey.Wanted = append(survey.Wanted, name)
		}
	}
	if order.Prepare != "" {
		return survey.Plan(ignored.OnlyWanted), nil
	}
	included, err := f.included(ctx, base)
	if survey.Wanted = append(survey.Wanted, included...); err != nil || order.For != ForChecks {
		return survey.Plan(ignored.Shared), err
	}
	reach := ignored.Local
	if order.OnPresent {
		reach = ignored.Outputs
	}
	plan := survey.Plan(reach)
	submodules, err := f.submoduleFiles(ctx, user, files)
	plan.Entries = append(plan.Entries, submodules...)
	return plan, err
}

// included lists the user's untracked files that the base's .worktreeinclude names.
func (f *Furnished) included(ctx context.Context, base listing) ([]string, error) {
	if !base[includeFile].isFile() {
		return nil, nil
	}
	rules, err := f.repository.ReadFile(ctx, f.order.Base, includeFile, maxIgnoreFile)
	if err != nil {
		return nil, err
	}
	index, err := f.repository.copyIndex()
	defer discardIndex(index)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(filepath.Dir(index.env.Get("GIT_INDEX_FILE")), includeFile)
	// PowerShell writes UTF-16, in which Git would find no name.
	if err := writeFile(file, jsonc.FromUTF16(rules)); err != nil {
		return nil, err
	}
	listed, err := index.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+file)
	// What ends in a slash is another repository.
	return slices.DeleteFunc(nulSeparated(listed), func(name string) bool { return strings.HasSuffix(name, "/") }), err
}

// submoduleFiles are the files of the user's submodules that are just as the tree has them.
func (f *Furnished) submoduleFiles(ctx context.Context, user present, files listing) (entries []mirror.Entry, err error) {
	var same []string
	for name, file := range files {
		if file.mode == gitlinkMode && !user.suspects[name] && stateOf(f.move.From, name+"/.git") != (fileState{}) {
			same = append(same, name)
		}
	}
	// Git refuses to clone one into a folder that has files.
	if len(same) == 0 || strings.Contains(strings.Join(f.order.Commands, " "), "submodule") {
		return nil, nil
	}
	listed, err := f.repository.user.with("GIT_LITERAL_PATHSPECS", "1").with("GIT_OBJECT_DIRECTORY", f.repository.store).
		run(ctx, append([]string{"ls-files", "-z", "--recurse-submodules", "--"}, same...)...)
	for _, name := range nulSeparated(listed) {
		if !stateOf(f.move.From, name).mode.IsDir() {
			entries = append(entries, mirror.Entry{Name: name})
		}
	}
	return entries, err
}

func (f *Furnished) markCarried(entries []mirror.Entry) {
	if f.record.Carried == nil {
		f.record.Carried = map[string]bool{}
	}
	for _, entry := range entries {
		f.record.Carried[cmp.Or(entry.As, entry.Name)] = true
	}
}

func (f *Furnished) copyIn(ctx context.Context, entries []mirror.Entry, options mirror.Options) error {
	options.Move = f.move
	failures, err := mirror.Copy(ctx, entries, options)
	var names []string
	for _, failure := range failures {
		names = append(names, Quote(failure.Name)+" ("+failure.Err.Error()+")")
	}
	if len(names) > 0 {
		f.Warnings = append(f.Warnings, "The private checkout lacks ignored files that could not be copied: "+text.List(names, 5)+".")
	}
	return err
}

// addCopies adds to a checkout that is in use. The record comes first, so that after
// a kill no part of a copy passes for someone's work.
func (f *Furnished) addCopies(ctx context.Context, entries []mirror.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	f.markCarried(entries)
	err := f.saveRecord()
	if err == nil {
		err = f.copyIn(ctx, entries, mirror.Options{Ledger: stamp.Load("")})
	}
	if err != nil && ctx.Err() == nil {
		return cannotFurnish(f.order.Home, err)
	}
	return err
}

// ReplaceLinks follows prepare. Each link that it has made to one of the user's
// ignored folders becomes a copy, and each to their other files leads to the checkout's.
func (f *Furnished) ReplaceLinks(ctx context.Context) error {
	tracked, err := f.control(f.Dir).listIndex(ctx)
	if err != nil {
		return err
	}
	links := f.linksBack(tracked)
	if len(links) == 0 {
		return nil
	}
	user, err := f.repository.surveyPresent(ctx, f.record.Tree)
	if err != nil {
		return err
	}
	ignoredNames, holders, folders := setOf(user.ignored), foldersOf(slices.Values(user.ignored)), foldersOf(maps.Keys(tracked))
	survey := ignored.Survey{Root: f.move.From, LooksSecret: looksSecret}
	var copies []mirror.Entry
	inOwnPlace := map[string]bool{}
	repoint := func(link, name string) {
		if full := filepath.Join(f.Dir, link); name != link {
			err = errors.Join(err, os.Remove(full), os.Symlink(filepath.Join(f.Dir, name), full))
		}
	}
	for _, link := range slices.Sorted(maps.Keys(links)) {
		name := links[link]
		theirs := filepath.Join(f.move.From, name)
		switch _, isTracked := tracked[name]; {
		case isTracked, folders[name], name == ".":
			repoint(link, name)
		case !isBelowAny(name, ignoredNames) && !holders[name], !isRealFolder(theirs), within(theirs, f.order.Data), survey.IsBulk(name):
		case links[name] == name, stateOf(f.Dir, name) == fileState{}:
			// The links and scripts in a copy look for it under the original's name.
			inOwnPlace[name] = true
			f.markCarried([]mirror.Entry{{Name: link}})
			repoint(link, name)
		default:
			copies = append(copies, mirror.Entry{Name: name, As: link})
		}
	}
	for name := range inOwnPlace {
		if !isBelowAny(path.Dir(name), inOwnPlace) {
			copies = append(copies, mirror.Entry{Name: name})
		}
	}
	if err != nil {
		return err
	}
	return f.addCopies(ctx, copies)
}

// linksBack gives each untracked link that leads to the user's folder the name that it reaches there.
func (f *Furnished) linksBack(tracked listing) map[string]string {
	links := map[string]string{}
	_ = filepath.WalkDir(f.Dir, func(full string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
			return nil // What we cannot read, a check cannot either.
		}
		link, _ := filepath.Rel(f.Dir, full)
		link = filepath.ToSlash(link)
		target, err := os.Readlink(full)
		if target = fromRoot(filepath.Dir(full), target); err != nil || tracked[link].id != "" || strings.HasPrefix(target, f.Dir+string(filepath.Separator)) {
			return nil
		}
		if name, inside := f.move.Name(relocate.Resolve(target)); inside && !f.holdsHome() {
			links[link] = name
		}
		return nil
	})
	return links
}
