package script

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/script/box"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

// Part is one call of a script. A nil Part is a call that no script made, and its methods do nothing.
type Part struct {
	script *flow
	label  string
	// listed needs script.mu.
	listed *result.ScriptCall
	// working counts the call's work, which under the mode async outlasts its result.
	working sync.WaitGroup
	slotted bool
	// key names what was asked. repeats says that the call is a review which goes by an earlier one.
	key     string
	repeats bool
}

type partKey struct{}

// PartOf finds the script's call that a request stands for.
func PartOf(request context.Context) *Part {
	part, _ := request.Value(partKey{}).(*Part)
	return part
}

func (f *flow) call(ctx context.Context, message box.Message) json.RawMessage {
	p := &Part{script: f, label: fmt.Sprintf("%s %d", message.Tool, message.ID), listed: &result.ScriptCall{Number: message.ID, Tool: message.Tool, Line: message.Line}}
	caller := call.Caller{
		Client: f.Caller.Client, ReadOnly: f.Caller.ReadOnly, Root: func(context.Context) string { return f.program.Dir },
		Progress: func(line string) { f.Report(p.label + ": " + line) },
	}
	if f.Caller.Ask != nil && !f.async && !f.Unattended.Load() {
		caller.Ask = p.ask
	}
	outcome := call.Guarded(func() *result.Result {
		// session and cancel take no place, or they would wait for the very work that they are about.
		if message.Tool == "doctor" {
			if err := p.enter(ctx); err != nil {
				return result.Failure(err)
			}
		}
		return f.tools(context.WithValue(ctx, partKey{}, p), caller, message.Tool, json.RawMessage(message.Text))
	})
	f.open.Go(func() {
		p.working.Wait()
		p.leave()
	})
	outcome.Pending, outcome.Replayed = nil, outcome.Replayed || p.repeats
	f.mu.Lock()
	defer f.mu.Unlock()
	if outcome.State != result.Running || p.listed.Handle == "" {
		p.note(outcome)
	}
	f.calls = append(f.calls, p.listed)
	slices.SortFunc(f.calls, func(a, b *result.ScriptCall) int { return a.Number - b.Number })
	return json.RawMessage(outcome.JSON())
}

// note needs script.mu.
func (p *Part) note(outcome *result.Result) {
	p.listed.Replayed, p.listed.Says, p.listed.Error = outcome.Replayed || p.repeats, cmp.Or(outcome.Verdict, string(outcome.Outcome)), ""
	p.listed.OriginalsFail = outcome.OriginalsFailed()
	if p.key != "" {
		p.listed.Handle = cmp.Or(outcome.Handle, p.listed.Handle)
	}
	if outcome.Error != nil {
		p.listed.Error = outcome.Error.Code
	}
}

// Join makes a call share the script's budget and its few places, until the call ends.
func (p *Part) Join(ctx context.Context, c *call.Call, common call.Common) error {
	if p == nil {
		return nil
	}
	if common.Detached {
		return contract.BadArgument("A script's calls end with it. Detach the script itself, or leave out the mode.")
	}
	p.working.Add(1)
	c.OnEnd(p.working.Done)
	c.Parent, c.Budget = p.script.Handle, p.script.Meter
	err := p.enter(ctx)
	c.Started = time.Now() // Its own timeout is for its work, not for its turn in the queue.
	return err
}

func (p *Part) enter(ctx context.Context) error {
	select {
	case p.script.slots <- struct{}{}:
		p.slotted = true
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *Part) leave() {
	if p.slotted {
		p.slotted = false
		<-p.script.slots
	}
}

// ask puts one question at a time. The call gives up its place meanwhile, so that only it waits.
func (p *Part) ask(ctx context.Context, question call.Question) (answer call.Answer) {
	f := p.script
	p.leave()
	defer func() {
		if p.enter(ctx) != nil {
			answer = call.Unanswered
		}
	}()
	select {
	case f.asking <- struct{}{}:
		defer func() { <-f.asking }()
	case <-ctx.Done():
		return call.Unanswered
	}
	switch {
	case f.Settled(question):
		return call.Once // An "always" for the call before has covered it.
	case f.Unattended.Load():
		return call.Unanswered
	}
	return f.Caller.Ask(ctx, question)
}

// Run wraps a flow's Run. It names the step in the script's session, and keeps its result
// before its own session shows it as finished.
func (p *Part) Run(step *call.Step, flow call.Flow) func(context.Context) *result.Result {
	if p == nil {
		return flow.Run
	}
	f := p.script
	f.open.Go(func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.Job.Record.Calls = append(f.Job.Record.Calls, sessions.Member{Name: p.label, Handle: step.Handle, Run: step.Session.Runs + 1})
		_ = f.Job.Save() // It is for those who watch. If this fails, so will the end, aloud.
	})
	return func(ctx context.Context) *result.Result {
		outcome := flow.Run(ctx)
		if err := p.keep(step, flow, *outcome); err != nil {
			f.Warn("The result of " + p.label + " could not be kept, so running the script again repeats it: " + err.Error())
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		f.spent.Absorb(outcome)
		p.note(outcome)
		p.listed.Handle = step.Handle
		return outcome
	}
}
