package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"coagent8/execution/result"
	"coagent8/sessions"
)

// watchInterval and the live log's 100 ms are together how late an event can be.
const watchInterval = 40 * time.Millisecond

// The types of Event.
const (
	EventBegin    = "begin"
	EventActivity = "activity"
	EventText     = "text"
	EventEnd      = "end"
	EventResult   = "result"
)

// Event is something that watched work did. docs/events.schema.json describes it.
type Event struct {
	Type string    `json:"type"`
	At   time.Time `json:"at"`
	// Handle is the session that did it. Member names that, unless it is the one watched.
	Handle string `json:"session_handle,omitempty"`
	Member string `json:"member,omitempty"`
	// Kind and Backend are in a begin, whose Text is the session's title.
	Kind    string `json:"kind,omitempty"`
	Backend string `json:"backend,omitempty"`
	// Text, in an end, is the error's code, the verdict or the outcome, or else "done".
	Text string `json:"text,omitempty"`
}

// Watch passes on what a session's work has done and goes on to do, until that work or
// ctx ends. show is called after each look, even if there is nothing new.
func (m *Manager) Watch(ctx context.Context, workspace, handle string, show func([]Event)) error {
	session, err := m.store.Open(workspace, handle)
	if err != nil {
		return err
	}
	view, err := session.View()
	if err != nil || !view.Running {
		return err
	}
	w := &watch{store: m.store, workspace: workspace, lead: &followed{tail: session.Tail(view.Runs + 1)}}
	defer w.close()
	for {
		// Asked before the look, so that the last look misses nothing.
		running := session.Running()
		if show(w.look()); !running {
			return nil
		}
		if w.lead.tail.Ended() {
			// Another run may follow before the lease is seen free.
			w.close()
			w.lead, w.members = &followed{tail: session.Tail(w.lead.tail.Record.Runs + 1)}, nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchInterval):
		}
	}
}

// watch is one run, and the runs of other sessions that are part of it.
type watch struct {
	store     *sessions.Store
	workspace string
	lead      *followed
	members   []*followed
}

type followed struct {
	name, handle string
	tail         *sessions.Tail
	begun, over  bool
}

func (w *watch) close() {
	w.lead.tail.Close()
	for _, member := range w.members {
		member.tail.Close()
	}
}

func (w *watch) look() []Event {
	events, run := w.lead.next(), w.lead.tail
	if run.Began.IsZero() {
		return events
	}
	if run.Record.MembersRun == run.Run {
		w.enrol("", run.Record.Members)
	}
	w.enrol("", run.Record.Calls)
	w.enrol("prover ", run.Record.Provers)
	for _, member := range w.members {
		if member.over {
			continue
		}
		news := member.next()
		// A review also names the provers of its earlier rounds.
		earlier := member.tail.Run == 1 && !member.tail.Record.Created.IsZero() && member.tail.Record.Created.Before(run.Began)
		if member.over = earlier || member.tail.Ended(); member.over {
			if member.tail.Close(); earlier {
				continue
			}
			news = append(news, member.end()...)
		}
		events = append(events, news...)
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.At.Compare(b.At) })
	return events
}

// enrol passes over those that have no session yet.
func (w *watch) enrol(role string, members []sessions.Member) {
	for _, member := range members {
		if member.Run == 0 || slices.ContainsFunc(w.members, func(known *followed) bool { return known.handle == member.Handle }) {
			continue
		}
		if session, err := w.store.Open(w.workspace, member.Handle); err == nil {
			w.members = append(w.members, &followed{name: role + member.Name, handle: member.Handle, tail: session.Tail(member.Run)})
		}
	}
}

func (f *followed) event(kind string, at time.Time, text string) Event {
	return Event{Type: kind, At: at.UTC(), Handle: f.tail.Record.Handle, Member: f.name, Text: text}
}

func (f *followed) begin(at time.Time) Event {
	f.begun = true
	event := f.event(EventBegin, at, f.tail.Record.Title)
	event.Kind, event.Backend = f.tail.Record.Kind, f.tail.Record.Backend
	return event
}

func (f *followed) next() (events []Event) {
	news := f.tail.Next()
	if !f.begun && !f.tail.Began.IsZero() {
		events = append(events, f.begin(f.tail.Began))
	}
	for _, one := range news {
		events = append(events, f.event(string(one.Kind), one.At, one.Text))
	}
	return events
}

// end gives a member's answer too, if its log was gone before it could be read.
func (f *followed) end() (events []Event) {
	record, at := f.tail.Record, time.Now()
	outcome, err := outcomeOf(sessions.View{Record: record})
	if err != nil || record.Runs != f.tail.Run {
		outcome = new(result.Result)
	}
	if !f.begun {
		at = record.Used
		if events = append(events, f.begin(at)); outcome.Answer != "" {
			events = append(events, f.event(EventText, at, outcome.Answer))
		}
	}
	word := cmp.Or(outcome.Verdict, string(outcome.Outcome), "done")
	if outcome.Error != nil {
		word = string(outcome.Error.Code)
	}
	return append(events, f.event(EventEnd, at, word))
}
