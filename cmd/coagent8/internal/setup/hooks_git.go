package setup

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"coagent8/cmd/coagent8/internal/hooks"
	"coagent8/storage"
)

const onWindows = runtime.GOOS == "windows"

// keptSuffix names the folder, beside Git's, to which another's hook is moved. Many hooks
// go by their own name, or by a path from their folder, and there both stay as they were.
const keptSuffix = ".before-coagent8"

func gitHookBody(name string) string {
	// It uses only what the shell has built in, since PATH may be short.
	kept := `kept="$(CDPATH= cd -P -- "${0%/*}" && pwd)` + keptSuffix + "/" + name + "\"\n"
	if name == hooks.PreCommit {
		// Theirs may format what is staged, or spare a review by failing.
		return kept + `[ ! -x "$kept" ] || "$kept" "$@" || exit` + "\nrun || exit"
	}
	return kept + "run </dev/null\n" + `[ ! -x "$kept" ] || "$kept" "$@"`
}

func (h *hookRun) gitHook(ctx context.Context, name string) error {
	folder := resolved(h.Repo.Hooks)
	path, kept := filepath.Join(folder, name), filepath.Join(folder+keptSuffix, name)
	state, now := scriptState(path)
	row := Hook{Name: name, Client: "git", State: state, Path: path}
	if state == HookAbsent {
		row = h.byHand(ctx, row, string(now))
	}
	theirs := row.State == HookAbsent && storage.Exists(path)
	switch {
	case theirs && isKept(kept):
		row.State, row.Advice = HookUnusable, "Another hook has replaced ours, and the one before it is still at "+kept+". Merge or delete that one."
	case theirs && h.Install:
		row.Advice = "The " + name + " hook that is there now is kept, and still runs."
	}
	h.rows = append(h.rows, row)

	switch {
	case h.Install && (row.State == HookAbsent || state != HookAbsent):
		if err := h.placeProgram(); err != nil {
			return err
		}
		if theirs {
			if err := h.do("move your hook here", kept, now, func() error { return setAside(path, kept) }); err != nil {
				return err
			}
		}
		err := h.writeScript(path, h.script(name, gitHookBody(name)))
		if err != nil && theirs && !h.DryRun {
			_ = putBack(kept, path) // The first error is the one to mend.
		}
		if err == nil && isKept(kept) && !h.DryRun {
			linkNeighbours(folder)
		}
		return err
	case h.Uninstall:
		if err := h.removeScript(path); err != nil || !isKept(kept) || state == HookAbsent && storage.Exists(path) {
			return err
		}
		return h.do("put your hook back", path, nil, func() error { return putBack(kept, path) })
	}
	return nil
}

// isKept tells a hook that was moved from a link to a neighbour.
func isKept(path string) bool {
	target, _ := os.Readlink(path)
	return storage.Exists(path) && target != neighbour(strings.TrimSuffix(filepath.Dir(path), keptSuffix), filepath.Base(path))
}

func neighbour(folder, name string) string { return filepath.Join("..", filepath.Base(folder), name) }

func setAside(path, kept string) error {
	if err := os.MkdirAll(filepath.Dir(kept), 0o755); err != nil {
		return err
	}
	return os.Rename(path, kept)
}

// linkNeighbours lets a hook that was moved find the files that lay beside it.
func linkNeighbours(folder string) {
	entries, _ := os.ReadDir(folder) // We have just written there.
	for _, entry := range entries {
		if name := entry.Name(); name != hooks.PreCommit && name != hooks.PostCommit && filepath.Ext(name) != ".sample" {
			_ = os.Symlink(neighbour(folder, name), filepath.Join(folder+keptSuffix, name)) // It is there already, or the system has no links.
		}
	}
}

// putBack also removes the folder, with the last hook in it.
func putBack(kept, path string) error {
	if err := os.Rename(kept, path); err != nil {
		return err
	}
	folder := filepath.Dir(kept)
	if isKept(filepath.Join(folder, hooks.PreCommit)) || isKept(filepath.Join(folder, hooks.PostCommit)) {
		return nil
	}
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if link := filepath.Join(folder, entry.Name()); !isKept(link) {
			_ = os.Remove(link)
		}
	}
	_ = os.Remove(folder) // It stays if a hook has written there.
	return err
}

