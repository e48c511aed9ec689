package sessions

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"
	"time"

	"coagent8/internal/contract"
)

// Happening is an activity or a piece of text in a run's live log.
type Happening struct {
	contract.Event
	At time.Time
}

// Tail follows one run of a session from its start, and changes nothing. It keeps the live
// log open, since a run removes that just after it has written its last lines.
type Tail struct {
	// Run is the number of the run that is followed.
	Run int
	// Record is the session's, as of the last call of Next.
	Record Record
	// Began is zero until the run's log has been found.
	Began time.Time

	session Session
	stored  os.FileInfo
	log     *os.File
	torn    []byte
	// over says that a later run writes to the same file, as where an open file cannot be removed at once.
	over bool
}

// Tail does no I/O. The run need not have begun. The caller must Close the tail.
func (s Session) Tail(run int) *Tail { return &Tail{Run: run, session: s} }

// Next returns what has happened since the last call. Once the run has Ended, that was all.
func (t *Tail) Next() (news []Happening) {
	// The record comes first: the log is whole before the record counts the run.
	if info, err := os.Stat(t.session.file(recordFile)); err == nil && !unchanged(t.stored, info) {
		if record, err := t.session.record(); err == nil {
			t.Record, t.stored = record, info
		}
	}
	if t.log == nil {
		// Unlike os.Open, this lets the run remove its log on Windows.
		log, err := os.OpenInRoot(t.session.folder, liveFile)
		if err != nil {
			return nil
		}
		t.log = log
	}
	more, _ := io.ReadAll(t.log) // What is not read now is read next time.
	unread := slices.Concat(t.torn, more)
	whole := bytes.LastIndexByte(unread, '\n') + 1
	t.torn = bytes.Clone(unread[whole:])
	for line := range bytes.Lines(unread[:whole]) {
		var event liveEvent
		switch err := json.Unmarshal(line, &event); {
		case err != nil, t.over:
		case t.Began.IsZero():
			if event.Kind == eventBegin && event.Run == t.Run {
				t.Began = event.At
			}
		case event.Kind == eventBegin:
			t.over = event.Run != t.Run
		case event.Kind == contract.EventText || event.Kind == contract.EventActivity:
			news = append(news, Happening{contract.Event{Kind: event.Kind, Text: event.Text}, event.At})
		}
	}
	if t.Began.IsZero() {
		t.Close() // It is another run's log, or still empty.
	}
	return news
}

func unchanged(before, now os.FileInfo) bool {
	return before != nil && os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}

// Ended reports whether the run had stored its result when Next was last called.
func (t *Tail) Ended() bool { return t.Record.Runs >= t.Run }

// Close lets go of the log.
func (t *Tail) Close() {
	if t.log != nil {
		_ = t.log.Close() // It was only read.
		t.log, t.torn = nil, nil
	}
}
