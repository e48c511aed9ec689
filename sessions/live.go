package sessions

import (
	"cmp"
	"errors"
	"io/fs"
	"sync"
	"time"

	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/storage"
)

const (
	// flushInterval keeps what a crash can lose well under 250 ms.
	flushInterval = 100 * time.Millisecond
	// maxLiveBytes bounds the text that one run saves as it arrives.
	maxLiveBytes = 4 * contract.MaxAnswer

	eventBegin contract.EventKind = "begin"
)

type liveEvent struct {
	Kind contract.EventKind `json:"kind"`
	At   time.Time          `json:"at"`
	Text string             `json:"text,omitempty"`
	// These are in a run's first event only.
	Run    int    `json:"run,omitempty"`
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
}

// Log saves a run as it happens, and listens for a request to cancel it. Its
// methods may be called concurrently, and only Close waits for the disk.
type Log struct {
	session Session
	begin   liveEvent
	stop    chan struct{}
	done    chan struct{}
	// urgent asks for a flush now.
	urgent chan struct{}
	// Only the flushing goroutine touches these until done.
	liveErr, historyErr error

	mu      sync.Mutex
	cleaner security.Cleaner
	said    []byte
	saved   int
	live    []liveEvent
	history []Event
}

// Restart says that the run drops its conversation, and goes on with another model.
func (l *Log) Restart(model, effort string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.begin.Model, l.begin.Effort = model, effort
	l.live = append(l.live, l.begin)
}

// BeginRun opens a run. cancel is called if another process asks for that.
// Failures to save come from Close, since they must not stop the run.
func (l *Lease) BeginRun(model, effort string, cancel func()) *Log {
	log := &Log{session: l.Session, stop: make(chan struct{}), done: make(chan struct{}), urgent: make(chan struct{}, 1)}
	for _, name := range []string{liveFile, cancelFile, collectedFile} {
		if err := storage.Remove(l.file(name)); !errors.Is(err, fs.ErrNotExist) {
			log.liveErr = cmp.Or(log.liveErr, err)
		}
	}
	_ = storage.Remove(l.pendingMark()) // Usually there is none.
	log.begin = liveEvent{Kind: eventBegin, At: time.Now(), Run: l.Record.Runs + 1, Model: model, Effort: effort}
	log.live = []liveEvent{log.begin}
	log.flush()
	go func() {
		defer close(log.done)
		defer contract.Recover(&log.liveErr)
		ticker := time.NewTicker(flushInterval)
		defer ticker.Stop()
		for {
			select {
			case <-log.stop:
				log.flush()
				return
			case <-ticker.C:
			case <-log.urgent:
			}
			log.flush()
			if exists(l.file(cancelFile)) {
				cancel()
			}
		}
	}()
	return log
}

// Emit saves an event of the session's own conversation for whoever awaits the
// run, or finds it interrupted. Text is redacted across fragments.
func (l *Log) Emit(event contract.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch event.Kind {
	case contract.EventText:
		if l.saved += len(event.Text); l.saved <= maxLiveBytes {
			l.said = append(l.said, l.cleaner.Write(event.Text)...)
		}
		return
	case contract.EventActivity:
		event.Text = security.Clean(event.Text)
	case contract.EventStarted:
		// Without this id, a session that crashes now could not be continued.
		select {
		case l.urgent <- struct{}{}:
		default:
		}
	}
	l.queueText()
	l.live = append(l.live, liveEvent{Kind: event.Kind, At: time.Now(), Text: event.Text})
}

// queueText puts what was said in its place among the events. It needs l.mu.
func (l *Log) queueText() {
	for _, piece := range pieces(string(l.said)) {
		l.live = append(l.live, liveEvent{Kind: contract.EventText, At: time.Now(), Text: piece})
	}
	l.said = nil
}

// Note adds to the history.
func (l *Log) Note(kind EventKind, content string) {
	events := newEvents(kind, content)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.history = append(l.history, events...)
}

func (l *Log) flush() {
	l.mu.Lock()
	l.queueText()
	live, history := l.live, l.history
	l.live, l.history = nil, nil
	l.mu.Unlock()
	// After one failure the log stops, since a gap would falsify the answer.
	if len(live) > 0 && l.liveErr == nil {
		_, l.liveErr = storage.AppendRecords(l.session.file(liveFile), live...)
	}
	l.historyErr = cmp.Or(l.historyErr, l.session.appendHistory(history))
}

// Close writes what is left, and returns the first failure to save history.
func (l *Log) Close() error {
	l.mu.Lock()
	l.said = append(l.said, l.cleaner.Flush()...)
	l.mu.Unlock()
	close(l.stop)
	<-l.done
	return cmp.Or(l.historyErr, l.liveErr)
}
