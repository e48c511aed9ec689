package sessions

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"strings"
	"time"

	"coagent8/internal/contract"
	"coagent8/internal/text"
)

// How long a session lasts after its last use.
const (
	// retention is how long its result and history stay readable.
	retention = 7 * 24 * time.Hour
	// usualLife is how long it takes new turns.
	usualLife = 2 * time.Hour
)

const (
	handlePrefix = "syn_sess_"
	handleDigits = 24
)

// ScriptKind is the Kind of a script's session, which can be run again for all of retention.
const ScriptKind = "script"

// NewHandle returns a handle that no other session has.
func NewHandle() string {
	random := make([]byte, handleDigits/2)
	_, _ = rand.Read(random) // It never fails.
	return handlePrefix + hex.EncodeToString(random)
}

// checkHandle refuses what is not a handle, before it can become a path.
func checkHandle(handle string) error {
	digits, ok := strings.CutPrefix(handle, handlePrefix)
	if !ok || len(digits) != handleDigits || strings.Trim(digits, "0123456789abcdef") != "" {
		return contract.Errorf(contract.SessionInvalid,
			"%q is not a session handle, which is %s and %d hex digits, or 6 or more of the first of those. Copy it from a result's footer, or list the sessions.",
			text.Clip(handle, 80), handlePrefix, handleDigits)
	}
	return nil
}

// Record is a session as it was when its latest run ended. A run is the work of
// one call, which may be several turns.
type Record struct {
	Handle    string `json:"handle"`
	Workspace string `json:"workspace"`
	// Kind names the tool that made the session.
	Kind string `json:"kind"`
	// Title says in one clean line what the session is about.
	Title   string    `json:"title"`
	Created time.Time `json:"created"`
	Used    time.Time `json:"used"`

	// Name is the user's own word for it, if any.
	Name string `json:"name,omitempty"`
	// Parent is the session whose work started this one, if any.
	Parent string `json:"parent,omitempty"`
	// Cost is that of the runs that have ended.
	Cost *Cost `json:"cost,omitempty"`

	Backend string `json:"backend"`
	Model   string `json:"model,omitempty"`
	Effort  string `json:"effort,omitempty"`
	// Role holds for later runs, until one names another.
	Role Role `json:"role,omitzero"`
	// Conversation is the CLI's own id, for resuming.
	Conversation string `json:"conversation,omitempty"`

	// Members are a panel's, as of the run numbered MembersRun.
	Members    []Member `json:"members,omitempty"`
	MembersRun int      `json:"members_run,omitempty"`

	// Provers are the delegations that a review's runs have started, each named by its finding's id.
	Provers []Member `json:"provers,omitempty"`

	// Calls are the sessions that a script's calls have used. Those of its earlier runs have no Run.
	Calls []Member `json:"calls,omitempty"`

	// Review is the last whole review, in the flow's own form. A follow-up can
	// start from it even where there is no Conversation.
	Review json.RawMessage `json:"review,omitempty"`

	// Patch is a delegation's state, in the flow's own form. It makes the session
	// take new turns for all of retention.
	Patch json.RawMessage `json:"patch,omitempty"`
	// Unapplied keeps the session whole until retention ends.
	Unapplied bool `json:"unapplied,omitempty"`

	// Runs counts the runs that have ended. Result is the last one's.
	Runs   int             `json:"runs"`
	Result json.RawMessage `json:"result,omitempty"`
	// Earlier is the last result that had an answer, if Result has none.
	Earlier *Earlier `json:"earlier,omitempty"`
	// Ended says why the session takes no more turns, as in "it was closed".
	Ended string `json:"ended,omitempty"`
	// Closed says that it ended on request.
	Closed bool `json:"closed,omitempty"`
}

// Role is the instructions that a session's agent works under.
type Role struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Cost is a sum at list prices.
type Cost struct {
	USD float64 `json:"usd"`
	// Unknown says that some turn had no price.
	Unknown bool `json:"unknown,omitempty"`
}

// Member names the session of one member of a panel.
type Member struct {
	Name   string `json:"name"`
	Handle string `json:"handle"`
	// Run is the number of that session's run which belongs to the panel's, or
	// 0 if it took no part.
	Run int `json:"run"`
}

// Earlier is a result that a failed run after it must not cost.
type Earlier struct {
	Run    int             `json:"run"`
	Result json.RawMessage `json:"result"`
}

// Continuable returns nil if the session takes new turns now.
func (r Record) Continuable() error {
	reason, lasting := r.Ended, r.Patch != nil || r.Kind == ScriptKind
	switch {
	case reason != "":
	case lasting && time.Since(r.Used) > retention:
		reason = "it has not been used for over 7 days"
	case lasting:
		return nil
	case r.Conversation == "" && r.Review == nil && r.Members == nil:
		reason = "its first turn ended before the CLI had opened a conversation"
	case time.Since(r.Used) > usualLife:
		reason = "it has not been used for over 2 hours"
	default:
		return nil
	}
	return contract.Errorf(contract.SessionInvalid,
		"The session %s cannot be continued: %s. Call again without the handle, and include the context that matters.", r.Handle, reason)
}
