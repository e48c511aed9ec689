// Package patch is what a delegation's session remembers. It changes only through
// the transitions of State, each named for the event that causes it:
//
//	Start → BeginTurn → Answered → Recorded → Judged → Applied → Start ...
//
// Lost follows a turn whose checkout cannot be read, Rebased brings a patch up to the
// user's files, Doubted takes back its pass, and Undone makes an applied patch wait again.
package patch

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"coagent8/execution/delegate"
	"coagent8/execution/internal/checking"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/project"
	"coagent8/security"
	"coagent8/sessions"
)

// MaxTasks bounds the bytes of all tasks, which leaves the reviewer's prompt room for the diff.
const MaxTasks = 512 << 10

// State is a value: a copy can be changed and then dropped.
type State struct{ stored stored }

// stored is the format. Trees are Git ids in the session's own object store.
type stored struct {
	// The patch runs from Base to Tree. An apply moves Base up to Tree, so that a
	// further round merges cleanly, and leaves the old one in Former.
	Base   string `json:"base"`
	Tree   string `json:"tree"`
	Former string `json:"former,omitempty"`
	// Before is how the files were that the last apply touched.
	Before string `json:"before,omitempty"`
	// Applies counts those that were not undone. Unlike Former, it outlasts a new start.
	Applies int `json:"applies,omitempty"`
	// Passed is the tree whose outcome was passed, if any.
	Passed string `json:"passed,omitempty"`
	// Caveat is the warning that came with that pass, ready to show.
	Caveat string `json:"caveat,omitempty"`
	// Unread says that the worker may have edited its checkout since Tree was read.
	Unread bool `json:"unread,omitempty"`
	// Gaps names what the worker made and Tree lacks, ready to show.
	Gaps string `json:"gaps,omitempty"`
	// Conflicts are the files in which a rebase may have left markers.
	Conflicts []string `json:"conflicts,omitempty"`
	// Renewed says that Base has moved since the worker last answered, and Pending
	// lists the conflicts that arose since. Not every conflict has markers.
	Renewed bool     `json:"renewed,omitempty"`
	Pending []string `json:"pending,omitempty"`

	Label  string `json:"label"`
	Branch string `json:"branch,omitempty"`
	// Tasks are redacted.
	Tasks []string `json:"tasks"`
	Terms
	// Checkout is the worker's place in its home. Without one, that is "work".
	Checkout string `json:"checkout,omitempty"`
}

// Terms are what a patch is judged by.
type Terms struct {
	Scope    delegate.Scope    `json:"scope,omitempty"`
	Protect  project.Patterns  `json:"protect,omitempty"`
	Commands checking.Commands `json:"commands"`
	Reviewer string            `json:"reviewer"`
}

// Protected joins what the call protects and what the project does.
func (t Terms) Protected() project.Patterns { return slices.Concat(t.Protect, t.Commands.Protect) }

// Origin is the state of the user's files that a patch starts from.
type Origin struct{ Tree, Label, Branch string }

// New has no patch yet. checkout is the worker's place in its home.
func New(checkout string) State { return State{stored{Checkout: checkout}} }

// Of reads a session's patch.
func Of(record sessions.Record) (State, error) {
	var s State
	if json.Unmarshal(record.Patch, &s.stored) != nil || s.stored.Base == "" {
		return State{}, contract.Errorf(contract.SessionInvalid,
			"The session %s has no patch: it is not a delegation, never reached its first turn, or was closed. Delegate without a handle to start one.", record.Handle)
	}
	return s, nil
}

// StoreIn leaves it to the caller to save the record.
func (s State) StoreIn(record *sessions.Record) {
	record.Patch, _ = json.Marshal(s.stored) // Our own types always encode.
	record.Unapplied = s.Unapplied()
}

// Origin is where the patch starts.
func (s State) Origin() Origin { return Origin{s.stored.Base, s.stored.Label, s.stored.Branch} }

// Base is the tree before the patch.
func (s State) Base() string { return s.stored.Base }

// Tree is the tree after it.
func (s State) Tree() string { return s.stored.Tree }

// PassedTree is the tree that needs no judging again, if any.
func (s State) PassedTree() string { return s.stored.Passed }

// Caveats are the warnings that go with the patch for as long as its pass stands.
func (s State) Caveats() []string {
	if s.stored.Caveat == "" || s.stored.Passed != s.stored.Tree {
		return nil
	}
	return []string{s.stored.Caveat}
}

// Terms are those of the last call.
func (s State) Terms() Terms { return s.stored.Terms }

// Tasks are those so far, the first ones dropped if they do not fit.
func (s State) Tasks() []string { return s.stored.Tasks }

// Gaps names what the worker made and the patch lacks, ready to show.
func (s State) Gaps() string { return s.stored.Gaps }

// Conflicts are the files that may hold a rebase's markers.
func (s State) Conflicts() []string { return s.stored.Conflicts }

// Pending are the conflicts that the worker has yet to deal with.
func (s State) Pending() []string { return s.stored.Pending }

// Renewed says that the worker does not know the files that the patch now starts from.
func (s State) Renewed() bool { return s.stored.Renewed }

// CheckoutPath is the worker's place in its home.
func (s State) CheckoutPath() string { return cmp.Or(s.stored.Checkout, "work") }

