package jobs

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

const here = "/projects/here"

// rig is one session, and the managers of two processes.
type rig struct {
	t          *testing.T
	own, other *Manager
	handle     string
}

func newRig(t *testing.T, folder string) *rig {
	t.Parallel()
	manager := func() *Manager { return NewManager(sessions.NewStore(sessions.Options{Folder: folder})) }
	return &rig{t: t, own: manager(), other: manager(), handle: sessions.NewHandle()}
}

func (r *rig) begin(spec Spec) *Job {
	r.t.Helper()
	if spec.Workspace, spec.Handle, spec.Backend = here, r.handle, "codex"; spec.Cancel == nil {
		spec.Cancel = func() {}
	}
	job, err := r.own.Begin(r.t.Context(), spec)
	must(r.t, err)
	job.Record.Conversation = "c"
	return job
}

// answered ends a first run, and returns the lock that its processes held.
func (r *rig) answered() (hold string) {
	job := r.begin(Spec{Model: "first", Request: "Which bird?"})
	job.End(&result.Result{Answer: "A heron."})
	return job.Hold()
}

// crash leaves a run as a killed process does.
func (r *rig) crash(job *Job, said string) {
	job.Emit(contract.Event{Kind: contract.EventStarted, Text: "c"})
	job.Emit(contract.Event{Kind: contract.EventText, Text: said})
	must(r.t, job.log.Close())
	must(r.t, job.lease.Release())
}

// peek returns the latest result without waiting.
func (r *rig) peek(m *Manager, cursor string) *result.Result {
	r.t.Helper()
	outcome, err := m.Result(ended(), here, r.handle, cursor, func(string) {})
	must(r.t, err)
	return outcome
}

func ended() context.Context {
	ctx, stop := context.WithCancel(context.Background())
	stop()
	return ctx
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func codeOf(err error) contract.Code {
	if err == nil {
		return ""
	}
	return contract.AsError(err).Code
}

func TestWhatAnotherProcessSees(t *testing.T) {
	t.Parallel()
	failing := func(code contract.Code) func(*rig, *Job) {
		return func(_ *rig, job *Job) { job.End(result.Failure(contract.Errorf(code, "No."))) }
	}
	for name, c := range map[string]struct {
		// second plays a run on the model "second", after one that answered.
		second        func(*rig, *Job)
		state         result.State
		answer, model string
		failure, next contract.Code
	}{
		"an answer": {func(_ *rig, job *Job) { job.End(&result.Result{Answer: "Grey."}) }, result.Ready, "Grey.", "second", "", ""},
		"a run that goes on": {
			func(r *rig, job *Job) { r.t.Cleanup(func() { job.End(new(result.Result)) }) }, result.Running, "", "first", "", contract.SessionBusy,
		},
		"a refused model":     {failing(contract.ModelUnavailable), result.Ready, "", "first", contract.ModelUnavailable, ""},
		"a lost conversation": {failing(contract.SessionInvalid), result.Finished, "", "first", contract.SessionInvalid, contract.SessionInvalid},
		"a crash":             {func(r *rig, job *Job) { r.crash(job, "Gr") }, result.Ready, "Gr", "second", contract.Aborted, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, t.TempDir())
			r.answered()
			c.second(r, r.begin(Spec{Resumed: true, Model: "second"}))
			if got := r.peek(r.other, ""); got.State != c.state || got.Answer != c.answer || codeOf(got.Err()) != c.failure {
				t.Errorf("got %s, %q and %v", got.State, got.Answer, got.Err())
			}
			if model := r.other.Peek(here, r.handle).Model; model != c.model {
				t.Errorf("the session's model is %q", model)
			}
			if c.answer == "" && r.peek(r.other, result.Cursor(1, 0)).Answer != "A heron." {
				t.Error("the earlier answer is out of reach")
			}
			_, planned := r.other.Resumable(here, r.handle)
			job, err := r.other.Begin(t.Context(), Spec{Workspace: here, Handle: r.handle, Resumed: true, Cancel: func() {}})
			if codeOf(planned) != c.next || codeOf(err) != c.next {
				t.Errorf("the next run got %v, and then %v", planned, err)
			}
			if err == nil {
				if job.End(new(result.Result)); job.Outcome().Run != 3 {
					t.Errorf("the next run has the number %d", job.Outcome().Run)
				}
			}
		})
	}
}

