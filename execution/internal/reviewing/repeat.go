package reviewing

import (
	"encoding/json"
	"slices"

	"coagent8/internal/text"
)

// Repeatable is a review that a script can have go by its reviewers' earlier words. The checks run again.
type Repeatable interface {
	// Memo, after Run, is nil unless every reviewer has read the whole change.
	Memo() json.RawMessage
	// Fits says whether a Memo is about this very change. Repeat, before Plan, takes one that is.
	Fits(memo json.RawMessage) bool
	Repeat(memo json.RawMessage)
}

type memo struct {
	Change string       `json:"change"`
	Rounds []wholeRound `json:"rounds"`
}

func (f *flow) changeFacts() string {
	facts := append([]string{f.snapshot.Base, f.snapshot.Narrowed}, f.background.Unpinned()...)
	for _, role := range f.roles() {
		facts = append(facts, role.Key())
	}
	if f.proves() {
		facts = append(facts, f.snapshot.Tree)
	}
	return text.Digest(facts...)
}

func (f *flow) Memo() json.RawMessage {
	if len(f.settled) == 0 || len(f.settled) != len(f.panel.Members) {
		return nil
	}
	encoded, _ := json.Marshal(memo{f.changeFacts(), f.settled}) // Our own types always encode.
	return encoded
}

func (f *flow) Fits(encoded json.RawMessage) bool {
	var earlier memo
	return json.Unmarshal(encoded, &earlier) == nil && earlier.Change == f.changeFacts() && len(earlier.Rounds) == len(f.panel.Members) &&
		!slices.ContainsFunc(earlier.Rounds, func(round wholeRound) bool { return round.undone(f.Dismissed()) })
}

func (f *flow) Repeat(encoded json.RawMessage) {
	var earlier memo
	_ = json.Unmarshal(encoded, &earlier) // Fits has read it.
	f.repeated = earlier.Rounds
}
