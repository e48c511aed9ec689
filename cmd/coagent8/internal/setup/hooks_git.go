package setup

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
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
	if movedState, moved := scriptState(path + legacySuffix); movedState != HookAbsent && strings.Contains(string(now), preCommitMark) {
		if row.State == HookByHand && row.Path != path+legacySuffix {
			row.Advice = "Each commit is reviewed twice. Run `coagent8 hooks uninstall " + name + "`, and keep the line in " + row.Path + "."
			h.rows = append(h.rows, row)
		}
		row = Hook{Name: name, Client: "git", State: movedState, Path: path + legacySuffix}
		if !runnable(path) && !h.Uninstall {
			row.State, row.Advice = HookUnusable, "Git does not run "+path+", which starts ours. Make it executable."
		}
		path, state, now = row.Path, movedState, moved
	}
	theirs := row.State == HookAbsent && storage.Exists(path)
	switch {
	case state == HookAbsent && storage.Exists(path) && isKept(kept):
		if !theirs {
			h.rows = append(h.rows, row)
		}
		row = Hook{Name: name, Client: "git", State: HookUnusable, Path: path}
		row.Advice = "Another hook has replaced ours, and the one before it is still at " + kept + ". Merge or delete that one."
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
