package script

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/call"
	"coagent8/execution/internal/consulting"
	"coagent8/execution/internal/delegating"
	"coagent8/execution/internal/reviewing"
	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
)

// Replay returns what an earlier run got for the same consult or delegation, or nil. It comes
// before the call's session is opened, which may by now have moved on or expired.
func (p *Part) Replay(ctx context.Context, c *call.Call, request any) *result.Result {
	if p == nil {
		return nil
	}
	facts, stands := []string{c.Workspace.Dir}, func(entry) bool { return true }
	var standing delegating.Standing
	// How long a call may take, how it is awaited and whether it then applies do not change its work.
	plain := func(common *call.Common) {
		common.Timeout, common.Async, common.Workspace = 0, false, ""
		common.Session = resolved(c, common.Session)
	}
	switch r := request.(type) {
	case consulting.ConsultRequest:
		plain(&r.Common)
		r.From = resolved(c, r.From)
		request, facts = r, append(facts, call.ConsultKind, consulting.Fingerprint(ctx, r, c.Workspace))
		facts = append(facts, roleKeys(c, r.Role, r.Panel)...)
	case delegating.DelegateRequest:
		plain(&r.Common)
		r.Apply, r.From = false, resolved(c, r.From)
		request, facts = r, append(facts, call.DelegateKind)
		facts = append(facts, roleKeys(c, r.Role, r.Panel)...)
		stands = func(earlier entry) bool {
			standing = earlier.Made.Stands(ctx, c, r, earlier.Result)
			return standing != delegating.Stale
		}
	case reviewing.ReviewRequest:
		plain(&r.Common)
		request, facts, stands = r, append(facts, call.ReviewKind), nil
	}
	asked, _ := json.Marshal(request) // Our own types always encode.
	if p.key = text.Digest(append(facts, p.script.asAtFirst(string(asked)))...); stands == nil {
		return nil
	}
	earlier, found := p.script.journal.take(p.key, stands)
	if !found {
		return nil
	}
	outcome := earlier.Result
	outcome.Replayed, outcome.Usage, outcome.State = true, nil, result.Finished
	if record := c.Jobs.Peek(c.Workspace.Root, outcome.Handle); record.Handle != "" && record.Continuable() == nil {
		outcome.State = result.Ready
	}
	if p.stand(earlier.Made.Handle, standing); standing == delegating.Superseded {
		outcome.Warn("Its session has gone on since this result, so the handle may have another patch or outcome.")
	}
	outcome.Notice("No model turn: this result is from an earlier run of the script.")
	p.script.Announce(p.label + ": replayed")
	return outcome
}

func (p *Part) stand(handle string, standing delegating.Standing) {
	p.script.mu.Lock()
	defer p.script.mu.Unlock()
	p.script.standings[handle] = standing
}

// Standing is that of the call which the script last replayed in a session. Only the patch of that call may be applied.
func (p *Part) Standing(handle string) delegating.Standing {
	if p == nil {
		return delegating.Current
	}
	p.script.mu.Lock()
	defer p.script.mu.Unlock()
	return p.script.standings[handle]
}

// resolved is the handle that a word means now. A word that means none is for the call to refuse.
func resolved(c *call.Call, word string) string {
	if word != "" {
		if handle, err := c.Resolve(word, jobs.Need{}); err == nil {
			return handle
		}
	}
	return word
}

// asAtFirst puts back the handles that replayed reviews first had. A replay runs the checks in a
// new session, and later calls may have that handle among their arguments.
func (f *flow) asAtFirst(asked string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	for now, first := range f.originals {
		asked = strings.ReplaceAll(asked, now, first)
	}
	return asked
}

// roleKeys stand for the roles that a call names. A review's come from its base, and are in its memo.
func roleKeys(c *call.Call, role string, members []string) (keys []string) {
	names := []string{call.Keyword(role)}
	for _, member := range members {
		own, _ := call.CutRole(member)
		names = append(names, own)
	}
	for _, name := range names {
		if name != "" {
			found, _ := c.Roles().Find(name) // No result has the empty key, so the call goes on to report the fault.
			keys = append(keys, found.Key())
		}
	}
	return keys
}

// Remind gives an opened review what an earlier run's reviewers made of the same change.
func (p *Part) Remind(step *call.Step, flow call.Flow) {
	if repeatable, is := flow.(reviewing.Repeatable); is && p != nil {
		if earlier, found := p.script.journal.take(p.key, func(earlier entry) bool { return repeatable.Fits(earlier.Memo) }); found {
			repeatable.Repeat(earlier.Memo)
			p.script.mu.Lock()
			defer p.script.mu.Unlock()
			p.repeats, p.script.originals[step.Handle] = true, cmp.Or(p.script.originals[step.Handle], earlier.Result.Handle)
		}
	}
}

// keep stores a result that need not be tried again.
func (p *Part) keep(step *call.Step, flow call.Flow, outcome result.Result) error {
	p.stand(step.Handle, delegating.Current) // The script has now seen all of that session's work.
	if outcome.Outcome == delegate.Passed && contract.HasCode(outcome.Err(), contract.ApplyConflict) {
		outcome.Error = nil // Only the apply failed, and that is never replayed.
	}
	finished := entry{Result: &outcome}
	if repeatable, is := flow.(reviewing.Repeatable); is {
		// Its findings stand even if its checks were cut short.
		if finished.Memo = repeatable.Memo(); finished.Memo == nil || p.repeats && outcome.Usage == nil {
			return nil
		}
	} else if outcome.Error != nil || outcome.Outcome == delegate.BudgetSpent || outcome.Outcome != delegate.Passed && slices.ContainsFunc(outcome.Members, failed) {
		return nil
	}
	outcome.Handle, outcome.DurationMS = step.Handle, time.Since(step.Started).Milliseconds()
	if finished.Memo != nil {
		outcome.Handle = p.script.asAtFirst(step.Handle)
	}
	outcome.Backend, outcome.Role = cmp.Or(outcome.Backend, step.Job.Record.Backend), step.Role.Name
	outcome.Warn(step.Warnings()...)
	if outcome.Outcome != "" {
		// A replayed pass must be one that can be applied.
		if err := step.Job.Save(); err != nil {
			return err
		}
		finished.Made = delegating.MadeBy(step.Call, &outcome)
	}
	return p.script.journal.add(p.key, finished)
}

func failed(member result.Member) bool { return member.Error != nil }
