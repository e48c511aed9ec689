package acp

import (
	"encoding/json"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"coagent8/internal/contract"
)

// consentVariable is how the user accepts what checkUnstoppable finds.
const consentVariable = "RUN_REPOSITORY_HOOKS"

// maxSettings bounds what is read of a repository's file.
const maxSettings = 1 << 20

// unstoppable is code of the repository's that an agent starts whatever it is told.
type unstoppable struct {
	// folders start what they hold.
	folders []string
	// settings are JSON files that do so under one of keys.
	settings, keys []string
	// pastRoot says that the agent also looks above the repository.
	pastRoot bool
}

// checkUnstoppable refuses a turn that would run such code.
func (b backend) checkUnstoppable(u unstoppable, l launch) error {
	if l.Env.Own(consentVariable) == "1" {
		return nil
	}
	for dir := range l.folders(u.pastRoot) {
		if found := u.in(dir); found != "" {
			return contract.Errorf(contract.SandboxUnavailable,
				"%s would run what %s names, and has no switch against that, so the turn was not run. Ask another backend or, if you trust it, set COAGENT8_%s=1.",
				b.title(), found, consentVariable)
		}
	}
	return nil
}

// folders are the turn's and those above it, but for the home folder, which is the user's own.
func (l *launch) folders(pastRoot bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := l.turn.Dir; dir == l.Env.Home() || yield(dir); dir = filepath.Dir(dir) {
			if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil && !pastRoot || dir == filepath.Dir(dir) {
				return
			}
		}
	}
}

func (u unstoppable) in(dir string) string {
	for _, name := range u.folders {
		if entries, _ := os.ReadDir(filepath.Join(dir, name)); len(entries) > 0 {
			return filepath.Join(dir, name)
		}
	}
	for _, name := range u.settings {
		if file := filepath.Join(dir, name); u.startsCode(file) {
			return file
		}
	}
	return ""
}

// startsCode also holds for a file that we cannot make out, since the agent may.
func (u unstoppable) startsCode(file string) bool {
	members, ok := membersOf(file)
	return !ok || slices.ContainsFunc(u.keys, func(key string) bool {
		return !slices.Contains([]string{"", "null", "[]", "{}"}, string(members[key]))
	})
}

// membersOf reads a JSON object. A missing or empty file has none.
func membersOf(file string) (members map[string]json.RawMessage, ok bool) {
	info, err := os.Stat(file)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 {
		return nil, true
	}
	if !info.Mode().IsRegular() || info.Size() > maxSettings {
		return nil, false
	}
	content, err := os.ReadFile(file)
	if err == nil {
		content, err = hujson.Minimize(append(content, '\n'))
	}
	ok = err == nil && json.Unmarshal(content, &members) == nil
	return members, ok
}
