package doctor

import (
	"errors"
	"time"

	"coagent8/backends"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/text"
)

// condition says whether routing could choose a backend now.
type condition struct {
	ID    string `json:"id"`
	Ready bool   `json:"ready"`
	State string `json:"state"`
	// Problem holds the next step. It is nil if the backend is ready.
	Problem *contract.Error `json:"problem"`
}

func assess(s turn.Status) condition {
	unready := func(state string, err error) condition {
		return condition{ID: s.Traits.ID, State: state, Problem: problem(err)}
	}
	switch {
	case !s.Allowed:
		return unready("not allowed", contract.Errorf(contract.PolicyDenied, "routing.allowedBackends leaves it out. The user can add it there."))
	case errors.Is(s.Fault, backends.ErrMisplaced):
		return unready("wrong path", s.Fault)
	case contract.HasCode(s.Fault, contract.CLINotFound):
		return unready("not installed", s.Fault)
	case contract.HasCode(s.Fault, contract.AuthRequired):
		return unready("signed out", s.Fault)
	case contract.HasCode(s.Fault, contract.CLIUnsupported):
		return unready("unsupported", s.Fault)
	case s.Fault != nil:
		return unready("failing", s.Fault)
	case !s.CoolUntil.IsZero():
		return unready("cooling down", contract.Errorf(contract.RateLimited,
			"It hit a rate limit, so routing avoids it for another %s. Wait, or name it to try anyway.", text.Age(time.Until(s.CoolUntil)+time.Second)))
	}
	return condition{ID: s.Traits.ID, Ready: true, State: "ready"}
}

func (c condition) nextSteps() []string {
	if c.Problem == nil {
		return nil
	}
	return []string{c.ID + ": " + c.Problem.Message}
}

// backendsPerEntry lets backends be the last thing that a short report drops.
const backendsPerEntry = 4
