package screen

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"coagent8/execution/jobs"
	"coagent8/security"
)

const (
	// gutter marks each line of a model's text, so that none can pass for ours.
	gutter = "│ "
	// patience is how long the start of a line waits for its end.
	patience = 500 * time.Millisecond
	// leastColumns is the room that text gets, however long the name before it.
	leastColumns = 20
)

// Transcript turns the events of watched work into whole lines, so that members who speak at
// once stay apart.
type Transcript struct {
	Colour bool

	began    time.Time
	speakers []*speaker
	out      strings.Builder
}

type speaker struct {
	handle, name, backend string
	// A reviewer answers in JSON, which the result shows better. muted says that it has begun to.
	reviews, muted bool
	unended        string
	heard          time.Time
	// gap says that a blank line is due if more text follows.
	spoke, gap bool
}

// Add returns the lines that are ready, for a screen of so many columns.
func (t *Transcript) Add(events []jobs.Event, now time.Time, columns int) string {
	t.out.Reset()
	for _, event := range events {
		who := t.speaker(event)
		if event.Type == jobs.EventText {
			who.unended, who.heard = who.unended+strings.ReplaceAll(security.Clean(event.Text), "\t", "    "), now
			t.say(who, columns, false)
			continue
		}
		// This comes just after a message's first words, and would part them from the rest.
		if strings.HasSuffix(event.Text, ": writing") && (who.spoke || who.unended != "" || who.muted) {
			continue
		}
		t.say(who, columns, true)
		who.spoke, who.gap = false, false
		t.note(who, event, columns)
	}
	for _, who := range t.speakers {
		t.say(who, columns, now.Sub(who.heard) >= patience)
	}
	return t.out.String()
}

// End returns the lines that were held back, and a blank one if any were ever shown.
func (t *Transcript) End(columns int) string {
	if len(t.speakers) == 0 {
		return ""
	}
	return t.Add(nil, time.Now().Add(patience), columns) + "\n"
}

func (t *Transcript) speaker(event jobs.Event) *speaker {
	if at := slices.IndexFunc(t.speakers, func(who *speaker) bool { return who.handle == event.Handle }); at >= 0 {
		return t.speakers[at]
	}
	if t.began.IsZero() {
		t.began = event.At
	}
	who := &speaker{handle: event.Handle, name: Fit(event.Member, 24), backend: event.Backend, reviews: event.Kind == "review"}
	t.speakers = append(t.speakers, who)
	return who
}

// lead starts a line, and returns the columns that are left.
func (t *Transcript) lead(who *speaker, clock string, columns int) (string, int) {
	clock, name := fmt.Sprintf("%5s ", clock), ""
	if who.name != "" {
		name = who.name + " "
	}
	return dim.when(t.Colour).on(clock) + cyan.when(t.Colour).on(name), max(leastColumns, columns-1-Width(clock+name))
}

func (t *Transcript) note(who *speaker, event jobs.Event, columns int) {
	seconds := max(0, int(event.At.Sub(t.began).Seconds()))
	lead, room := t.lead(who, fmt.Sprintf("%d:%02d", seconds/60, seconds%60), columns)
	line, shade := event.Text, dim
	switch {
	case event.Type == jobs.EventBegin && who.name != "":
		return // Its first activity follows at once.
	case event.Type == jobs.EventBegin:
		line, shade = event.Kind+": "+line, bold
	case event.Type == jobs.EventEnd:
		line, shade = "ended: "+line, colourOf(line)
	case strings.HasPrefix(who.name, who.backend):
		line = strings.Replace(strings.TrimPrefix(line, who.name+", "), who.backend+": ", "", 1)
	}
	who.muted = false
	t.out.WriteString(lead + shade.when(t.Colour).on(Fit(line, room)) + "\n")
}

// say writes the lines that have ended or are full, and with all the rest too.
func (t *Transcript) say(who *speaker, columns int, all bool) {
	lead, room := t.lead(who, "", columns)
	lead, room = lead+dim.when(t.Colour).on(gutter), room-Width(gutter)
	for who.unended != "" {
		line, rest, ended := nextLine(who.unended, room)
		if !ended && !all {
			return
		}
		who.unended = rest
		switch who.muted = who.muted || who.reviews && (strings.HasPrefix(line, "{") || strings.HasPrefix(line, "```json")); {
		case who.muted:
		case strings.TrimSpace(line) == "":
			who.gap = who.spoke
		default:
			if who.gap {
				t.out.WriteString(lead + "\n")
			}
			who.spoke, who.gap = true, false
			t.out.WriteString(lead + line + "\n")
		}
	}
}

// nextLine cuts text at a line's end, or else at the last space that fits.
func nextLine(text string, columns int) (line, rest string, ended bool) {
	fits := head(text, columns)
	if at := strings.IndexByte(text[:min(len(text), len(fits)+1)], '\n'); at >= 0 {
		return text[:at], text[at+1:], true
	}
	if len(fits) == len(text) {
		return text, "", false
	}
	if at := strings.LastIndexByte(text[:len(fits)+1], ' '); at > 0 {
		return text[:at], text[at+1:], true
	}
	return fits, text[len(fits):], true
}
