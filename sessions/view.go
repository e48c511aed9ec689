package sessions

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"coagent8/internal/contract"
	"coagent8/storage"
)

// A wait looks less often the longer it has lasted.
const (
	pollInterval     = 25 * time.Millisecond
	slowPollInterval = 250 * time.Millisecond
)

// View is a session as anyone may see it, without the lease.
type View struct {
	Record
	// Running says that some process holds the lease.
	Running bool
	// Open is the run that has begun and not ended, if there is one. Unless the
	// session is Running, that run was interrupted.
	Open *OpenRun
}

// OpenRun is what the live log holds of a run.
type OpenRun struct {
	Began time.Time
	// Model is the one that the run was started with, if that is known.
	Model string
	// Text is what the model has said so far, and Activity what it did last.
	Text, Activity string
}

// View reads the session. Its Record includes what an open run has learnt.
func (s Session) View() (View, error) {
	// A run may begin or end at any moment. It is only taken for interrupted if
	// the lease was free before and after, and the run had not ended meanwhile.
	running := s.Running()
	view, err := s.read()
	if err != nil || running || view.Open == nil {
		view.Running = running
		return view, err
	}
	running = s.Running()
	again, err := s.read()
	again.Running = running || again.Open != nil && !again.Open.Began.Equal(view.Open.Began)
	return again, err
}

// read takes the live log first: a run that ends writes its record before it
// removes that log.
func (s Session) read() (View, error) {
	var open OpenRun
	var said strings.Builder
	var begin, last liveEvent
	var conversation string
	// Without its live log, a session is still what its record says.
	_, _ = storage.ScanRecords(s.file(liveFile), 0, func(event liveEvent) bool {
		switch last = event; event.Kind {
		case eventBegin:
			begin, conversation = event, ""
		case contract.EventStarted:
			conversation = event.Text
		case contract.EventText:
			said.WriteString(event.Text)
		case contract.EventActivity:
			open.Activity = event.Text
		}
		return true
	})
	record, err := s.record()
	if info, err := os.Stat(s.file(liveFile)); err == nil && begin.Run == 0 {
		// A full disk left no room for the run's first line. The record's result
		// must still not pass for the latest.
		begin = liveEvent{Run: record.Runs + 1, At: info.ModTime()}
		last = begin
	}
	view := View{Record: record}
	if err == nil && begin.Run > record.Runs {
		open.Began, open.Model, open.Text = begin.At, begin.Model, said.String()
		view.Open, view.Used = &open, last.At
		if conversation != "" {
			view.Conversation = conversation
		}
		// As at a run's end, the session takes only a choice that has worked.
		if open.Text != "" && begin.Model+begin.Effort != "" {
			view.Model, view.Effort = begin.Model, begin.Effort
		}
	}
	return view, err
}

// Running reports whether some process holds the lease.
func (s Session) Running() bool { return storage.IsLocked(s.file(leaseFile)) }

// Await returns once no run goes on and the last one's processes are gone, or
// ctx has ended. It passes on what the run is doing.
func (s Session) Await(ctx context.Context, progress func(string)) {
	var seen int64
	s.poll(ctx, func() {
		// Passed on only after the scan: on Windows, an open log cannot be removed.
		var lines []string
		scanned, err := storage.ScanRecords(s.file(liveFile), seen, func(event liveEvent) bool {
			if event.Kind == contract.EventActivity {
				lines = append(lines, event.Text)
			}
			return true
		})
		if seen = scanned.End; errors.Is(err, storage.ErrBadOffset) {
			seen = 0 // The next run has begun a log of its own.
		}
		for _, line := range lines {
			progress(line)
		}
	})
}

// Cancel asks the running work to stop, whichever process has it, and awaits it.
func (s Session) Cancel(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// The request is repeated, since a run clears old ones as it begins.
	s.poll(ctx, func() {
		if err := touch(s.file(cancelFile)); err != nil && s.Running() {
			stop(contract.Errorf(contract.HistoryError,
				"The request to cancel could not be written (%v). Stop the coagent8 process that runs the work instead.", err))
		}
	})
	return context.Cause(ctx)
}

func (s Session) poll(ctx context.Context, step func()) {
	for began := time.Now(); s.Running() || storage.IsHeld(s.file(holdFile)); {
		step()
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(pollInterval+time.Since(began)/50, slowPollInterval)):
		}
	}
}

// Collect notes that somebody has fetched the latest result.
func (s Session) Collect() {
	_ = touch(s.file(collectedFile)) // At worst a host is reminded once more.
	_ = os.Remove(s.pendingMark())
}

// Collected reports whether the latest result has been fetched.
func (s Session) Collected() bool { return exists(s.file(collectedFile)) }

// touch makes an empty file, which a full disk usually still allows.
func touch(path string) error { return os.WriteFile(path, nil, 0o600) }
