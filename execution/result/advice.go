package result

import (
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/security"
)

// keep lets ForCommandLine find the other wording of a message.
func (r *Result) keep(pairs ...contract.Advice) {
	for _, pair := range pairs {
		pair = contract.Advice{Agent: security.Clean(pair.Agent), Typed: security.Clean(pair.Typed)}
		if pair.Agent != "" && !slices.Contains(r.Advice, pair) {
			r.Advice = append(slices.Clip(r.Advice), pair)
		}
	}
}

// Remind adds a line to Pending.
func (r *Result) Remind(format string, args ...any) {
	r.Pending = append(slices.Clip(r.Pending), r.worded(format, args...))
}

// Say sets an Answer that is coagent8's own, and no model's.
func (r *Result) Say(format string, args ...any) { r.Answer, r.said = r.worded(format, args...), true }

// ForCommandLine returns a copy whose advice is commands to type. Each of coagent8's own
// messages also goes through polish. What a model said stays as it is.
func (r *Result) ForCommandLine(polish func(string) string) *Result {
	var pairs []string
	for _, pair := range r.Advice {
		pairs = append(pairs, pair.Agent, pair.Typed)
	}
	swap := strings.NewReplacer(pairs...)
	reword := func(message string) string { return polish(swap.Replace(message)) }
	rewordError := func(err *contract.Error) *contract.Error {
		if err == nil {
			return nil
		}
		copied := *err
		copied.Message = reword(err.Message)
		return &copied
	}
	shown := *r
	shown.Advice, shown.Error, shown.Members = nil, rewordError(r.Error), slices.Clone(r.Members)
	for i, member := range shown.Members {
		shown.Members[i].Error = rewordError(member.Error)
	}
	for _, lines := range []*[]string{&shown.Notices, &shown.Warnings, &shown.Pending} {
		*lines = slices.Clone(*lines)
		for i, line := range *lines {
			(*lines)[i] = reword(line)
		}
	}
	if r.said {
		shown.Answer = reword(r.Answer)
	}
	return &shown
}
