package sessions

import (
	"context"
	"errors"
	"time"

	"coagent8/internal/contract"
	"coagent8/storage"
)

// leftoverPatience is how long a dead owner's processes get to be gone.
const leftoverPatience = 5 * time.Second

// Lease is the right to run and change one session. It ends with its process.
type Lease struct {
	Session
	// Record is the holder's to change, and to Save.
	Record Record

	held *storage.Held
}

// Create stores a new session, and returns its lease.
func (s *Store) Create(record Record) (*Lease, error) {
	lease := &Lease{Session: s.at(s.shelf(record.Workspace), record.Handle), Record: record}
	var err error
	if lease.held, err = storage.TryLock(lease.file(leaseFile)); err != nil {
		return nil, err
	}
	// Nothing has been paid for yet, so this write need not be durable.
	if err := storage.WriteRecord(lease.file(recordFile), record, storage.WriteOptions{}); err != nil {
		_ = lease.Release()
		_ = storage.RemoveTree(lease.folder)
		return nil, err
	}
	return lease, nil
}

// Acquire takes the lease, or gives SESSION_BUSY. It also returns the run that
// was interrupted, if the last one was; the lease's Record includes what that
// run had learnt.
func (s Session) Acquire(ctx context.Context) (*Lease, *OpenRun, error) {
	held, err := storage.TryLock(s.file(leaseFile))
	if errors.Is(err, storage.ErrLocked) {
		return nil, nil, Busy(s.Handle)
	} else if err != nil {
		return nil, nil, contract.Errorf(contract.HistoryError,
			"The session %s cannot be locked (%v). Make the data folder writable, or call again without the handle.", s.Handle, err)
	}
	lease := &Lease{Session: s, held: held}
	var view View
	if err = s.awaitLeftovers(ctx); err == nil {
		view, err = s.read()
	}
	if err != nil {
		_ = lease.Release()
		return nil, nil, err
	}
	lease.Record = view.Record
	return lease, view.Open, nil
}

// Busy is the error for a session that is running.
func Busy(handle string) error {
	return contract.Errorf(contract.SessionBusy,
		"The session %s is running. %s.", handle, contract.Either("Wait for it with `session result`, or stop it with `cancel`",
			"Follow it with `coagent8 watch %s`, or stop it with `coagent8 cancel %[1]s`", handle))
}

// ResultCall is how to get a session's result.
func ResultCall(handle string) contract.Advice {
	return contract.Either("`session result`", "`coagent8 session result %s`", handle)
}

// Overtaken is the error for a call that was planned before another one's run.
func Overtaken(handle string) error {
	return contract.Errorf(contract.SessionBusy, "Another call used the session %s while this one was being prepared. Make the call again.", handle)
}

// awaitLeftovers is needed because a killed owner frees the lease at once,
// while its supervisor is still ending the turn's processes.
func (s Session) awaitLeftovers(ctx context.Context) error {
	for deadline := time.Now().Add(leftoverPatience); storage.IsHeld(s.file(holdFile)); {
		if time.Now().After(deadline) {
			return Busy(s.Handle)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// Hold names the lock that each process of a run must hold: see proc.Spec.Hold.
func (l *Lease) Hold() string { return l.file(holdFile) }

// Save writes Record durably.
func (l *Lease) Save() error {
	return storage.WriteRecord(l.file(recordFile), l.Record, storage.WriteOptions{Durable: true})
}

// EndRun saves Record with the result of the open run.
func (l *Lease) EndRun(result []byte) error {
	l.Record.Runs++
	l.Record.Result = result
	if err := l.Save(); err != nil {
		return err
	}
	_ = storage.Remove(l.file(liveFile)) // The count of runs shows that it is stale.
	return nil
}

// Release frees the lease. Calling it again does nothing.
func (l *Lease) Release() error { return l.held.Release() }
