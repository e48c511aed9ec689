package setup

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/cmd/coagent8/internal/hooks"
	"coagent8/internal/contract"
	"coagent8/storage"
)

// The states of a hook.
const (
	HookInstalled = "installed"
	HookAbsent    = "not installed"
	// HookOutdated is ours, but does not run as it is.
	HookOutdated = "needs install"
	// HookManual belongs in a file that we do not edit.
	HookManual   = "add by hand"
	HookByHand   = "added by hand"
	HookUnusable = "unusable"
)

const (
	// hookClient owns the records and backups of hooks.
	hookClient = "hooks"
	hookMark   = "# Written by `coagent8 hooks install`."
)

// Hook is one place where a hook is, or would be.
type Hook struct {
	Name   string `json:"name"`
	Client string `json:"client"`
	State  string `json:"state"`
	Path   string `json:"path"`
	Advice string `json:"advice,omitempty"`
	// Line is for the user to add.
	Line string `json:"line,omitempty"`
}

// HookRequest says what to do. With neither Install nor Uninstall, it only looks.
type HookRequest struct {
	Repo               *hooks.Repo
	Names              []string
	Install, Uninstall bool
	// Clients are the hosts of the stop hook.
	Clients []string
	DryRun  bool
}

// HookReport has the hooks as they were found, and the changes to them.
type HookReport struct {
	Hooks   []Hook   `json:"hooks"`
	Changes []Change `json:"changes"`
	Digest  string   `json:"digest"`
}

type hookRun struct {
	*run
	HookRequest
	rows []Hook
}

// Hooks installs, uninstalls or inspects a repository's hooks.
func (i Installer) Hooks(ctx context.Context, request HookRequest) (*HookReport, error) {
	r, err := i.open(Request{DryRun: request.DryRun})
	if err != nil {
		return nil, err
	}
	if !request.DryRun {
		held, err := r.lock(ctx)
		if err != nil {
			return nil, err
		}
		defer held.Release() //nolint:errcheck // The lock ends with the process in any case.
	}
	h := &hookRun{run: r, HookRequest: request, rows: []Hook{}}
	for _, name := range request.Names {
		if name == hooks.Stop {
			err = h.stopHooks(ctx)
		} else {
			err = h.gitHook(ctx, name)
		}
		if err != nil {
			return nil, contract.Errorf(contract.ConfigInvalid, "The %s hook could not be changed: %s. Mend that, and run the command again.", name, sentence(err))
		}
	}
	basis := fmt.Appendf(nil, "%v %q %q", request.Install, h.rows, r.report.Changes)
	return &HookReport{Hooks: h.rows, Changes: append([]Change{}, r.report.Changes...), Digest: digest(basis)[:16]}, ctx.Err()
}

// do lists a change that rests on before, and makes it unless this is a preview.
func (h *hookRun) do(action, path string, before []byte, act func() error) error {
	h.report.Changes = append(h.report.Changes, Change{Client: hookClient, Action: action, Path: path, before: digest(before)})
	if h.DryRun {
		return nil
	}
	return act()
}

func shellWord(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// script is a hook of ours. A desktop program has none of the shell's variables, so it
// holds those that matter. Its function run calls this binary, or else one on that PATH.
func (h *hookRun) script(name, body string) []byte {
	var pins strings.Builder
	for _, variable := range slices.Sorted(maps.Keys(h.pinned)) {
		if h.pinned[variable] != "" {
			fmt.Fprintf(&pins, "\t[ -n \"$%s\" ] || export %[1]s=%s\n", variable, shellWord(h.pinned[variable]))
		}
	}
	folders := slices.DeleteFunc(filepath.SplitList(h.Env.Get("PATH")), func(folder string) bool { return !filepath.IsAbs(folder) })
	return fmt.Appendf(nil, `#!/bin/sh
%s Take it out with: coagent8 hooks uninstall %s
run() (
	self=%s
	saved=%s
%s	[ -x "$self" ] || self=$(PATH="$PATH:$saved"; command -v coagent8) || {
		echo 'coagent8 has moved or is gone, so nothing was reviewed. Run: coagent8 hooks install %[2]s' >&2
		exit 1
	}
	exec "$self" hooks run %[2]s --saved-path="$saved" "$@"
)
%[6]s
`, hookMark, name, shellWord(filepath.ToSlash(h.program.path)), shellWord(strings.Join(folders, string(os.PathListSeparator))), pins.String(), body)
}

// scriptState also returns what the file holds.
func scriptState(path string) (string, []byte) {
	file, _ := readContent(path) // What cannot be read is not ours.
	_, rest, _ := strings.Cut(string(file.data), "\n\tself='")
	self, _, _ := strings.Cut(rest, "'\n")
	switch {
	case !strings.Contains(string(file.data), hookMark):
		return HookAbsent, file.data
	case !storage.Exists(strings.ReplaceAll(self, `'\''`, "'")) || !runnable(path):
		return HookOutdated, file.data
	}
	return HookInstalled, file.data
}

func runnable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.Mode()&0o100 != 0 || onWindows)
}

// writeScript records the binary too, so that cleanup keeps a copy that a hook needs.
func (h *hookRun) writeScript(path string, script []byte) error {
	if err := h.placeProgram(); err != nil {
		return err
	}
	_, now := scriptState(path)
	if string(now) == string(script) && runnable(path) {
		return nil
	}
	action := "write the script"
	if strings.Contains(string(now), hookMark) {
		action = "back up and replace the script"
	}
	return h.do(action, path, now, func() error {
		// Its user may have added to it.
		if len(now) > 0 {
			if _, err := h.backUp(hookClient, path, content{now, true}); err != nil {
				return err
			}
		}
		rec, err := h.loadRecord(path)
		if err != nil {
			return err
		}
		rec.known, rec.Client, rec.Programs = true, hookClient, []string{h.program.path}
		rec.willMake(filepath.Dir(path))
		if err := h.saveRecord(rec); err != nil {
			return err
		}
		return storage.Write(path, script, storage.WriteOptions{Durable: true, Mode: 0o755})
	})
}

func (h *hookRun) removeScript(path string) error {
	state, now := scriptState(path)
	if state == HookAbsent {
		return nil
	}
	return h.do("delete the script", path, now, func() error {
		// Its user may have added to it.
		if _, err := h.backUp(hookClient, path, content{now, true}); err != nil {
			return err
		}
		if err := os.Remove(path); err != nil {
			return err
		}
		return h.tidy(path)
	})
}

// tidy forgets a file, and removes the empty folders that were made for it.
func (h *hookRun) tidy(path string) error {
	folders, err := h.forget(path)
	for _, folder := range folders {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			_ = os.Remove(folder) // One that has other things in it stays.
		}
	}
	return err
}

// shared reports whether others get what is at path: it is tracked, or lies outside the repository.
func (h *hookRun) shared(ctx context.Context, root, path string) bool {
	switch path = resolved(path); {
	case within(h.Repo.Common, path):
		return false
	case !within(root, path):
		return true
	}
	tracked, err := h.Repo.Git(ctx, "-C", root, "--literal-pathspecs", "ls-files", "--", path)
	return err != nil || tracked != ""
}

// resolved follows the links in the part of a path that exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return target
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

func within(folder, path string) bool {
	relative, err := filepath.Rel(resolved(folder), path)
	return err == nil && filepath.IsLocal(relative)
}
