// Package jobs ties work to its session: it holds the lease while the work
// runs, saves the result, and lets any process await, read or cancel it.
package jobs

import (
	"fmt"
	"slices"
	"sync"

	"coagent8/execution/result"
	"coagent8/sessions"
)

// maxRemembered bounds the ended jobs that stay in memory.
const maxRemembered = 20

// Manager knows the stored sessions, and this process's own jobs. It is safe
// for concurrent use.
type Manager struct {
	store *sessions.Store

	mu      sync.Mutex
	running []*Job
	// unsaved have ended, and their results are nowhere else.
	unsaved []*Job
	// uncollected ended after their callers had stopped waiting.
	uncollected []reminder
}

type reminder struct {
	handle, line string
	run          int
	// session is nil if there is none on disk.
	session *sessions.Session
}

// stale reports that the result was fetched, or that a later run has taken its
// place. Such a run also clears the mark of having been fetched.
func (r reminder) stale() bool {
	if r.session == nil {
		return false
	}
	if r.session.Collected() {
		return true
	}
	view, err := r.session.View()
	return err == nil && (view.Runs > r.run || view.Runs == r.run && view.Open != nil)
}

// NewManager does no I/O.
func NewManager(store *sessions.Store) *Manager { return &Manager{store: store} }

func (m *Manager) began(job *Job) {
	m.dropUnsaved(job.opening.Handle)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running = append(m.running, job)
}

func (m *Manager) ended(job *Job, outcome *result.Result, failure error) (saved bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	pending := reminder{handle: outcome.Handle, run: outcome.Run, line: fmt.Sprintf("%s has ended (%s: %s). Collect it with `session result`.",
		outcome.Handle, job.opening.Kind, job.opening.Title)}
	if job.lease != nil {
		session := job.lease.Session
		pending.session = &session
		if err := job.lease.Release(); failure == nil {
			failure = err
		}
	}
	if failure != nil {
		outcome.Unsaved(failure)
		m.unsaved = latest(append(m.unsaved, job))
	}
	if job.detached {
		m.uncollected = latest(append(m.uncollected, pending))
	}
	m.running = slices.DeleteFunc(m.running, func(other *Job) bool { return other == job })
	job.outcome = outcome
	close(job.done)
	return failure == nil
}

func latest[T any](items []T) []T { return slices.Delete(items, 0, max(0, len(items)-maxRemembered)) }

// local returns this process's job, if it is running or could not be saved.
func (m *Manager) local(workspace, handle string) (job *Job, running bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	same := func(job *Job) bool { return job.opening.Handle == handle && job.opening.Workspace == workspace }
	if at := slices.IndexFunc(m.running, same); at >= 0 {
		return m.running[at], true
	}
	at := slices.IndexFunc(m.unsaved, same)
	if at < 0 {
		return nil, false
	}
	// Another process may since have continued or closed the session.
	if view, err := m.view(workspace, handle); err == nil && (view.Running || view.Runs > m.unsaved[at].outcome.Run || view.Ended != "") {
		m.unsaved = slices.Delete(m.unsaved, at, at+1)
		return nil, false
	}
	return m.unsaved[at], false
}

// dropUnsaved reports whether there was such a result.
func (m *Manager) dropUnsaved(handle string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.forget(handle)
	before := len(m.unsaved)
	m.unsaved = slices.DeleteFunc(m.unsaved, func(old *Job) bool { return old.opening.Handle == handle })
	return len(m.unsaved) < before
}

// forget needs m.mu.
func (m *Manager) forget(handle string) {
	m.uncollected = slices.DeleteFunc(m.uncollected, func(r reminder) bool { return r.handle == handle })
}

func (m *Manager) collect(workspace, handle string) {
	if session, err := m.store.Open(workspace, handle); err == nil {
		session.Collect()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.forget(handle)
}

// Pending returns a line for each detached job that has ended, and whose result
// no process has fetched.
func (m *Manager) Pending() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.uncollected = slices.DeleteFunc(m.uncollected, reminder.stale)
	var lines []string
	for _, pending := range m.uncollected {
		lines = append(lines, pending.line)
	}
	return lines
}
