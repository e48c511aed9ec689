package jobs

import (
	"slices"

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

// Children are the sessions that end with one: its members and provers, and those that it began as a script.
func (m *Manager) Children(record sessions.Record) []sessions.Member {
	children := slices.Concat(record.Members, record.Provers)
	for _, made := range record.Calls {
		known := slices.ContainsFunc(children, func(child sessions.Member) bool { return child.Handle == made.Handle })
		if !known && m.Peek(record.Workspace, made.Handle).Parent == record.Handle {
			children = append(children, made)
		}
	}
	return children
}
