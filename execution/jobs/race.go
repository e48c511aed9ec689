package jobs

import (
	"strings"

	"coagent8/internal/contract"
	"coagent8/sessions"
)

// Winner returns the handle of the session that has a race's winning patch.
func (m *Manager) Winner(workspace, race string) (string, error) {
	view, err := m.view(workspace, race)
	if err != nil {
		return "", err
	}
	if view.Running {
		return "", sessions.Busy(race)
	}
	why := "its result cannot be read, or was deleted"
	switch outcome, err := outcomeOf(view); {
	case err != nil:
	case outcome.WinnerHandle() != "":
		return outcome.WinnerHandle(), nil
	case outcome.Race == nil:
		why = "it was interrupted"
	default:
		why = "no patch passed"
	}
	return "", contract.Errorf(contract.SessionInvalid, "The race %s has no winner: %s. %s", race, why, m.membersAdvice(workspace, view.Members))
}

func (m *Manager) membersAdvice(workspace string, members []sessions.Member) string {
	var named []string
	for _, member := range members {
		if m.Peek(workspace, member.Handle).Patch != nil {
			named = append(named, member.Name+" ("+member.Handle+")")
		}
	}
	if len(named) == 0 {
		return "No member has any work. Delegate again."
	}
	return "For a member's work, give its own handle: " + strings.Join(named, ", ") + "."
}
