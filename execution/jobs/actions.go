package jobs

import (
	"bytes"
	"context"
	"errors"
	"time"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

const (
	// cancelPatience is far more than the teardown of any run.
	cancelPatience = 20 * time.Second
	editPatience   = 10 * time.Second
	editPause      = 20 * time.Millisecond
)

// Resumable returns the record of a session that takes a new turn now. Begin
// checks again, under the lease.
func (m *Manager) Resumable(workspace, handle string) (sessions.Record, error) {
	if job, running := m.local(workspace, handle); running {
		return sessions.Record{}, sessions.Busy(handle)
	} else if job != nil {
		return sessions.Record{}, sessions.Record{Handle: handle, Ended: "it could not be saved"}.Continuable()
	}
	view, err := m.view(workspace, handle)
	switch {
	case err != nil:
		return sessions.Record{}, err
	case view.Running:
		return sessions.Record{}, sessions.Busy(handle)
	}
	return view.Record, view.Continuable()
}

func (m *Manager) view(workspace, handle string) (sessions.View, error) {
	session, err := m.store.Open(workspace, handle)
	if err != nil {
		return sessions.View{}, err
	}
	return session.View()
}

// Result waits for a session's work until ctx ends, and returns its latest
// result, which may be `running`. It never cancels the work. A cursor into a
// stored result needs no wait.
func (m *Manager) Result(ctx context.Context, workspace, handle, cursor string, progress func(string)) (*result.Result, error) {
	if cursor != "" {
		if view, err := m.view(workspace, handle); err == nil {
			if page := outcomeAt(view, cursor); page != nil {
				return page, nil
			}
		}
	}
	outcome, err := m.await(ctx, workspace, handle, progress)
	// Another run may have begun in the moment after the one awaited.
	for err == nil && outcome.State == result.Running && ctx.Err() == nil {
		outcome, err = m.await(ctx, workspace, handle, progress)
	}
	if err != nil {
		return nil, err
	}
	if outcome = m.withMembers(workspace, outcome); outcome.State == result.Running {
		return outcome, nil
	}
	m.collect(workspace, handle)
	return outcome, outcome.Seek(cursor)
}

func (m *Manager) await(ctx context.Context, workspace, handle string, progress func(string)) (*result.Result, error) {
	job, _ := m.local(workspace, handle)
	session, err := m.store.Open(workspace, handle)
	if err == nil {
		session.Await(ctx, progress)
	}
	if job != nil {
		select {
		case <-job.done:
		case <-ctx.Done():
		}
		return job.Outcome(), nil
	}
	if err != nil {
		return nil, err
	}
	view, err := session.View()
	if err != nil {
		return nil, err
	}
	return outcomeOf(view)
}

// Cancel stops a session's work, in whichever process, and returns once that
// work's processes are gone.
func (m *Manager) Cancel(ctx context.Context, workspace, handle string) (*result.Result, error) {
	ctx, stop := context.WithTimeoutCause(ctx, cancelPatience, contract.Errorf(contract.Timeout,
		"The work of %s was asked to stop, and has not yet. The process that runs it may be suspended.", handle))
	defer stop()
	job, wasRunning := m.local(workspace, handle)
	if job != nil {
		job.cancel()
	} else {
		session, err := m.store.Open(workspace, handle)
		if err != nil {
			return nil, err
		}
		wasRunning = session.Running()
		if err := session.Cancel(ctx); err != nil {
			return nil, err
		}
	}
	if !wasRunning {
		return &result.Result{Answer: "Nothing was running in " + handle + "."}, nil
	}
	last, err := m.await(ctx, workspace, handle, func(string) {})
	if err = errors.Join(err, context.Cause(ctx)); err != nil {
		return nil, err
	}
	outcome := &result.Result{Backend: last.Backend, Model: last.Model, Handle: handle, State: last.State, DurationMS: last.DurationMS}
	outcome.Say("Cancelled. %s has the work so far.", sessions.ResultCall(handle))
	if last.Error == nil && last.State != result.Running {
		outcome.Say("The work finished before it could be cancelled. %s has its answer.", sessions.ResultCall(handle))
	} else {
		m.collect(workspace, handle)
	}
	return outcome, nil
}

// Close ends a session for good. With deleteHistory, its text goes too.
func (m *Manager) Close(ctx context.Context, workspace, handle string, deleteHistory bool) (*result.Result, error) {
	job, running := m.local(workspace, handle)
	if job != nil && !running && m.dropUnsaved(handle) && job.lease == nil {
		return &result.Result{Answer: "Closed. The session had never been stored."}, nil
	}
	lease, err := m.acquire(ctx, workspace, handle)
	if err != nil {
		return nil, err
	}
	defer func() { _ = lease.Release() }() // Nothing was changed that this could undo.
	lease.Record.Ended, lease.Record.Closed = "it was closed", true
	outcome := about(lease.Record)
	outcome.Answer = "Closed."
	if lease.DiscardWork(); lease.Record.Unapplied {
		outcome.Notice("Its patch is kept: `coagent8 diff %s` shows it.", handle)
	}
	if deleteHistory {
		lease.Record.Review = nil
		lease.Record.Title, lease.Record.Result, lease.Record.Earlier = "(deleted)", nil, nil
		outcome.Answer = "Closed, and its history and result deleted. The CLI keeps a transcript of its own."
		err = lease.DeleteHistory()
	}
	for _, member := range m.Children(lease.Record) {
		// A member that could not take part has no session.
		if _, failure := m.Close(ctx, workspace, member.Handle, deleteHistory); failure != nil && !contract.HasCode(failure, contract.SessionInvalid) {
			outcome.Warn(member.Name + " is not closed: " + contract.AsError(failure).Message)
		} else if m.Peek(workspace, member.Handle).Unapplied {
			outcome.Notice("The patch of %s is kept: `coagent8 diff %s` shows it.", member.Name, member.Handle)
		}
	}
	if err = errors.Join(err, lease.Save()); err != nil {
		return nil, contract.Errorf(contract.HistoryError, "The session %s could not be closed: %v. Check the data folder.", handle, err)
	}
	m.collect(workspace, handle)
	return outcome, nil
}

// Peek returns a session's record, or an empty one if it cannot be read.
func (m *Manager) Peek(workspace, handle string) sessions.Record {
	view, _ := m.view(workspace, handle)
	return view.Record
}

// Edit changes a session's patch or review under its lease, outside any run. The record is
// saved even if change fails, since it may have done a part.
func (m *Manager) Edit(ctx context.Context, workspace, handle string, change func(*sessions.Record) error) (unsaved, err error) {
	lease, err := m.acquire(ctx, workspace, handle)
	// Another edit is soon over, unlike a run.
	for deadline := time.Now().Add(editPatience); contract.HasCode(err, contract.SessionBusy) && time.Now().Before(deadline) && ctx.Err() == nil; {
		if view, unread := m.view(workspace, handle); unread != nil || view.Running && view.Open != nil {
			break
		}
		time.Sleep(editPause)
		lease, err = m.acquire(ctx, workspace, handle)
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = lease.Release() }() // It ends with the process in any case.
	before := lease.Record
	if err = change(&lease.Record); !bytes.Equal(before.Patch, lease.Record.Patch) || !bytes.Equal(before.Review, lease.Record.Review) {
		unsaved = lease.Save()
	}
	return unsaved, err
}
