// Package script is the flow of a script: JavaScript, in a box of its own, whose calls are
// steps of the ordinary flows. Open finds the source, Run drives the box, a Part is one
// call, and the journal lets a later run replay the calls that have finished.
package script

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/delegating"
	"coagent8/execution/internal/script/box"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/security"
	"coagent8/sessions"
)

// Request runs a script. With a Session, it is run again: Source or Saved then replace its text,
// and Args its arguments, if they are given. Of Common, the choice of an agent does not apply.
type Request struct {
	call.Common
	// Source is the text, or Saved the name of a saved script. Title names Source, as its file's name does.
	Source, Saved, Title string
	// Args is a JSON object.
	Args       json.RawMessage `json:",omitempty"`
	DryRun     bool
	MaxCostUSD *float64
}

// Tools serves one call of a script, given the tool's name and its arguments as JSON.
type Tools func(ctx context.Context, caller call.Caller, tool string, arguments json.RawMessage) *result.Result

// Timeout is the default for a whole run.
const Timeout = time.Hour

func toolNames() []string {
	return []string{call.ConsultKind, call.ReviewKind, call.DelegateKind, "session", "cancel", "doctor"}
}

func usualLimits() box.Limits {
	return box.Limits{SourceBytes: 64 << 10, MemoryBytes: 96 << 20, TimeMS: 30_000, Calls: 64, AtOnce: 4, ResultBytes: 128 << 10}
}

type flow struct {
	*call.Step
	tools   Tools
	program program
	start   box.Start
	journal *journal
	// async says that nobody waits for the script, and so nobody can be asked.
	async bool
	// slots has an element for each call that is at work, and asking one while the user has a question.
	slots, asking chan struct{}
	open          sync.WaitGroup

	mu    sync.Mutex
	calls []*result.ScriptCall
	spent result.Result
	// originals has, for the session of each replayed review, the one that it first had.
	originals map[string]string
	// standings has, for a patch's session, how the call stood that this run last replayed there.
	standings map[string]delegating.Standing
}

// Open settles the source and the arguments.
func Open(_ context.Context, step *call.Step, request Request, tools Tools) (call.Flow, error) {
	switch {
	case tools == nil:
		return nil, contract.BadArgument("This program runs no scripts.")
	case step.Session.Handle != "" && step.Session.Kind != call.ScriptKind:
		return nil, contract.Errorf(contract.SessionInvalid, "The session %s is no script. Continue it with %s, or leave out the handle.", step.Handle, step.Session.Kind)
	}
	kept, err := step.Sessions.Reserve(step.Workspace.Root, step.Handle)
	if err != nil {
		return nil, contract.Errorf(contract.HistoryError, "A script needs its session, and that cannot be saved (%v). Check the data folder.", err)
	}
	step.OnEnd(func() { step.Sessions.Unreserve(step.Workspace.Root, step.Handle) })
	limits := usualLimits()
	limits.TimeoutMS, limits.MaxCostUSD = cmp.Or(request.Timeout, Timeout).Milliseconds(), request.MaxCostUSD
	f := &flow{
		Step: step, tools: tools, async: request.Async, journal: &journal{folder: filepath.Join(kept, "script")},
		slots: make(chan struct{}, limits.AtOnce), asking: make(chan struct{}, 1), originals: map[string]string{},
		standings: map[string]delegating.Standing{},
	}
	if f.program, err = f.load(request, limits); err != nil {
		return nil, err
	}
	f.start = box.Start{Source: f.program.Source, Args: f.program.Args, Workspace: step.Workspace.Root, Limits: limits, Tools: toolNames(), DryRun: request.DryRun}
	return f, nil
}

// Plan needs no approval: each call asks for its own.
func (f *flow) Plan(ctx context.Context) (call.Plan, error) {
	asked := f.program.Title
	if !bytes.Equal(f.program.Args, []byte("{}")) {
		asked += " " + string(f.program.Args)
	}
	if f.program.Title == inline {
		asked += "\n\n" + f.program.Source // Nothing else says what it is.
	}
	plan := call.Plan{Kind: call.ScriptKind, Request: asked, Lead: call.Lead{Backend: result.ScriptBackend}}
	if !f.start.DryRun {
		return plan, nil
	}
	last, err := execute(ctx, f.start, "", f, f.open.Go)
	used, unknown := toolsIn(f.program.Source)
	if last.Type == box.Done && unknown.Type != "" {
		last = unknown
	}
	if plan.Done = f.report(last); last.Type == box.Done {
		plan.Done.Say("The script is well-formed, and uses %s.", cmp.Or(text.List(used, len(used)), "no tool"))
		plan.Done.Notice("Nothing ran: this is a dry run.")
	}
	return plan, err
}

// Run returns once every call has ended, and its processes are gone.
func (f *flow) Run(ctx context.Context) *result.Result {
	if err := cmp.Or(f.journal.open(f.program), f.beginCalls()); err != nil {
		return result.Failure(contract.Errorf(contract.HistoryError, "A script needs its session, and that cannot be saved (%v). Check the data folder.", err))
	}
	last, err := execute(ctx, f.start, f.Job.Hold(), f, f.open.Go)
	f.open.Wait()
	if _, unknown := toolsIn(f.program.Source); last.Kind == box.Exception && unknown.Line == last.Line && strings.Contains(last.Text, "not a function") {
		last = unknown
	}
	outcome := f.report(last).Fail(err)
	outcome.Backend, outcome.Model, outcome.Usage = result.ScriptBackend, f.program.Title, f.spent.Usage
	if outcome.Error != nil && len(f.finished()) > 0 {
		outcome.Notice("%s Its finished calls are not paid for again.",
			contract.Either("To carry on, run it again with this session_handle.", "To carry on, run it again with `--session %s`.", f.Handle))
	}
	return outcome
}

// beginCalls keeps the calls of earlier runs for a closing, but not for those who watch this one.
func (f *flow) beginCalls() error {
	for i := range f.Job.Record.Calls {
		f.Job.Record.Calls[i].Run = 0
	}
	if f.Job.Hold() == "" {
		return f.Job.Save() // It says why the session is not stored.
	}
	return nil
}

func (f *flow) print(message box.Message) {
	if message.Type == box.Log {
		f.Job.Note(sessions.Activity, message.Text)
	}
	f.Progress(message.Text)
}

// report is for when no call is open.
func (f *flow) report(last box.Message) *result.Result {
	outcome := &result.Result{Script: &result.Script{Calls: []result.ScriptCall{}}}
	for _, made := range f.calls {
		outcome.Script.Calls = append(outcome.Script.Calls, *made)
	}
	if last.Type != box.Fault {
		outcome.Answer = security.Clean(last.Text)
		return outcome
	}
	outcome.Script.Fault = &result.ScriptFault{Kind: last.Kind, Line: last.Line}
	message := last.Kind
	if last.Line > 0 {
		message += fmt.Sprintf(", line %d", last.Line)
	}
	if message += ": " + last.Text; len(f.finished()) > 0 {
		message += "\nFinished calls: " + strings.Join(f.finished(), ", ")
	}
	return outcome.Fail(contract.Errorf(contract.ScriptError, "%s", message))
}

func (f *flow) finished() (handles []string) {
	for _, made := range f.calls {
		if made.Handle != "" && made.Error == "" && !slices.Contains(handles, made.Handle) {
			handles = append(handles, made.Handle)
		}
	}
	return handles
}
