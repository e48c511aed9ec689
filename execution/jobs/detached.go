package jobs

import (
	"cmp"
	"fmt"
	"slices"

	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/sessions"
)

const maxPendingShown = 5

// LeaveAlone has every process remind its callers of this run, until one collects it. It
// fails if the session is not stored.
func (j *Job) LeaveAlone() error {
	err := j.unstored
	if j.lease != nil {
		err = j.lease.MarkPending()
	}
	if err != nil {
		return contract.Errorf(contract.HistoryError, "The work cannot be detached, since its session cannot be saved (%v). Make room in the data folder.", err)
	}
	return nil
}

// Detached has a line for each piece of a workspace's detached work that nobody has
// collected, but for one session's.
func (m *Manager) Detached(workspace, except string) (lines []string) {
	pending := slices.DeleteFunc(m.store.Pending(workspace), func(session sessions.Session) bool { return session.Handle == except })
	for i, session := range pending {
		if i == maxPendingShown {
			return append(lines, text.Count(len(pending)-i, "more detached session")+". `session list` shows them.")
		}
		view, err := session.View()
		if err != nil {
			continue
		}
		stands, advice := "has ended", "Collect it"
		if view.Running {
			stands, advice = "is still running", "Wait for it"
		} else if view.Open != nil {
			stands = "was interrupted"
		} else if outcome, err := outcomeOf(view); err == nil {
			if outcome.Error != nil {
				stands = "has failed with " + string(outcome.Error.Code)
			} else if word := cmp.Or(outcome.Verdict, string(outcome.Outcome)); word != "" {
				stands += " as " + word
			}
		}
		lines = append(lines, fmt.Sprintf("%s %s (%s: %s). %s with `session result`.", view.Handle, stands, view.Kind, view.Title, advice))
	}
	return lines
}

// Collect notes that somebody has dealt with a session's latest result.
func (m *Manager) Collect(workspace, handle string) { m.collect(workspace, handle) }
