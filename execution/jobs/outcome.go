package jobs

import (
	"cmp"
	"encoding/json"
	"time"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

func stateOf(record sessions.Record) result.State {
	if record.Continuable() != nil {
		return result.Finished
	}
	return result.Ready
}

// about is a result that only names a session.
func about(record sessions.Record) *result.Result {
	return &result.Result{Backend: record.Backend, Model: record.Model, Handle: record.Handle, State: stateOf(record), Run: record.Runs}
}

func running(record sessions.Record, open sessions.OpenRun) *result.Result {
	outcome := about(record)
	outcome.Model = cmp.Or(open.Model, record.Model)
	outcome.State, outcome.DurationMS = result.Running, time.Since(open.Began).Milliseconds()
	outcome.Notice("The work is still running. %s", contract.Either(
		"Do not ask again: call `session` with action=result and this handle to wait for it, or `cancel` to stop it.",
		"Follow it with `coagent8 watch %s`, or stop it with `coagent8 cancel %[1]s`.", record.Handle))
	return outcome
}

func interrupted(record sessions.Record, open sessions.OpenRun) *result.Result {
	outcome := about(record)
	outcome.Model = cmp.Or(open.Model, record.Model)
	outcome.Answer, outcome.Run, outcome.DurationMS = open.Text, record.Runs+1, record.Used.Sub(open.Began).Milliseconds()
	advice := contract.Either("Continue with this handle, or ask again.", "Continue with `coagent8 %s --session %s`, or ask again.", record.Kind, record.Handle)
	if outcome.State == result.Finished {
		advice = contract.Either("Ask again, without the handle.", "Ask again, in a new session.")
	}
	return outcome.Fail(contract.Errorf(contract.Aborted,
		"The work was interrupted: the coagent8 process that ran it has ended, or could not save the result. Any text below is partial. %s", advice))
}

// outcomeOf returns the latest result of a stored session, with its state now.
func outcomeOf(view sessions.View) (*result.Result, error) {
	switch {
	case view.Running && view.Open != nil:
		return running(view.Record, *view.Open), nil
	case view.Running:
		return running(view.Record, sessions.OpenRun{Began: time.Now()}), nil
	case view.Open != nil:
		outcome := interrupted(view.Record, *view.Open)
		pointToEarlier(view.Record, outcome)
		return outcome, nil
	case view.Runs == 0:
		return interrupted(view.Record, sessions.OpenRun{Began: view.Used}), nil
	case len(view.Result) == 0:
		return nil, contract.Errorf(contract.SessionInvalid, "The result of %s was deleted with its history.", view.Handle)
	}
	outcome := new(result.Result)
	if err := json.Unmarshal(view.Result, outcome); err != nil {
		return nil, contract.Errorf(contract.SessionInvalid, "The result of %s is damaged (%v). Its history may still be readable.", view.Handle, err)
	}
	if outcome.Run = view.Runs; outcome.State == result.Ready {
		outcome.State = stateOf(view.Record)
	}
	return outcome, nil
}

// pointToEarlier returns the last result that had an answer, if outcome has none,
// and says in outcome how to read it.
func pointToEarlier(record sessions.Record, outcome *result.Result) *sessions.Earlier {
	if outcome.HasAnswer() {
		return nil
	}
	earlier := record.Earlier
	if last := new(result.Result); json.Unmarshal(record.Result, last) == nil && last.HasAnswer() {
		earlier = &sessions.Earlier{Run: record.Runs, Result: record.Result}
	}
	if earlier != nil {
		outcome.Notice("The answer before this is kept: %s%s",
			contract.Either("call `session` with action=result and cursor=", "coagent8 session result %s --cursor=", record.Handle), result.Cursor(earlier.Run, 0))
	}
	return earlier
}

// endRun stores an outcome. One with no answer keeps the last answer in reach.
func endRun(lease *sessions.Lease, outcome *result.Result) error {
	lease.Record.Cost = plus(spent(lease.Record), outcome.Usage)
	lease.Record.Earlier = pointToEarlier(lease.Record, outcome)
	encoded, err := json.Marshal(outcome)
	if err != nil {
		return err
	}
	return lease.EndRun(encoded)
}

// outcomeAt returns the stored result that a cursor points into, or nil.
func outcomeAt(view sessions.View, cursor string) *result.Result {
	kept := []sessions.Earlier{{Run: view.Runs, Result: view.Result}}
	if view.Earlier != nil {
		kept = append(kept, *view.Earlier)
	}
	for _, stored := range kept {
		outcome := &result.Result{Run: stored.Run}
		if json.Unmarshal(stored.Result, outcome) == nil && outcome.Seek(cursor) == nil {
			if outcome.State = stateOf(view.Record); view.Running {
				outcome.State = result.Running
			}
			return outcome
		}
	}
	return nil
}