func TestNoRunBeginsWhileADeadOwnersProcessesLive(t *testing.T) {
	r := newRig(t, t.TempDir())
	leftover := flock.New(r.answered())
	must(t, leftover.RLock())
	defer leftover.Close()
	spec := Spec{Workspace: here, Handle: r.handle, Resumed: true, Cancel: func() {}}
	// An ended context matters to Begin only if it has to wait.
	if job, err := r.other.Begin(ended(), spec); codeOf(err) != contract.Aborted {
		if err == nil {
			job.End(new(result.Result))
		}
		t.Fatalf("Begin did not wait: %v", err)
	}
	must(t, leftover.Unlock())
	job, err := r.other.Begin(ended(), spec)
	must(t, err)
	job.End(new(result.Result))
}

func TestCancelReachesTheWork(t *testing.T) {
	t.Parallel()
	for name, elsewhere := range map[string]bool{"from its own process": false, "from another": true} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, t.TempDir())
			work, cancel := context.WithCancel(t.Context())
			job, manager := r.begin(Spec{Cancel: cancel}), r.own
			context.AfterFunc(work, func() { job.End(result.Failure(work.Err())) })
			if elsewhere {
				manager = r.other
			}
			for _, want := range []string{"Cancelled.", "Nothing was running"} {
				got, err := manager.Cancel(t.Context(), here, r.handle)
				if must(t, err); !strings.HasPrefix(got.Answer, want) {
					t.Errorf("got %q, want %q", got.Answer, want)
				}
				<-job.Done()
			}
		})
	}
}

func TestPendingListsDetachedWorkUntilItIsDealtWith(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		then func(*rig)
		want int
	}{
		"left alone":          {func(*rig) {}, 1},
		"collected here":      {func(r *rig) { r.peek(r.own, "") }, 0},
		"collected elsewhere": {func(r *rig) { r.peek(r.other, "") }, 0},
		"continued":           {func(r *rig) { r.begin(Spec{Resumed: true}).End(new(result.Result)) }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, t.TempDir())
			job := r.begin(Spec{})
			if state := job.Detach().State; state != result.Running || len(r.own.Pending()) != 0 {
				t.Errorf("before its end the job is %s, and %q is pending", state, r.own.Pending())
			}
			job.End(&result.Result{Answer: "A heron."})
			if c.then(r); len(r.own.Pending()) != c.want {
				t.Errorf("got %q", r.own.Pending())
			}
		})
	}
}

func TestClosing(t *testing.T) {
	t.Parallel()
	for name, deleted := range map[string]bool{"keeps the text": false, "deletes it when asked": true} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, t.TempDir())
			r.answered()
			_, err := r.other.Close(t.Context(), here, r.handle, deleted)
			must(t, err)
			if _, err := r.own.Resumable(here, r.handle); codeOf(err) != contract.SessionInvalid {
				t.Errorf("a closed session gave %v", err)
			}
			history, err := r.own.History(here, r.handle, Paging{})
			must(t, err)
			record := r.own.Peek(here, r.handle)
			if (len(history.Events) == 0) != deleted || (record.Result == nil) != deleted || (record.Title != "Which bird?") != deleted {
				t.Errorf("got %+v and %+v", history.Events, record)
			}
		})
	}
}

func TestWorkThatCannotBeStoredKeepsItsAnswerInItsProcess(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	r := newRig(t, file)
	job := r.begin(Spec{})
	if err := job.Save(); codeOf(err) != contract.HistoryError || job.End(&result.Result{Answer: "A heron."}) {
		t.Errorf("the session passed for saved (%v)", err)
	}
	if got := r.peek(r.own, ""); got.Answer != "A heron." || got.State != result.Finished || len(got.Warnings) != 1 {
		t.Errorf("got %+v", got)
	}
	if _, err := r.own.Resumable(here, r.handle); codeOf(err) != contract.SessionInvalid {
		t.Errorf("got %v", err)
	}
}

func TestBadPagingIsRefused(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.answered()
	for _, paging := range []Paging{{Cursor: "x"}, {Cursor: "-1"}, {Cursor: "3"}, {Limit: -1}, {Limit: sessions.MaxPageEvents + 1}} {
		_, listed := r.own.List(here, paging)
		_, read := r.own.History(here, r.handle, paging)
		if codeOf(listed) != contract.InputLimit || codeOf(read) != contract.InputLimit {
			t.Errorf("%+v gave %v and %v", paging, listed, read)
		}
	}
}
