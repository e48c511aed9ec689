package jobs

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/security"
	"coagent8/sessions"
)

const (
	maxTitleBytes   = 100
	maxRequestBytes = 256 << 10
)

// Spec describes one run of a session.
type Spec struct {
	Workspace string
	Handle    string
	// Resumed says that the session exists. Otherwise it is made, of this Kind.
	Resumed bool
	Kind    string
	// Parent is for a new session. Name, if set, replaces any that the session has.
	Parent, Name string
	// Request is what was asked, for the history and a new session's title.
	Request                string
	Backend, Model, Effort string
	// Cancel stops the run, when any process asks for that.
	Cancel func()
}

// Job is a run that holds its session's lease. If a new session cannot be
// stored, the job runs all the same, and only this process knows it.
type Job struct {
	// Record is the flow's to change, until End saves it.
	Record *sessions.Record

	manager *Manager
	// opening is the record as the run began, for other goroutines. moved, if set, is
	// that with another backend.
	opening sessions.Record
	moved   atomic.Pointer[sessions.Record]
	began   time.Time
	cancel  func()
	// lease and log are nil if the session is not stored; unstored says why.
	lease    *sessions.Lease
	log      *sessions.Log
	unstored error

	// detached needs manager.mu. outcome is set before done is closed.
	detached bool
	outcome  *result.Result
	done     chan struct{}
}

// Begin opens a run. The caller must End it.
func (m *Manager) Begin(ctx context.Context, spec Spec) (*Job, error) {
	job := &Job{manager: m, began: time.Now(), cancel: spec.Cancel, done: make(chan struct{})}
	if !spec.Resumed {
		job.Record = &sessions.Record{
			Handle: spec.Handle, Workspace: spec.Workspace, Kind: spec.Kind, Created: job.began, Used: job.began,
			Title:   text.Clip(text.OneLine(cleanHead(spec.Request, 10*maxTitleBytes)), maxTitleBytes),
			Backend: spec.Backend, Model: spec.Model, Effort: spec.Effort, Parent: spec.Parent,
		}
		job.lease, job.unstored = m.store.Create(*job.Record)
	} else {
		var err error
		if job.lease, err = m.acquire(ctx, spec.Workspace, spec.Handle); err != nil {
			return nil, err
		}
		if err := job.lease.Record.Continuable(); err != nil {
			_ = job.lease.Release()
			return nil, err
		}
	}
	if job.lease != nil && spec.Name != "" {
		if err := job.lease.Rename(spec.Name); err != nil {
			_ = job.lease.Release()
			return nil, contract.Errorf(contract.HistoryError, "The session's name cannot be saved (%v). Make room in the data folder.", err)
		}
	}
	if job.lease != nil {
		job.Record, job.log = &job.lease.Record, job.lease.BeginRun(spec.Model, spec.Effort, spec.Cancel)
	}
	job.opening = *job.Record
	job.opening.Model, job.opening.Effort = spec.Model, spec.Effort
	job.Note(sessions.Request, cleanHead(spec.Request, maxRequestBytes))
	m.began(job)
	return job, nil
}

// cleanHead cuts after cleaning, so that the cut cannot disguise a secret.
func cleanHead(content string, limit int) string {
	const longestSecret = 8 << 10
	return text.Clip(security.Clean(text.Head(content, limit+longestSecret)), limit)
}

// acquire takes a lease, and first ends the run that a crash left open.
func (m *Manager) acquire(ctx context.Context, workspace, handle string) (*sessions.Lease, error) {
	session, err := m.store.Open(workspace, handle)
	if err != nil {
		return nil, err
	}
	lease, open, err := session.Acquire(ctx)
	if err != nil || open == nil {
		return lease, err
	}
	outcome := interrupted(lease.Record, *open)
	if err := endRun(lease, outcome); err != nil {
		_ = lease.Release()
		return nil, contract.Errorf(contract.HistoryError,
			"The session %s cannot be saved (%v). Free some disk space, or call again without the handle.", handle, err)
	}
	// The result has just been saved, and a history that fails will fail again, aloud.
	_ = lease.Note(sessions.Answer, outcome.Answer)
	_ = lease.Note(sessions.Failure, outcome.Error.Error())
	return lease, nil
}

