package doctor

import (
	"cmp"
	"strings"

	"coagent8/execution/turn"
)

// abilities are what a backend could do now, if it were named.
type abilities struct {
	Consult  bool `json:"consult"`
	Review   bool `json:"review"`
	Work     bool `json:"work"`
	Commands bool `json:"commands"`
	// Advice says what would add the rest, unless the backend's problem does.
	Advice *string `json:"advice"`
}

func abilitiesOf(s turn.Status, git Git) abilities {
	switch {
	case s.Fault != nil || !s.Allowed:
		return abilities{}
	case git.Advice != nil:
		return abilities{Consult: true, Advice: new("Reviews and work need a usable Git.")}
	case !s.Probe.Commands:
		hint := cmp.Or(s.Probe.CommandsHint, "It has no sandbox that could confine them, so give it checks, or use a backend that has one.")
		return abilities{Consult: true, Review: true, Work: true, Advice: new(sentence("As a worker it runs no commands. " + hint))}
	}
	return abilities{Consult: true, Review: true, Work: true, Commands: true}
}

// line is empty for a backend that can do nothing.
func (a abilities) line() string {
	var can []string
	for i, name := range []string{"consult", "review", "work", "run commands as a worker"} {
		if []bool{a.Consult, a.Review, a.Work, a.Commands}[i] {
			can = append(can, name)
		}
	}
	if a.Advice != nil {
		return strings.Join(can, ", ") + ". " + *a.Advice
	}
	return strings.Join(can, ", ")
}
