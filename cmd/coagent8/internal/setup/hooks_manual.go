package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coagent8/cmd/coagent8/internal/hooks"
	"coagent8/storage"
)

// preCommitMark is in each hook that the pre-commit framework writes.
const preCommitMark = "hook-impl"

// legacySuffix is what that framework adds to the name of a hook that it finds, and goes on running.
const legacySuffix = ".legacy"

// manager is a program that writes a repository's Git hooks from a file of its own.
type manager struct {
	name, file, line string
	// merging says how the line goes beside what the file has already.
	merging string
	// activate is the command that sets it up in a clone. Git's hook then has mark in it.
	activate, mark string
}

// manager returns the zero value if there is none. A repository may have traces of several, so the
// one that wrote Git's hook, script, comes first, and then one whose file has the command.
func (h *hookRun) manager(hook, command, setting, script string) (best manager) {
	most := -1
	for _, found := range h.managers(hook, command, setting, script) {
		rank := 0
		if strings.Contains(script, found.mark) {
			rank += 2
		}
		if h.fileCalls(found.file, command) {
			rank++
		}
		if rank > most {
			best, most = found, rank
		}
	}
	return best
}

// managers has the likeliest first. setting is core.hooksPath.
func (h *hookRun) managers(hook, command, setting, script string) (found []manager) {
	first := func(stems []string, endings ...string) string {
		for _, stem := range stems {
			for _, ending := range endings {
				if path := filepath.Join(h.Repo.Root, stem+ending); storage.Exists(path) {
					return path
				}
			}
		}
		return ""
	}
	husky := func(folder, mark string) manager {
		return manager{name: "husky", file: filepath.Join(folder, hook), line: command, activate: "npm run prepare", mark: mark}
	}
	// Husky's folder may be anywhere. Since version 9, Git runs shims from _ in it, which read the file h there.
	switch named := strings.Contains(setting, ".husky"); {
	case filepath.Base(h.Repo.Hooks) == "_" && (named || storage.Exists(filepath.Join(h.Repo.Hooks, "h"))):
		found = append(found, husky(filepath.Dir(h.Repo.Hooks), `/h"`))
	case named:
		found = append(found, husky(h.Repo.Hooks, ""))
	}
	for _, kind := range []string{"", "-local"} {
		if file := first([]string{"lefthook" + kind, ".lefthook" + kind, ".config/lefthook" + kind}, ".yml", ".yaml", ".toml", ".json"); file != "" {
			found = append(found, lefthook(file, hook, command))
		}
	}
	if file := cmp.Or(h.configOfShim(script), first([]string{".pre-commit-config"}, ".yaml", ".yml")); file != "" {
		activate := "pre-commit install -t " + hook
		if name := strings.TrimPrefix(file, h.Repo.Root+string(filepath.Separator)); name != ".pre-commit-config.yaml" {
			activate += " -c " + shellWord(name)
		}
		found = append(found, manager{
			name: "pre-commit", file: file, activate: activate, mark: preCommitMark,
			line: fmt.Sprintf("- {repo: local, hooks: [{id: coagent8-%s, name: coagent8, entry: %s, language: system, pass_filenames: false, always_run: true, stages: [%[1]s]}]}", hook, command),
		})
	}
	const simple = "simple-git-hooks"
	file := first([]string{"." + simple, simple}, ".cjs", ".js", ".mjs", ".json")
	if manifest := filepath.Join(h.Repo.Root, "package.json"); file == "" && h.fileCalls(manifest, `"`+simple+`":`) {
		file = manifest
	}
	if file != "" {
		// It copies its commands into Git's hook, so it must run again after each edit.
		found = append(found, manager{
			name: simple, file: file, line: fmt.Sprintf("%q: %q", hook, command), activate: "npx " + simple, mark: command,
			merging: "among its hooks (if " + hook + " has a command, join the two with &&)",
		})
	}
	// Last, since its ignored files stay behind when a project changes its manager.
	if folder := filepath.Join(h.Repo.Root, ".husky"); storage.Exists(folder) {
		found = append(found, husky(folder, "husky"))
	}
	return found
}

// configOfShim is the file that a hook of the pre-commit framework reads, whether or not it exists.
// Such a hook is never moved: the framework refuses to run under one of its own.
func (h *hookRun) configOfShim(script string) string {
	_, rest, _ := strings.Cut(script, preCommitMark+" ")
	arguments, _, _ := strings.Cut(rest, " --hook-type")
	file, named := strings.CutPrefix(strings.Trim(arguments, "'"), "--config=")
	switch {
	case !named:
		return ""
	case filepath.IsAbs(file):
		return file
	}
	return filepath.Join(h.Repo.Root, file)
}

