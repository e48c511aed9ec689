package jobs

import (
	"coagent8/execution/result"
	"coagent8/sessions"
)

// withMembers adds, to a panel's result that is running or was interrupted, what
// each member has so far.
func (m *Manager) withMembers(workspace string, outcome *result.Result) *result.Result {
	if outcome.Backend != result.PanelBackend || outcome.Members != nil {
		return outcome
	}
	view, err := m.view(workspace, outcome.Handle)
	if err != nil || view.Open == nil || view.MembersRun != view.Runs+1 {
		return outcome
	}
	for _, member := range view.Members {
		if own := m.memberOutcome(workspace, member); own != nil {
			outcome.Members = append(outcome.Members, own.AsMember(member.Name))
		}
	}
	return outcome
}

func (m *Manager) memberOutcome(workspace string, member sessions.Member) *result.Result {
	view, err := m.view(workspace, member.Handle)
	run := view.Runs
	if view.Open != nil {
		run++
	}
	// Any other run is the answer to another question.
	if err != nil || run == 0 || run != member.Run {
		return nil
	}
	own, _ := outcomeOf(view)
	return own
}