// Hold is for proc.Spec.Hold: it keeps the session busy while a process lives.
func (j *Job) Hold() string {
	if j.lease == nil {
		return ""
	}
	return j.lease.Hold()
}

// Save writes Record now, for work that must survive a crash in the middle of a run.
func (j *Job) Save() error {
	err := j.unstored
	if j.lease != nil {
		err = j.lease.Save()
	}
	if err != nil {
		return contract.Errorf(contract.HistoryError, "The session cannot be saved (%v), so its work could not be kept. Make room in the data folder.", err)
	}
	return nil
}

// Move hands a session that has no conversation yet to another backend.
func (j *Job) Move(backend, model, effort string) {
	moved := j.opening
	moved.Backend, moved.Model, moved.Effort = backend, model, effort
	j.moved.Store(&moved)
	j.Record.Backend, j.Record.Model, j.Record.Effort = backend, model, effort
	if j.log != nil {
		j.log.Restart(model, effort)
	}
	_ = j.Save() // This is for a crash. If it fails, so will the end, aloud.
}

func (j *Job) lead() *sessions.Record { return cmp.Or(j.moved.Load(), &j.opening) }

// Emit saves an event for whoever awaits the run, or finds it interrupted.
func (j *Job) Emit(event contract.Event) {
	if j.log != nil {
		j.log.Emit(event)
	}
}

// Note adds to the session's history.
func (j *Job) Note(kind sessions.EventKind, content string) {
	if j.log != nil {
		j.log.Note(kind, content)
	}
}

// End saves the outcome and frees the session. Whatever fails in that, the
// outcome keeps its answer, and says what was lost.
func (j *Job) End(outcome *result.Result) (saved bool) {
	j.Record.Used = time.Now()
	// A model or effort that was refused must not spoil the turns after it.
	if outcome.Error == nil || outcome.Answer != "" {
		j.Record.Model, j.Record.Effort = j.lead().Model, j.lead().Effort
	}
	if outcome.Error != nil && outcome.Error.Code == contract.SessionInvalid {
		j.Record.Ended = cmp.Or(j.Record.Ended, "the CLI could not resume its conversation")
	}
	outcome.Handle, outcome.Run, outcome.State = j.Record.Handle, j.opening.Runs+1, stateOf(*j.Record)
	if outcome.Backend == "" {
		outcome.Backend = j.Record.Backend
	}
	failure := j.unstored
	if j.lease != nil {
		j.Note(sessions.Answer, outcome.Content())
		if outcome.Error != nil {
			j.Note(sessions.Failure, outcome.Error.Error())
		}
		if err := j.log.Close(); err != nil {
			outcome.Warn("The history is incomplete: " + err.Error())
		}
		failure = endRun(j.lease, outcome)
	}
	// Whoever sees the lease free must also see what this process remembers.
	return j.manager.ended(j, outcome, failure)
}

// Done is closed once the job has ended, and its session is free.
func (j *Job) Done() <-chan struct{} { return j.done }

// Outcome returns a copy of the job's result, or a `running` one before its end.
func (j *Job) Outcome() *result.Result {
	select {
	case <-j.done:
		outcome := *j.outcome
		return &outcome
	default:
		return running(*j.lead(), sessions.OpenRun{Began: j.began})
	}
}

// Detach is for a caller that stops waiting. It returns Outcome; if that is
// `running`, Pending will list the job once it ends.
func (j *Job) Detach() *result.Result {
	j.manager.mu.Lock()
	j.detached = true
	outcome := j.Outcome()
	j.manager.mu.Unlock()
	return j.manager.withMembers(j.opening.Workspace, outcome)
}
