package result

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/text"
)

// PanelBackend stands in a backend's place in the result of a panel.
const PanelBackend = "panel"

// Member is one panel member's share of a result.
type Member struct {
	Name       string          `json:"name"`
	Answer     string          `json:"answer"`
	Error      *contract.Error `json:"error"`
	Backend    *string         `json:"backend"`
	Model      *string         `json:"model"`
	Effort     string          `json:"effort,omitempty"`
	Role       string          `json:"role,omitempty"`
	Handle     *string         `json:"session_handle"`
	State      *State          `json:"state"`
	DurationMS int64           `json:"duration_ms"`
	Usage      *Usage          `json:"usage"`
	// Outcome is that of a race's member, once it has ended.
	Outcome Outcome `json:"outcome,omitempty"`
	// Run is for a cursor into the member's own session.
	Run int `json:"run"`
	// Structured is as in Result.
	Structured *json.RawMessage `json:"data,omitempty"`
}

// AsMember returns the result under a member's name.
func (r *Result) AsMember(name string) Member {
	member := Member{
		Name: name, Answer: r.Answer, Error: r.Error, Backend: orNull(r.Backend), Model: orNull(r.Model), Effort: r.Effort, Role: r.Role,
		Handle: orNull(r.Handle), State: orNull(r.State), DurationMS: r.DurationMS, Usage: r.Usage, Outcome: r.Outcome, Run: r.Run,
	}
	if r.Structured != nil {
		member.Structured = new(r.Structured)
	}
	return member
}

func valueOf[T ~string](optional *T) T { return *cmp.Or(optional, new(T)) }

// heading is a line of ours, so no member's text can pass for another's.
func (m Member) heading() string {
	own := Result{Backend: m.Name, Model: valueOf(m.Model), Handle: valueOf(m.Handle), State: valueOf(m.State), DurationMS: m.DurationMS}
	line := own.identity()
	if m.Error != nil {
		line += fmt.Sprintf(" - failed [%s]: %s", m.Error.Code, text.Clip(m.Error.Message, 500))
	} else if m.Outcome != "" {
		line += " - " + string(m.Outcome)
	}
	return footerLine("Member", line)
}

func (m Member) section(answer string) string {
	return strings.TrimSuffix(m.heading()+"\n"+quoteLookalikes(answer), "\n")
}

// HasAnswer reports whether there is any text above the footer.
func (r *Result) HasAnswer() bool {
	return r.Body() != "" || slices.ContainsFunc(r.Members, func(m Member) bool { return m.Answer != "" })
}

// Content is all the text above the footer, less the error.
func (r *Result) Content() string { return join(r.memberText(), r.Body()) }

// shownMembers are on the first page only.
func (r *Result) shownMembers() []Member {
	if r.from > 0 {
		return nil
	}
	return r.Members
}

func (r *Result) memberText() string {
	var sections []string
	for _, member := range r.shownMembers() {
		sections = append(sections, member.section(member.Answer))
	}
	return join(sections...)
}

// share fits texts into room. Each gets an equal share, and what a short one
// leaves goes to the others.
func share(texts []string, room int) []string {
	if len(texts) == 1 {
		return []string{fit(texts[0], room)}
	}
	order := make([]int, len(texts))
	sizes := make([]int, len(texts))
	for i, whole := range texts {
		order[i], sizes[i] = i, characters(quoteLookalikes(fit(whole, room)))
	}
	slices.SortStableFunc(order, func(a, b int) int { return sizes[a] - sizes[b] })
	shown := make([]string, len(texts))
	for done, i := range order {
		shown[i] = fit(texts[i], room/(len(texts)-done))
		room -= characters(quoteLookalikes(shown[i]))
	}
	return shown
}
