package patch

import (
	"slices"
	"strings"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/call"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

// AppliedNotice is what a result says of a patch that is in the user's files.
const AppliedNotice = "The patch is applied to the work tree. Nothing is staged or committed."

// Advise says where a delegation's patch stands now. That changes after a result is
// stored, so it is added from the session's state each time that one goes out.
func Advise(outcome *result.Result, record sessions.Record) {
	if IsRace(record) {
		return // That takes AdviseRace, with its members' sessions.
	}
	state, err := Of(record)
	if outcome.Outcome == "" && outcome.Error != nil && err == nil {
		outcome.Conclude(delegate.Failed, []string{string(outcome.Error.Code)}, nil)
	}
	// A session that was closed with nothing unapplied has forgotten its patch.
	applied := len(outcome.Changed) > 0 && !record.Unapplied && (err != nil || state.EverApplied())
	outcome.Applied = &applied
	dropFormat1Advice(outcome)
	outcome.Warn(state.Caveats()...)
	const again = " and a new task (with none, it is checked and reviewed again)"
	carryOn := contract.Either(", or carry on with this handle"+again, ", or carry on with `coagent8 delegate --session %s`"+again, record.Handle)
	if record.Continuable() != nil {
		carryOn = contract.Advice{}
	}
	switch {
	case applied:
		outcome.Notice(AppliedNotice)
	case state.Passed():
		outcome.Notice("Your files are untouched. See the patch with `coagent8 diff %s`. "+
			"Apply it %swith `coagent8 apply %[1]s`.", record.Handle, contract.Either("by calling delegate with apply=true and this handle, or ", ""))
	case len(state.Pending()) > 0:
		outcome.Notice("Your files are untouched. The patch conflicts with them, as `coagent8 diff %s` shows, "+
			"and cannot be applied until the worker has resolved that: %s.", record.Handle,
			contract.Either("delegate with this handle and no task", "run `coagent8 delegate --session %s`", record.Handle))
	case state.Unapplied():
		outcome.Notice("Your files are untouched. See the work so far with `coagent8 diff %s`%s. "+
			"Only the user can apply it, with `coagent8 apply --force %[1]s`.", record.Handle, carryOn)
	}
}

// dropFormat1Advice migrates a result that the first release stored with its advice in
// it. These two texts are part of that format, and must not follow today's wording.
func dropFormat1Advice(outcome *result.Result) {
	outcome.Notices = slices.DeleteFunc(slices.Clone(outcome.Notices), func(notice string) bool {
		return strings.HasPrefix(notice, "The patch is applied to the work tree. ") || strings.HasPrefix(notice, "Your files are untouched. See the ")
	})
}

// IsRace says that a session has no patch of its own, since its members have.
func IsRace(record sessions.Record) bool {
	return record.Kind == call.DelegateKind && record.Backend == result.PanelBackend
}

// AdviseRace is Advise for a race. It is given the sessions of race.Members, in that order.
func AdviseRace(outcome *result.Result, race sessions.Record, members []sessions.Record) {
	if outcome.Outcome == "" && outcome.Error != nil {
		outcome.Conclude(delegate.Failed, []string{string(outcome.Error.Code)}, nil)
	}
	outcome.Applied = new(false)
	var winner *sessions.Record
	untouched, waiting := true, false
	for i, member := range members {
		switch state, _ := Of(member); {
		case member.Handle != "" && member.Handle == outcome.WinnerHandle():
			winner = &member
		case state.EverApplied():
			untouched = false
			outcome.Notice("The patch of %s was applied by its own handle.", race.Members[i].Name)
		default:
			waiting = waiting || member.Unapplied
		}
	}
	switch {
	case winner != nil && (untouched || !winner.Unapplied):
		Advise(outcome, *winner)
	case untouched && waiting:
		outcome.Notice("Your files are untouched. See a member's work with `coagent8 diff` and its own handle, or carry on with that handle.")
	}
}
