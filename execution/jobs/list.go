package jobs

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/sessions"
)

const defaultListLimit = 20

// List is a page of a workspace's sessions, the latest first.
type List struct {
	Sessions []Summary `json:"sessions"`
	// Cursor is nil on the last page.
	Cursor   *string  `json:"cursor"`
	Warnings []string `json:"warnings"`
	// Everywhere says that it is of every workspace.
	Everywhere bool `json:"-"`
}

// Paging selects a page. Its zero value is the first, at the usual size.
type Paging struct {
	Cursor string
	Limit  int
}

func (p Paging) offset() (int, error) {
	offset, err := strconv.Atoi(cmp.Or(p.Cursor, "0"))
	if err != nil || offset < 0 {
		return 0, contract.BadArgument("%q is not a cursor of this action. Use the one from the page before, or none.", text.Clip(p.Cursor, 80))
	}
	if p.Limit < 0 || p.Limit > sessions.MaxPageEvents {
		return 0, contract.BadArgument("The limit must be from 1 to %d.", sessions.MaxPageEvents)
	}
	return offset, nil
}

// List reads only the sessions of the page asked for.
func (m *Manager) List(workspace string, paging Paging) (List, error) {
	return m.Survey(workspace, paging, nil)
}

// Survey is List, for every workspace if none is given. Without advise, it cannot tell that a patch is applied.
func (m *Manager) Survey(workspace string, paging Paging, advise Advisor) (List, error) {
	offset, err := paging.offset()
	if err != nil {
		return List{}, err
	}
	list := List{Sessions: []Summary{}, Warnings: []string{}, Everywhere: workspace == ""}
	var all []sessions.Session
	if list.Everywhere {
		all, err = m.store.ListAll()
	} else {
		all, err = m.store.List(workspace)
	}
	if err == nil && offset > 0 && offset >= len(all) {
		return list, contract.BadArgument("The list ends before that cursor. List the sessions again without it.")
	}
	all = all[min(offset, len(all)):]
	if limit := cmp.Or(paging.Limit, defaultListLimit); len(all) > limit {
		all, list.Cursor = all[:limit], new(strconv.Itoa(offset+limit))
	}
	records := map[string]sessions.Record{}
	for _, session := range all {
		view, err := session.View()
		if err != nil {
			list.Warnings = append(list.Warnings, contract.AsError(err).Message)
			continue
		}
		list.Sessions, records[view.Handle] = append(list.Sessions, m.summarize(view, advise)), view.Record
	}
	m.adopt(list.Sessions, records)
	return list, err
}

func paged(outcome *result.Result, cursor *string, warnings []string) *result.Result {
	if cursor != nil {
		outcome.Notice("There is more. Repeat this with %s%s", contract.Argument("cursor=", "--cursor="), *cursor)
	}
	outcome.Warn(warnings...)
	return outcome
}

// History is a page of a session's events, the earliest first.
type History struct {
	Handle string           `json:"session_handle"`
	Events []sessions.Event `json:"events"`
	// Cursor is nil on the last page.
	Cursor   *string  `json:"cursor"`
	Warnings []string `json:"warnings"`
}

// History reads one page.
func (m *Manager) History(workspace, handle string, paging Paging) (History, error) {
	offset, err := paging.offset()
	if err != nil {
		return History{}, err
	}
	session, err := m.store.Open(workspace, handle)
	if err != nil {
		return History{}, err
	}
	page, err := session.History(int64(offset), cmp.Or(paging.Limit, sessions.MaxPageEvents))
	history := History{Handle: handle, Events: append([]sessions.Event{}, page.Events...), Warnings: []string{}}
	if page.Next > 0 {
		history.Cursor = new(strconv.FormatInt(page.Next, 10))
	}
	if page.Skipped > 0 {
		history.Warnings = append(history.Warnings, fmt.Sprintf("Skipped %s of history: damaged, or written by a newer coagent8.", text.Count(page.Skipped, "line")))
	}
	return history, err
}

// Result gives the history as a transcript.
func (h History) Result() *result.Result {
	var transcript strings.Builder
	for i, event := range h.Events {
		if !event.Continued || i == 0 {
			fmt.Fprintf(&transcript, "\n[%s] %s: ", event.At.Local().Format(time.DateTime), event.Kind)
		}
		transcript.WriteString(event.Text)
	}
	shown := cmp.Or(strings.TrimPrefix(transcript.String(), "\n"), "There is no history: it was turned off, deleted or evicted.")
	return paged(&result.Result{Answer: shown, Data: h}, h.Cursor, h.Warnings)
}
