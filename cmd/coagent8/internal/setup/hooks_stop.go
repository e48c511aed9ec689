package setup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"coagent8/cmd/coagent8/internal/hooks"
	"coagent8/internal/jsonc"
	"coagent8/internal/project"
	"coagent8/storage"
)

// StopClients are the hosts that have a stop hook.
func StopClients() []string { return []string{"claude", "codex"} }

func stopFile(client string) string {
	if client == "claude" {
		return ".claude/settings.local.json"
	}
	return ".codex/hooks.json"
}

const codexTrust = "Codex skips a hook until you trust it: start codex here, trust the folder, and accept the hook in /hooks. " +
	"`features.hooks` must not be off."

// stopGroup is an element of hooks.Stop, which has one form in both hosts.
type stopGroup struct {
	Hooks []stopHandler `json:"hooks"`
}

type stopHandler struct {
	Type    string  `json:"type"`
	Command string  `json:"command"`
	Timeout float64 `json:"timeout"`
}

func (h *hookRun) stopScript() string { return filepath.Join(h.Repo.Common, "coagent8", "stop") }

// stopEntry stays the same when the binary moves, and so keeps Codex's trust. The host waits
// longer than the review, or it would end us before we could warn.
func (h *hookRun) stopEntry(client string) stopGroup {
	command := shellWord(h.stopScript())
	if onWindows {
		command = "coagent8 hooks run stop" // No shell is certain there, but every program has the user's PATH.
	}
	return stopGroup{[]stopHandler{{"command", command + " --client=" + client, (hooks.Timeout + time.Minute).Seconds()}}}
}

// stopHooks works on every worktree, since the hosts keep their settings among its files.
func (h *hookRun) stopHooks(ctx context.Context) error {
	roots := slices.DeleteFunc(project.Worktrees(h.Repo.Root), func(root string) bool { return !storage.Exists(filepath.Join(root, ".git")) })
	slices.Sort(roots)
	needed := false
	for _, client := range StopClients() {
		chosen, used := slices.Contains(h.Clients, client), false
		for _, root := range slices.Compact(slices.Clone(roots)) {
			row := h.inspectStop(ctx, client, root)
			ours := row.State == HookInstalled || row.State == HookOutdated
			if chosen {
				h.rows = append(h.rows, row)
			}
			var err error
			switch {
			case chosen && h.Install && (ours || row.State == HookAbsent):
				ours = true
				_, err = h.revise(hookClient, row.Path, "add the stop hook", h.addStop(client))
			case chosen && h.Uninstall && ours:
				ours = false
				if _, err = h.revise(hookClient, row.Path, "remove the stop hook", removeStop); err == nil {
					err = h.tidy(row.Path)
				}
			}
			if err != nil {
				return err
			}
			used = used || ours
		}
		if needed = needed || used; chosen && (h.Install && used || h.Uninstall) {
			if err := h.exclude(stopFile(client)); err != nil {
				return err
			}
		}
	}
	switch {
	case h.Install && needed && !onWindows:
		// A host takes the status 2 for a block, and would ask again for ever.
		return h.writeScript(h.stopScript(), h.script(hooks.Stop, `run "$@" || exit 1`))
	case h.Uninstall && !needed:
		return h.removeScript(h.stopScript())
	}
	return nil
}

func (h *hookRun) inspectStop(ctx context.Context, client, root string) Hook {
	row := Hook{Name: hooks.Stop, Client: client, State: HookAbsent, Path: filepath.Join(root, stopFile(client))}
	file, err := readContent(row.Path)
	var found stopFinding
	if err == nil {
		found, err = findStop(file.data)
	}
	switch script, _ := scriptState(h.stopScript()); {
	case err != nil:
		row.State, row.Advice = HookUnusable, row.Path+" is left alone: "+sentence(err)+"."
	case sameFile(root, h.Env.Home()) || h.shared(ctx, root, row.Path):
		if row.State = HookByHand; found.at == nil {
			line, _ := json.Marshal(stopGroup{[]stopHandler{{"command", "coagent8 hooks run stop --client=" + client + " || exit 1", h.stopEntry(client).Hooks[0].Timeout}}})
			row.State, row.Line = HookManual, string(line)
			row.Advice = row.Path + " is shared with other people or projects. To have the hook for them all, add this to its list hooks.Stop:"
		}
	case found.at == nil:
	case found.command != h.stopEntry(client).Hooks[0].Command || script != HookInstalled && !onWindows:
		row.State = HookOutdated
	default:
		row.State = HookInstalled
	}
	if client == "codex" && row.Advice == "" && (h.Install || !h.Uninstall && row.State != HookAbsent) {
		row.Advice = codexTrust
	}
	return row
}

