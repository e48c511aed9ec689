package sessions

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/security"
	"coagent8/storage"
)

const (
	// MaxPageEvents bounds a page of history.
	MaxPageEvents = 100
	// maxPageBytes leaves room for a footer in a tool result.
	maxPageBytes = 16_000
	// eventOverhead is about what showing an event adds to its text.
	eventOverhead   = 40
	maxEventBytes   = 4_000
	maxHistoryBytes = 10 << 20
)

// EventKind says what an Event of the history is.
type EventKind string

// The kinds of event. Reasoning and raw tool output are never among them.
const (
	Request  EventKind = "request"
	Activity EventKind = "activity"
	Answer   EventKind = "answer"
	Failure  EventKind = "error"
)

// Event is one line of a session's history. Its text is redacted.
type Event struct {
	At   time.Time `json:"at"`
	Kind EventKind `json:"kind"`
	Text string    `json:"text"`
	// Continued says that Text goes on from the event before.
	Continued bool `json:"continued,omitempty"`
}

// newEvents cleans content whole, so that no split can hide a secret.
func newEvents(kind EventKind, content string) []Event {
	var events []Event
	for i, piece := range pieces(security.Clean(content)) {
		events = append(events, Event{At: time.Now().UTC(), Kind: kind, Text: piece, Continued: i > 0})
	}
	return events
}

func pieces(content string) []string {
	var split []string
	for content != "" {
		piece := text.Head(content, maxEventBytes)
		split, content = append(split, piece), content[len(piece):]
	}
	return split
}

var errHistoryFull = errors.New("this session's history has reached its limit of 10 MiB")

func (s Session) appendHistory(events []Event) error {
	if len(events) == 0 || s.store.noHistory {
		return nil
	}
	room := int64(maxHistoryBytes) - 1 // Ending a torn line takes a byte.
	if info, err := os.Stat(s.file(historyFile)); err == nil {
		room -= info.Size()
	}
	var full error
	for i, event := range events {
		if room -= int64(storage.RecordSize(event)); room < 0 {
			events, full = events[:i], errHistoryFull
			break
		}
	}
	if len(events) == 0 {
		return full
	}
	written, err := storage.AppendRecords(s.file(historyFile), events...)
	s.store.tally(written)
	return errors.Join(err, full)
}

// Note adds to the history outside a run.
func (l *Lease) Note(kind EventKind, content string) error {
	return l.appendHistory(newEvents(kind, content))
}

// DeleteHistory removes the event log, and a live log that a crash left behind.
func (l *Lease) DeleteHistory() error {
	for _, name := range []string{historyFile, liveFile} {
		if err := storage.Remove(l.file(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Requests joins all that was asked in the session. It is empty if the history has none.
func (s Session) Requests() string {
	var asked strings.Builder
	_, _ = storage.ScanRecords(s.file(historyFile), 0, func(event Event) bool {
		if event.Kind == Request {
			if asked.Len() > 0 && !event.Continued {
				asked.WriteString("\n\nAnd then:\n")
			}
			asked.WriteString(event.Text)
		}
		return true
	})
	return asked.String()
}

// Page is a stretch of history.
type Page struct {
	Events []Event
	// Next is the offset of the following page, or 0 if this is the last.
	Next int64
	// Skipped counts the lines that are damaged or of a newer format.
	Skipped int
}

// History reads at most limit events from an offset: 0, or a Page's Next.
func (s Session) History(offset int64, limit int) (Page, error) {
	var page Page
	room := maxPageBytes
	scanned, err := storage.ScanRecords(s.file(historyFile), offset, func(event Event) bool {
		if room -= len(event.Text) + eventOverhead; len(page.Events) > 0 && (room < 0 || len(page.Events) >= min(limit, MaxPageEvents)) {
			return false
		}
		page.Events = append(page.Events, event)
		return true
	})
	if errors.Is(err, storage.ErrBadOffset) {
		return page, contract.BadArgument("%d is not a cursor of this history. Use the one from the page before, or none.", offset)
	} else if err != nil {
		return page, contract.Errorf(contract.HistoryError, "The history of %s cannot be read: %v. %s may still work.", s.Handle, err, ResultCall(s.Handle))
	}
	if page.Skipped = scanned.Damaged + scanned.Newer; scanned.More {
		page.Next = scanned.End
	}
	return page, nil
}
