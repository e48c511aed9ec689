package jobs

import (
	"cmp"
	"time"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/sessions"
)

// Summary is one line of a list of sessions.
type Summary struct {
	Handle  string       `json:"session_handle"`
	Kind    string       `json:"kind"`
	Title   string       `json:"title"`
	State   result.State `json:"state"`
	Backend string       `json:"backend"`
	// Interrupted says that the latest work ended with its process.
	Interrupted bool      `json:"interrupted"`
	Used        time.Time `json:"last_used"`

	Name      string `json:"name,omitempty"`
	Workspace string `json:"workspace"`
	// Parent is the session whose work started this one. Member is what that calls it.
	Parent string `json:"parent,omitempty"`
	Member string `json:"member,omitempty"`
	// Verdict, Outcome and ErrorCode are from the latest work, once that has ended.
	Verdict   string         `json:"verdict,omitempty"`
	Outcome   result.Outcome `json:"outcome,omitempty"`
	ErrorCode contract.Code  `json:"error_code,omitempty"`
	// OriginalsFail qualifies Outcome.
	OriginalsFail bool `json:"originals_fail,omitempty"`
	// Applied is nil if there is no patch.
	Applied *bool `json:"applied,omitempty"`
	// CostUSD is for all work that has ended, that of members included. It is nil if unknown.
	CostUSD *float64 `json:"list_price_usd"`
	// Began and Activity are those of running work.
	Began    time.Time `json:"running_since,omitzero"`
	Activity string    `json:"activity,omitempty"`
}

// Standing says in a word or two how the latest work stands.
func (s Summary) Standing() string {
	word := cmp.Or(string(s.ErrorCode), s.Verdict, s.Outcome.Marked(s.OriginalsFail), "done")
	switch {
	case s.State == result.Running:
		return string(result.Running)
	case s.Interrupted:
		word = "interrupted"
	}
	if s.Applied != nil && *s.Applied {
		word += ", applied"
	}
	return word
}

// Advisor completes a stored result from the present state of its session's patch.
type Advisor func(*result.Result, sessions.Record)

func (m *Manager) summarize(view sessions.View, advise Advisor) Summary {
	s := Summary{
		Handle: view.Handle, Kind: view.Kind, Title: view.Title, State: stateOf(view.Record), Backend: view.Backend, Used: view.Used.UTC(),
		Interrupted: view.Open != nil && !view.Running, Name: view.Name, Workspace: view.Workspace, Parent: view.Parent,
	}
	if cost := spent(view.Record); cost != nil && !cost.Unknown {
		s.CostUSD = &cost.USD
	}
	if view.Running {
		if s.State = result.Running; view.Open != nil {
			s.Began, s.Activity = view.Open.Began.UTC(), view.Open.Activity
		}
		return s
	}
	if m.unapplied(view) {
		s.Applied = new(false)
	}
	outcome, err := outcomeOf(view)
	if err != nil {
		return s
	}
	if advise != nil {
		advise(outcome, view.Record)
	}
	s.Verdict, s.Outcome, s.OriginalsFail = outcome.Verdict, outcome.Outcome, outcome.OriginalsFailed()
	if outcome.Error != nil {
		s.ErrorCode = outcome.Error.Code
	}
	if outcome.Applied != nil && *outcome.Applied {
		s.Applied = outcome.Applied
	}
	return s
}

// unapplied says that a patch waits: the session's own, or that of a race's winner.
func (m *Manager) unapplied(view sessions.View) bool {
	if view.Backend != result.PanelBackend {
		return view.Unapplied
	}
	outcome, err := outcomeOf(view)
	return err == nil && outcome.WinnerHandle() != "" && m.Peek(view.Workspace, outcome.WinnerHandle()).Unapplied
}

// adopt names the members of a page's sessions. Those that the first release stored do not know their parent.
func (m *Manager) adopt(page []Summary, records map[string]sessions.Record) {
	type place struct{ parent, name string }
	places := map[string]place{}
	for _, s := range page {
		if _, read := records[s.Parent]; s.Parent != "" && !read {
			records[s.Parent] = m.Peek(s.Workspace, s.Parent)
		}
	}
	for _, record := range records {
		for _, member := range record.Members {
			places[member.Handle] = place{record.Handle, member.Name}
		}
		for _, prover := range record.Provers {
			places[prover.Handle] = place{record.Handle, "prover " + prover.Name}
		}
	}
	for i, s := range page {
		if found, ok := places[s.Handle]; ok {
			page[i].Parent, page[i].Member = found.parent, found.name
		}
	}
}