func (h *hookRun) wouldBeCommitted(ctx context.Context, path string) bool {
	if within(h.Repo.Common, path) || !within(h.Repo.Root, path) {
		return false
	}
	_, err := h.Repo.Git(ctx, "check-ignore", "--quiet", "--", path)
	return err != nil
}

// isLinked says that a hook is a link to another hook, or that one is a link to it. Both would then run ours.
func isLinked(path string) bool {
	folder := filepath.Dir(path)
	leadsTo := func(link string) string {
		if target, err := os.Readlink(link); err == nil {
			if !filepath.IsAbs(target) {
				target = filepath.Join(folder, target)
			}
			return filepath.Join(resolved(filepath.Dir(target)), filepath.Base(target))
		}
		return ""
	}
	entries, _ := os.ReadDir(folder) // It may not exist yet.
	return slices.Contains([]string{filepath.Join(folder, hooks.PreCommit), filepath.Join(folder, hooks.PostCommit)}, leadsTo(path)) ||
		slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return leadsTo(filepath.Join(folder, entry.Name())) == path })
}

// byHand gives the line to add, if the hook's file is a manager's or is shared.
func (h *hookRun) byHand(ctx context.Context, row Hook, script string) Hook {
	first := func(names ...string) string {
		for _, name := range names {
			if path := filepath.Join(h.Repo.Root, name); storage.Exists(path) {
				return path
			}
		}
		return ""
	}
	command := "coagent8 hooks run " + row.Name
	setting, _ := h.Repo.Git(ctx, "config", "--show-scope", "core.hooksPath") // It fails if there is none.
	lefthook := first("lefthook.yml", "lefthook.yaml", ".lefthook.yml", ".lefthook.yaml", ".config/lefthook.yml", "lefthook.toml", "lefthook.json")
	framework := first(".pre-commit-config.yaml", ".pre-commit-config.yml")
	var why string
	switch {
	case first(".husky") != "" || strings.Contains(setting, ".husky"):
		folder := filepath.Join(h.Repo.Root, ".husky")
		if filepath.Base(h.Repo.Hooks) == "_" {
			folder = filepath.Dir(h.Repo.Hooks)
		}
		why, row.Path, row.Line = "husky manages these hooks", filepath.Join(folder, row.Name), command
	case lefthook != "":
		why, row.Path, row.Line = "lefthook manages these hooks", lefthook, fmt.Sprintf("%s: {commands: {coagent8: {run: %s}}}", row.Name, command)
	case framework != "":
		why, row.Path = "pre-commit manages these hooks (`pre-commit install -t "+row.Name+"`)", framework
		row.Line = fmt.Sprintf("- {repo: local, hooks: [{id: coagent8-%s, name: coagent8, entry: %s, language: system, pass_filenames: false, always_run: true, stages: [%[1]s]}]}", row.Name, command)
	case strings.Contains(script, "coagent8 review"):
		why, row.Line = "This hook already calls `coagent8 review`. Take that out", command
	case strings.Contains(script, command):
	case setting != "" && !strings.HasPrefix(setting, "local") && !strings.HasPrefix(setting, "worktree"), !within(h.Repo.Root, resolved(h.Repo.Hooks)) && h.shared(ctx, h.Repo.Root, h.Repo.Hooks):
		why = "Other repositories may use that folder, so the line acts in this one only"
		row.Line = fmt.Sprintf(`[ ! "$(git rev-parse --git-common-dir)" -ef %s ] || %s || exit`, shellWord(filepath.ToSlash(h.Repo.Common)), command)
	case h.shared(ctx, h.Repo.Root, h.Repo.Hooks):
		why, row.Line = "That folder is tracked, so a hook there runs for everyone", command+" || exit"
	case h.wouldBeCommitted(ctx, row.Path):
		why, row.Line = "Git does not ignore that folder, so our script, with your paths in it, could be committed", command+" || exit"
	case isLinked(row.Path):
		why, row.Line = "This hook and another are one file", fmt.Sprintf(`[ "${0##*/}" != %s ] || %s || exit`, row.Name, command)
	default:
		return row
	}
	if file, _ := readContent(row.Path); strings.Contains(string(file.data), command) {
		row.State, row.Line = HookByHand, ""
	} else {
		row.State, row.Advice = HookManual, why+". Add this to "+row.Path+":"
	}
	return row
}
