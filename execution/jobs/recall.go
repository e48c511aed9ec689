package jobs

import (
	"bytes"
	"cmp"
	"encoding/json"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/review"
	"coagent8/sessions"
)

// Recalled is a session's work, for another session to start from.
type Recalled struct {
	Record sessions.Record
	// Request is all that was asked in it. Without a history, it is the title.
	Request string
	// Result is the last that had an answer, else the last.
	Result *result.Result
}

// Recall reads a session whose work has ended. It may be too old to continue.
func (m *Manager) Recall(workspace, handle string) (Recalled, error) {
	session, err := m.store.Open(workspace, handle)
	if err != nil {
		return Recalled{}, err
	}
	view, err := session.View()
	if err != nil {
		return Recalled{}, err
	}
	if view.Running {
		return Recalled{}, contract.Errorf(contract.SessionBusy, "The work of %s has no result yet. Wait for it with %s, and then call again.", handle, sessions.ResultCall(handle))
	}
	outcome, err := outcomeOf(view)
	if err == nil && !outcome.HasAnswer() && view.Earlier != nil {
		outcome = cmp.Or(outcomeAt(view, result.Cursor(view.Earlier.Run, 0)), outcome)
	}
	return Recalled{Record: view.Record, Request: cmp.Or(session.Requests(), view.Title), Result: outcome}, err
}

// Finding looks for an id in the workspace's stored results, the latest first.
func (m *Manager) Finding(workspace, id string) (review.Finding, bool) {
	all, _ := m.store.List(workspace) // What cannot be read has no finding.
	for _, session := range all {
		view, _ := session.View()
		for _, stored := range []json.RawMessage{view.Result, cmp.Or(view.Earlier, new(sessions.Earlier)).Result} {
			var evidence result.Evidence
			if !bytes.Contains(stored, []byte(id)) || json.Unmarshal(stored, &evidence) != nil {
				continue
			}
			for _, finding := range review.Unfold(evidence.Findings) {
				if finding.ID == id {
					return finding, true
				}
			}
		}
	}
	return review.Finding{}, false
}
