package wire

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"coagent8/internal/contract"
)

// Answer collects what a model says during a turn, message by message, and
// holds it to contract.MaxAnswer. The zero value is ready, and emits nothing.
type Answer struct {
	// Emit receives each new fragment as an EventText.
	Emit func(contract.Event)

	text strings.Builder
	// start is where the latest message begins in text.
	start int
	// open says that the next fragment continues that message.
	open bool
}

// Add appends a fragment to the current message. Past the bound it keeps what
// fits and returns BUFFER_LIMIT.
func (a *Answer) Add(fragment string) error {
	if fragment == "" {
		return nil
	}
	separator := ""
	if !a.open && a.text.Len() > 0 {
		separator = "\n\n"
	}
	kept := prefix(fragment, contract.MaxAnswer-a.text.Len()-len(separator))
	if kept != "" {
		if !a.open {
			a.open, a.start = true, a.text.Len()+len(separator)
		}
		a.text.WriteString(separator + kept)
		if a.Emit != nil {
			a.Emit(contract.Event{Kind: contract.EventText, Text: separator + kept})
		}
	}
	if len(kept) < len(fragment) {
		return TooLong()
	}
	return nil
}

// Break ends the current message, if there is one.
func (a *Answer) Break() { a.open = false }

// Complete ends the current message, given its whole text, and adds whatever
// part of that was not streamed. Text that does not continue the streamed
// fragments, as after a retried request, becomes a message of its own.
func (a *Answer) Complete(whole string) error {
	defer a.Break()
	if a.open {
		if rest, ok := strings.CutPrefix(whole, a.Last()); ok {
			return a.Add(rest)
		}
		a.Break()
	}
	return a.Add(whole)
}

// Text returns everything so far, with a blank line between messages.
func (a *Answer) Text() string { return a.text.String() }

// Last returns the latest message that has any text.
func (a *Answer) Last() string { return a.text.String()[a.start:] }

// Structured returns the text of a CLI's structured output, or "" if it is
// absent or null.
func Structured(value json.RawMessage) string {
	if string(value) == "null" {
		return ""
	}
	return string(value)
}

// TooLong is the error for an answer past contract.MaxAnswer.
func TooLong() *contract.Error {
	return contract.Errorf(contract.BufferLimit,
		"The answer grew past %d MiB, so the turn was stopped. Ask for a shorter answer.", contract.MaxAnswer>>20)
}

// prefix returns the whole characters among the first limit bytes of text.
func prefix(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:max(limit, 0)]
}
