package contract

import (
	"fmt"
	"slices"
)

// Advice is one message in each face's words. Give it to Errorf or to a result's Notice
// for a %s. The message then has the agent's words, and the pair goes with the result,
// also into storage, for the command line to swap them.
type Advice struct {
	Agent string `json:"agent"`
	Typed string `json:"typed"`
}

// Either makes Advice. Only the command line's words are a format, since an agent has the handle at hand.
func Either(agent, typed string, args ...any) Advice {
	return Advice{Agent: agent, Typed: fmt.Sprintf(typed, args...)}
}

func (a Advice) String() string { return a.Agent }

// Worded formats a message for both faces. It is the zero Advice if no argument is Advice.
func Worded(format string, args ...any) Advice {
	typed, differs := slices.Clone(args), false
	for i, arg := range args {
		if advice, ok := arg.(Advice); ok {
			typed[i], differs = advice.Typed, true
		}
	}
	if !differs {
		return Advice{}
	}
	return Advice{Agent: fmt.Sprintf(format, args...), Typed: fmt.Sprintf(format, typed...)}
}

// Argument is a tool's argument, or the flag for it.
func Argument(name, flag string) Advice { return Advice{Agent: name, Typed: flag} }

// The arguments that many messages name.
var (
	WorkspaceArgument = Argument("workspace_path", "--workspace-path (-C)")
	TimeoutArgument   = Argument("timeout_ms", "--timeout")
	SessionArgument   = Argument("session_handle", "--session")
	CostArgument      = Argument("max_cost_usd", "--max-cost-usd")
)
