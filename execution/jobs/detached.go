package jobs

import (
	"cmp"
	"slices"

	"coagent8/execution/result"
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

// Remind gives a result a line for each piece of a workspace's detached work that nobody
// has collected, but for one session's.
func (m *Manager) Remind(to *result.Result, workspace, except string) {
	pending := slices.DeleteFunc(m.store.Pending(workspace), func(session sessions.Session) bool { return session.Handle == except })
	for i, session := range pending {
		if i == maxPendingShown {
			to.Remind("%s. %s shows them.", text.Count(len(pending)-i, "more detached session"), contract.Either("`session list`", "`coagent8 session list`"))
			return
		}
		view, err := session.View()
		if err != nil {
			continue
		}
		stands, advice := "has ended", contract.Either("Collect it with `session result`", "See it with `coagent8 session result %s`", view.Handle)
		if view.Running {
			stands, advice = "is still running", contract.Either("Wait for it with `session result`", "Follow it with `coagent8 watch %s`", view.Handle)
		} else if view.Open != nil {
			stands = "was interrupted"
		} else if outcome, err := outcomeOf(view); err == nil {
			if outcome.Error != nil {
				stands = "has failed with " + string(outcome.Error.Code)
			} else if word := cmp.Or(outcome.Verdict, outcome.Outcome.Marked(outcome.OriginalsFailed())); word != "" {
				stands += " as " + word
			}
		}
		to.Remind("%s %s (%s: %s). %s.", view.Handle, stands, view.Kind, view.Title, advice)
	}
}

// Collect notes that somebody has dealt with a session's latest result.
func (m *Manager) Collect(workspace, handle string) { m.collect(workspace, handle) }
