package jobs

import (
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

func running(record sessions.Record, began time.Time) *result.Result {
	outcome := about(record)
	outcome.State, outcome.DurationMS = result.Running, time.Since(began).Milliseconds()
	outcome.Notice("The work is still running. Do not ask again: call `session` with action=result and this handle to wait for it, or `cancel` to stop it.")
	return outcome
}

func interrupted(record sessions.Record, open sessions.OpenRun) *result.Result {
	outcome := about(record)
	outcome.Answer, outcome.Run, outcome.DurationMS = open.Text, record.Runs+1, record.Used.Sub(open.Began).Milliseconds()
	advice := "Continue with this handle, or ask again."
	if outcome.State == result.Finished {
		advice = "Ask again, without the handle."
	}
	return outcome.Fail(contract.Errorf(contract.Aborted,
		"The work was interrupted: the coagent8 process that ran it has ended, or could not save the result. Any text below is partial. %s", advice))
}

// outcomeOf returns the latest result of a stored session, with its state now.
func outcomeOf(view sessions.View) (*result.Result, error) {
	switch {
	case view.Running && view.Open != nil:
		return running(view.Record, view.Open.Began), nil
	case view.Running:
		return running(view.Record, time.Now()), nil
	case view.Open != nil:
		return interrupted(view.Record, *view.Open), nil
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

// endRun stores an outcome. One with no answer keeps the last answer in reach.
func endRun(lease *sessions.Lease, outcome *result.Result) error {
	record := &lease.Record
	if outcome.HasAnswer() {
		record.Earlier = nil
	} else if last := new(result.Result); json.Unmarshal(record.Result, last) == nil && last.HasAnswer() {
		record.Earlier = &sessions.Earlier{Run: record.Runs, Result: record.Result}
	}
	if record.Earlier != nil {
		outcome.Notice("The answer before this is kept: call `session` with action=result and cursor=%s", result.Cursor(record.Earlier.Run, 0))
	}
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
