package call

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"coagent8/execution/internal/roles"
	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/debuglog"
	"coagent8/models"
	"coagent8/sessions"
	"coagent8/workspace"
)

// The kinds of session, as they are stored.
const (
	ConsultKind  = "consult"
	ReviewKind   = "review"
	DelegateKind = "delegate"
	ScriptKind   = sessions.ScriptKind
)

// Flow is what makes one kind of work differ from another.
type Flow interface {
	// Plan holds no lease and starts no turn. It is called again if the user had to be
	// asked, and the last plan is the one that runs.
	Plan(ctx context.Context) (Plan, error)
	// Run does the approved work, while its step holds the session's lease.
	Run(ctx context.Context) *result.Result
}

// Plan is what a flow is about to do.
type Plan struct {
	// Needs are the approvals for all of it, nested steps included.
	Needs []models.Need
	// Kind, Request and Lead go into the session.
	Kind, Request string
	Lead          Lead
	// Done, if set, is the whole result: there is nothing to run, and no session.
	Done *result.Result
}

// Lead is who answers in a session.
type Lead struct{ Backend, Model, Effort string }

// LeadOf names a session after a plan.
func LeadOf(plan turn.Plan) Lead { return Lead{plan.Traits.ID, plan.Model, plan.Effort} }

// Step is one session's share of a call.
type Step struct {
	*Call
	Handle string
	// Name, if set, is given to the session.
	Name string
	// Session is the one to continue, as it was before the lease; else empty.
	Session sessions.Record
	// Role is set by TakeRole.
	Role roles.Role
	// Job holds the lease, from Begin on.
	Job *jobs.Job
	// Pinned is the snapshot that Pin took, or that it is to give.
	Pinned *workspace.Pinned

	parent   string
	cancel   func()
	warnings []string
	// moved has the plan that a conversation has failed over to, for its later turns.
	moved sync.Map
}

// Warn adds to the step's result, whatever that will be.
func (s *Step) Warn(warnings ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings = append(s.warnings, warnings...)
}

// Warnings are those given so far.
func (s *Step) Warnings() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.warnings)
}

// Want is what the caller asked for, completed from the session to continue.
func (s *Step) Want(kind string, common Common) (turn.Want, error) {
	want, kept := WantOf(common), s.Session
	if kept.Handle == "" {
		return want, nil
	}
	if kept.Kind == ScriptKind {
		return want, contract.Errorf(contract.SessionInvalid, "The session %s is a script. Run it again with script, or give the handle of one of its calls.", kept.Handle)
	}
	if kept.Kind == DelegateKind && kind != DelegateKind {
		return want, contract.Errorf(contract.SessionInvalid, "The session %s is a delegation. Continue it with delegate, or leave out the handle.", kept.Handle)
	}
	if kind == ConsultKind && kept.Conversation == "" {
		return want, contract.Errorf(contract.SessionInvalid,
			"The session %s repeated an earlier review, so it has no conversation to ask about. Continue it with review, or ask without the handle.", kept.Handle)
	}
	if !want.Routed() && want.Backend != kept.Backend {
		return want, contract.Errorf(contract.SessionInvalid,
			"The session %s is a conversation with %s, not %s. Leave out the backend or the handle.", kept.Handle, kept.Backend, want.Backend)
	}
	want.Backend, want.Model, want.KeptEffort, want.Resumed = kept.Backend, cmp.Or(want.Model, kept.Model), kept.Effort, true
	return want, nil
}

// Begin takes the session's lease, and creates the session if it is new. The context
// also ends when any process cancels that session. The caller must then Complete the step.
func (s *Step) Begin(ctx context.Context, plan Plan) (context.Context, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	job, err := s.Jobs.Begin(ctx, jobs.Spec{
		Workspace: s.Workspace.Root, Handle: s.Handle, Resumed: s.Session.Handle != "", Kind: plan.Kind, Request: plan.Request,
		Backend: plan.Lead.Backend, Model: plan.Lead.Model, Effort: plan.Lead.Effort, Cancel: cancel, Parent: s.parent, Name: s.Name,
	})
	if err != nil {
		cancel()
		return nil, err
	}
	s.Job, s.cancel = job, cancel
	if s.Role.Name != "" {
		job.Record.Role = sessions.Role{Name: s.Role.Name, Text: s.Role.Text}
	}
	debuglog.Printf(ctx, "step %s begins: %s with %s %s", s.Handle, plan.Kind, plan.Lead.Backend, plan.Lead.Model)
	return ctx, nil
}

// Complete does the work, stores its result and frees the session, even after a panic.
func (s *Step) Complete(ctx context.Context, work func(context.Context) *result.Result) (outcome *result.Result, saved bool) {
	defer s.cancel()
	outcome = s.Finish(Guarded(func() *result.Result { return work(ctx) }))
	debuglog.Printf(ctx, "step %s ends: verdict %q, outcome %q, error %v", s.Handle, outcome.Verdict, outcome.Outcome, outcome.Err())
	return outcome, s.Job.End(outcome)
}

// Finish adds to a result what is true of the step, and of the call so far.
func (s *Step) Finish(outcome *result.Result) *result.Result {
	s.Annotate(outcome).Warn(slices.Concat(s.Config.Warnings, s.Planner.Prices.Warnings())...)
	outcome.Role, outcome.DurationMS = s.Role.Name, time.Since(s.Started).Milliseconds()
	return outcome
}

// Annotate is the part of Finish that serves a call which was never opened, such as an apply.
func (s *Step) Annotate(outcome *result.Result) *result.Result {
	outcome.Warn(s.Warnings()...)
	outcome.Phases = s.timedPhases()
	if s.debugLog != "" {
		outcome.Notice("The debug log is %s", s.debugLog)
	}
	return outcome
}

// Progress tells the caller, and any process that awaits the job.
func (s *Step) Progress(line string) {
	s.Job.Emit(contract.Event{Kind: contract.EventActivity, Text: Report(s.Caller, line)})
}

// Announce is Progress for what belongs in the history too.
func (s *Step) Announce(line string) {
	s.Job.Note(sessions.Activity, line)
	s.Progress(line)
}

// Guarded turns a panic into a failed result.
func Guarded(run func() *result.Result) (outcome *result.Result) {
	var bug error
	defer func() {
		if bug != nil {
			outcome = result.Failure(bug)
		}
	}()
	defer contract.Recover(&bug)
	return run()
}
