package result

import (
	"cmp"
	"fmt"

	"coagent8/internal/contract"
	"coagent8/internal/text"
)

// ScriptBackend stands in a backend's place in the result of a script.
const ScriptBackend = "script"

// Script is what a script did.
type Script struct {
	Calls []ScriptCall `json:"calls"`
	Fault *ScriptFault `json:"fault,omitempty"`
}

// ScriptFault is the cause of SCRIPT_ERROR. Line is 0 if it is not known.
type ScriptFault struct {
	Kind string `json:"kind"`
	Line int    `json:"line"`
}

// ScriptCall is one use of a tool.
type ScriptCall struct {
	// Number counts from 1, and Line is the script's.
	Number int    `json:"number"`
	Line   int    `json:"line"`
	Tool   string `json:"tool"`
	// Handle is the session of a consult, review or delegation.
	Handle string `json:"session_handle,omitempty"`
	// Says is its verdict or outcome, which OriginalsFail qualifies.
	Says          string        `json:"says,omitempty"`
	OriginalsFail bool          `json:"originals_fail,omitempty"`
	Error         contract.Code `json:"error,omitempty"`
	Replayed      bool          `json:"replayed,omitempty"`
}

// maxCallsShown leaves the footer room for the rest.
const maxCallsShown = 20

func (s *Script) callLines() (lines []string) {
	if s == nil {
		return nil
	}
	for i, made := range s.Calls {
		if i == maxCallsShown {
			return append(lines, text.Count(len(s.Calls)-i, "more call"))
		}
		line := fmt.Sprintf("%s %s %s", made.Tool, cmp.Or(string(made.Error), made.Says, "done"), made.Handle)
		if made.OriginalsFail {
			line = qualified(line, OriginalsFail)
		}
		if made.Replayed {
			line += " (replayed)"
		}
		lines = append(lines, line)
	}
	return lines
}
