package jobs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/sessions"
)

const maxCandidatesShown = 10

// Need says which session `last` stands for. Its zero value is the newest of any kind.
type Need struct {
	// Kinds are those that will do; empty is all.
	Kinds []string
	// Running prefers the session that is running to a newer one.
	Running bool
	// Sole refuses to choose among several that run or, unless Running is set, have a patch waiting.
	Sole bool
}

// Resolve returns the handle that a word in lower case means: a handle, the start of its digits, or a name.
func (m *Manager) Resolve(workspace, word string) (string, error) {
	handles, err := m.store.Match(workspace, word)
	switch {
	case err != nil:
		return "", err
	case len(handles) > 1:
		return "", m.ambiguous(workspace, word, "fits %d sessions", handles)
	}
	return handles[0], nil
}

// Last returns the newest session of a workspace that is no other's member.
func (m *Manager) Last(workspace string, need Need) (string, error) {
	all, err := m.store.List(workspace)
	if err != nil {
		return "", err
	}
	var newest sessions.Record
	var live []string
	// The first release's members do not know their parent, but that ended after them.
	members := map[string]bool{}
	for _, session := range all {
		if !need.Sole && session.UntouchedSince(newest.Created) {
			break
		}
		if need.Running && newest.Handle != "" && !session.Running() && session.UntouchedSince(newest.Created) {
			continue
		}
		view, err := session.View()
		if err != nil && newest.Handle == "" {
			return "", err // It may be the one that is meant.
		}
		for _, member := range view.Members {
			members[member.Handle] = true
		}
		if err != nil || view.Parent != "" || members[view.Handle] || len(need.Kinds) > 0 && !slices.Contains(need.Kinds, view.Kind) {
			continue
		}
		if view.Running || !need.Running && !view.Closed && m.unapplied(view) {
			live = append(live, view.Handle)
		}
		if newest.Handle == "" || view.Created.After(newest.Created) {
			newest = view.Record
		}
	}
	switch {
	case need.Sole && len(live) > 1 && need.Running:
		return "", m.ambiguous(workspace, sessions.Last, "could be any of %d running sessions", live)
	case need.Sole && len(live) > 1:
		return "", m.ambiguous(workspace, sessions.Last, "could be any of %d sessions that run or have an unapplied patch", live)
	case need.Running && len(live) == 1:
		return live[0], nil
	case newest.Handle == "":
		return "", contract.Errorf(contract.SessionInvalid, "This workspace has no %s for `last` to stand for. `coagent8 session list --all` shows those of others.",
			strings.TrimSpace(strings.Join(need.Kinds, " or ")+" session"))
	}
	return newest.Handle, nil
}

func (m *Manager) ambiguous(workspace, word, fault string, handles []string) error {
	lines := []string{fmt.Sprintf("%q %s. Give the handle of one:", word, fmt.Sprintf(fault, len(handles)))}
	for i, handle := range handles {
		if i == maxCandidatesShown {
			lines = append(lines, fmt.Sprintf("  and %d more", len(handles)-i))
			break
		}
		about := "in another workspace, or unreadable"
		if view, err := m.view(workspace, handle); err == nil {
			about = fmt.Sprintf("%s, %s, %s ago: %s", view.Kind, m.summarize(view, nil).Standing(), text.Age(time.Since(view.Used)), text.Clip(view.Title, 32))
		}
		lines = append(lines, "  "+handle+"  "+about)
	}
	return contract.Errorf(contract.SessionInvalid, "%s", strings.Join(lines, "\n"))
}