// stopFinding is a settings file, and where our handler is in it, if anywhere.
type stopFinding struct {
	*jsonc.Document
	at      []string
	command string
}

func findStop(data []byte) (found stopFinding, err error) {
	if found.Document, err = jsonc.Parse(data); err != nil {
		return found, err
	}
	var events struct{ Stop []stopGroup }
	if raw := found.Get("hooks"); raw != nil && json.Unmarshal(raw, &events) != nil {
		return found, errors.New("its hooks are not in the form that the host takes")
	}
	ours := regexp.MustCompile(`coagent8(/stop'| hooks run stop) --client=\w+( \|\| exit 1)?$`)
	for i, group := range events.Stop {
		for j, handler := range group.Hooks {
			if ours.MatchString(handler.Command) {
				found.at, found.command = []string{"hooks", "Stop", strconv.Itoa(i), "hooks", strconv.Itoa(j)}, handler.Command
			}
		}
	}
	return found, nil
}

func (h *hookRun) addStop(client string) revision {
	return func(before content, rec *record) (content, error) {
		found, err := findStop(before.data)
		switch entry := h.stopEntry(client); {
		case err != nil || found.command == entry.Hooks[0].Command:
			return before, err
		case found.at != nil:
			err = found.Set(append(found.at, "command"), entry.Hooks[0].Command)
		default:
			parents := 0
			for path := []string{"hooks", "Stop"}; parents < len(path) && found.Get(path[:parents+1]...) != nil; {
				parents++
			}
			rec.begin(before, parents)
			err = found.Append([]string{"hooks", "Stop"}, entry)
		}
		return content{found.Bytes(), true}, err
	}
}

// removeStop takes out our handler, with the containers that were made for it and hold nothing else.
func removeStop(before content, rec *record) (content, error) {
	found, err := findStop(before.data)
	if err != nil || found.at == nil {
		return before, err
	}
	at := found.at
	if found.Get(append(slices.Clone(at[:4]), "1")...) == nil {
		at = at[:3]
		if rec.Parents < 2 && found.Get("hooks", "Stop", "1") == nil {
			var events map[string]json.RawMessage
			if at = at[:2]; rec.Parents < 1 && json.Unmarshal(found.Get("hooks"), &events) == nil && len(events) == 1 {
				at = at[:1]
			}
		}
	}
	err = found.Remove(at...)
	return rec.undo(before, found.Bytes()), err
}

// exclude keeps a host's file out of commits and reviews while it has our hook.
func (h *hookRun) exclude(file string) error {
	path := filepath.Join(h.Repo.Common, "info", "exclude")
	// The first line end is ours too, since the user's last line may have none.
	const mark = "\n# coagent8's stop hook\n"
	lines, action := []byte(mark+"/"+file+"\n"), "ignore "+file
	if h.Uninstall {
		action = "no longer " + action
	}
	last := false
	_, err := h.revise(hookClient, path, action, func(before content, rec *record) (content, error) {
		head, tail, there := bytes.Cut(before.data, lines)
		switch {
		case h.Install && !there:
			rec.begin(before, 0)
			return content{slices.Concat(before.data, lines), true}, nil
		case h.Install || !there:
			return before, nil
		case len(head) > 0 && len(tail) > 0 && !bytes.HasSuffix(head, []byte("\n")) && tail[0] != '\n':
			tail = slices.Concat([]byte("\n"), tail)
		}
		rest := slices.Concat(head, tail)
		last = !bytes.Contains(rest, []byte(mark))
		return content{rest, len(rest) > 0 || !rec.Made}, nil
	})
	if err == nil && last {
		err = h.tidy(path)
	}
	return err
}