func lefthook(file, hook, command string) manager {
	// Unless a command is interactive, lefthook holds its output back, and with it our question.
	asks := hook == hooks.PreCommit
	found := manager{
		name: "lefthook", file: file, activate: "lefthook install", mark: "lefthook",
		merging: "(if it has " + hook + " already, put only the coagent8 entry under its commands)",
	}
	switch filepath.Ext(file) {
	case ".toml":
		found.line, found.merging = fmt.Sprintf("[%s.commands.coagent8]\nrun = %q\ninteractive = %t", hook, command, asks), ""
	case ".json":
		found.line = fmt.Sprintf(`%q: {"commands": {"coagent8": {"run": %q, "interactive": %t}}}`, hook, command, asks)
	default:
		found.line = fmt.Sprintf("%s: {commands: {coagent8: {interactive: %t, run: %s}}}", hook, asks, command)
	}
	return found
}

// byHand gives the line to add, if the hook's file is a manager's or is shared. script is what Git's hook holds.
func (h *hookRun) byHand(ctx context.Context, row Hook, script string) Hook {
	command := "coagent8 hooks run " + row.Name
	setting, _ := h.Repo.Git(ctx, "config", "--show-scope", "core.hooksPath") // It fails if there is none.
	managed := h.manager(row.Name, command, setting, script)
	inHook := h.calls(script, command)
	active := runnable(row.Path) && (inHook || strings.Contains(script, managed.mark))
	why, remedy := "", "Make it executable."
	switch {
	case managed.mark == preCommitMark && active && !h.fileCalls(managed.file, command) && h.fileCalls(row.Path+legacySuffix, command):
		row.Path += legacySuffix
		active = runnable(row.Path)
	case managed.name != "" && (!inHook || h.fileCalls(managed.file, command)):
		if managed.file != row.Path {
			remedy = "Run `" + managed.activate + "`."
		}
		why, row.Path, row.Line = managed.name+" manages these hooks", managed.file, managed.line
	case h.calls(script, "coagent8 review"):
		why, row.Line = "This hook already calls `coagent8 review`. Take that out", command
	case inHook:
	case setting != "" && !strings.HasPrefix(setting, "local") && !strings.HasPrefix(setting, "worktree"), !within(h.Repo.Root, resolved(h.Repo.Hooks)) && h.shared(ctx, h.Repo.Root, h.Repo.Hooks):
		why = "Other repositories may use that folder, so the line acts in this one only"
		row.Line = fmt.Sprintf(`[ ! "$(git rev-parse --git-common-dir)" -ef %s ] || %s || exit`, h.commonWord(), command)
	case h.shared(ctx, h.Repo.Root, h.Repo.Hooks):
		why, row.Line = "That folder is tracked, so a hook there runs for everyone", command+" || exit"
	case h.wouldBeCommitted(ctx, row.Path):
		why, row.Line = "Git does not ignore that folder, so our script, with your paths in it, could be committed", command+" || exit"
	case isLinked(row.Path):
		why, row.Line = "This hook and another are one file", fmt.Sprintf(`[ "${0##*/}" != %s ] || %s || exit`, row.Name, command)
	default:
		return row
	}
	switch {
	case !h.fileCalls(row.Path, command):
		row.State, row.Advice = HookManual, why+". Add this to "+strings.TrimSpace(row.Path+" "+managed.merging)
		if managed.name != "" {
			row.Advice += ", then run `" + managed.activate + "`"
		}
		row.Advice += ":"
	case active || h.Uninstall:
		row.State, row.Line = HookByHand, ""
	default:
		row.State, row.Line, row.Advice = HookUnusable, "", row.Path+" has the line, but Git does not run it. "+remedy
	}
	return row
}

func (h *hookRun) commonWord() string { return shellWord(filepath.ToSlash(h.Repo.Common)) }

// calls passes over comments, and lines in a shared folder that are for another repository.
func (h *hookRun) calls(content, command string) bool {
	return slices.ContainsFunc(strings.Split(content, "\n"), func(line string) bool {
		line = strings.TrimSpace(line)
		return strings.Contains(line, command) && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") &&
			(!strings.Contains(line, `--git-common-dir)" -ef`) || strings.Contains(line, h.commonWord()))
	})
}

func (h *hookRun) fileCalls(path, command string) bool {
	file, _ := readContent(path) // What cannot be read calls nothing.
	return h.calls(string(file.data), command)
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