// Unread says that a turn has begun, and has not been recorded.
func (s State) Unread() bool { return s.stored.Unread }

// Unrecorded says that the worker's checkout may hold what no tree has, and so must stay as it is.
func (s State) Unrecorded() bool { return s.stored.Unread || s.stored.Gaps != "" }

// Unapplied says that there is, or may be, work that the user's files lack.
func (s State) Unapplied() bool { return s.stored.Unread || s.stored.Tree != s.stored.Base }

// IsApplied says that the patch was applied, and nothing has been added since.
func (s State) IsApplied() bool { return !s.Unapplied() && s.stored.Former != "" }

// EverApplied says that the patch, or an earlier round of it, was applied.
func (s State) EverApplied() bool { return s.stored.Former != "" }

// Applies grows with each apply, so it tells whether work from an earlier time has gone into the user's files.
func (s State) Applies() int { return s.stored.Applies }

// Passed says that the patch waits, and may be applied by anyone.
func (s State) Passed() bool {
	return !s.Unrecorded() && s.stored.Tree == s.stored.Passed && s.Unapplied()
}

// Before is for Repository.IsUndone.
func (s State) Before() string { return s.stored.Before }

// Start begins a new patch. Nothing may be Unapplied or Unrecorded.
func (s *State) Start(from Origin) { s.Rebased(from, from.Tree, nil) }

// Rebased has the patch run from the user's present files to their merge with it.
func (s *State) Rebased(onto Origin, merged string, conflicts []string) {
	p := &s.stored
	p.Base, p.Label, p.Branch, p.Tree = onto.Tree, onto.Label, onto.Branch, merged
	p.Former, p.Before, p.Passed, p.Renewed = "", "", "", true
	// Markers of an earlier rebase may still be there.
	p.Conflicts, p.Pending = union(p.Conflicts, conflicts), union(p.Pending, conflicts)
	if merged == onto.Tree {
		p.Conflicts, p.Pending = nil, nil
	}
}

func union(first, second []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(first, second))))
}

// SeenOn notes the branch on which the user's files are the base.
func (s *State) SeenOn(branch string) { s.stored.Branch = branch }

// Agree sets the terms. What passed under others must be judged again.
func (s *State) Agree(terms Terms) {
	old, next := s.stored.Commands, terms.Commands
	if !slices.Equal(old.Checks, next.Checks) || old.Prepare != next.Prepare || old.Folder != next.Folder ||
		!slices.Equal(s.stored.Protected(), terms.Protected()) || !slices.Equal(old.Tests, next.Tests) ||
		!slices.Equal(s.stored.Scope, terms.Scope) || s.stored.Reviewer != terms.Reviewer {
		s.stored.Passed = ""
	}
	s.stored.Terms = terms
}

// AddTask keeps a task for the reviewer.
func (s *State) AddTask(task string) {
	tasks := append(slices.Clip(s.stored.Tasks), security.Clean(task))
	for len(tasks) > 1 && len(strings.Join(tasks, "")) > MaxTasks {
		tasks = tasks[1:]
	}
	s.stored.Tasks = tasks
}

// ForgetTasks is for a history that is deleted.
func (s *State) ForgetTasks() { s.stored.Tasks = nil }

// BeginTurn must be saved before the worker starts, so that a crash loses no edit.
func (s *State) BeginTurn() { s.stored.Unread = true }

// Answered follows a turn that the worker has finished.
func (s *State) Answered() { s.stored.Renewed, s.stored.Pending = false, nil }

// StillMarked takes the files in which the worker has left markers.
func (s *State) StillMarked(paths []string) { s.stored.Pending = union(s.stored.Pending, paths) }

// Doubted is for a patch that is judged again. If that is cut short, it has not passed.
func (s *State) Doubted() { s.stored.Passed = "" }

// Recorded takes what was read from the worker's checkout.
func (s *State) Recorded(tree, gaps string) {
	s.stored.Tree, s.stored.Unread, s.stored.Gaps = tree, false, gaps
}

// Lost gives up on the last turn. The tree that was read before must do, or the
// patch could never be seen, applied or closed.
func (s *State) Lost(cause string) {
	s.stored.Unread, s.stored.Passed, s.stored.Gaps = false, "", "any edit of the worker's last turn ["+cause+"]"
}

// Judged takes the outcome of a call. A worker that changed nothing leaves a pass standing.
func (s *State) Judged(outcome result.Outcome, caveat string) {
	switch p := &s.stored; {
	case outcome == delegate.Passed:
		p.Passed, p.Caveat, p.Conflicts = p.Tree, security.Clean(caveat), nil
	case outcome != delegate.NoChanges && outcome != delegate.GaveUp || p.Tree != p.Passed:
		p.Passed = ""
	}
}

// Applied follows a merge into the user's files.
func (s *State) Applied(before string) {
	p := &s.stored
	p.Former, p.Base, p.Before, p.Applies = p.Base, p.Tree, before, p.Applies+1
}

// Undone has a patch that IsApplied wait again. Any other stays as it is.
func (s *State) Undone() {
	if p := &s.stored; s.IsApplied() {
		p.Base, p.Former, p.Before, p.Applies = p.Former, "", "", max(0, p.Applies-1)
	}
}
