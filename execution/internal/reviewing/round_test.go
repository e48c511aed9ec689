package reviewing

import (
	"context"
	"strings"
	"testing"
	"time"

	"coagent8/execution/internal/call"
	"coagent8/execution/jobs"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

func TestAMembersRoundIsSavedAfterACancellationOrElseNamed(t *testing.T) {
	store := sessions.NewStore(sessions.Options{Folder: t.TempDir()})
	services := &call.Services{Sessions: store, Jobs: jobs.NewManager(store)}
	f := &flow{Step: &call.Step{Call: services.New(call.Caller{})}}
	f.Workspace.Root, f.Grace = t.TempDir(), contract.Grace(time.Hour)
	record := sessions.Record{Handle: sessions.NewHandle(), Workspace: f.Workspace.Root, Created: time.Now(), Used: time.Now()}
	member := &call.Step{Call: f.Call, Handle: record.Handle, Job: &jobs.Job{Record: &record}}
	known := &memory{Scope: "staged", Whole: new(wholeRound)}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()

	f.settle(cancelled, member, known)
	if got := f.Warnings(); len(got) != 1 || !strings.Contains(got[0], "could not be kept") {
		t.Errorf("with no session to save in, the warnings are %q", got)
	}

	// Another process edits the session for a moment, so that the save has to wait.
	lease, err := store.Create(record)
	if err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(100*time.Millisecond, func() { _ = lease.Release() })
	f.settle(cancelled, member, known)
	if got := memoryOf(services.Jobs.Peek(record.Workspace, record.Handle)); got.Scope != "staged" {
		t.Errorf("the session remembers %+v", got)
	}
}
