package claude

import (
	"encoding/json"

	"coagent8/backends/internal/wire"
)

const (
	// structuredTool is added by --json-schema, whatever --tools says. A call of
	// it only hands over the answer.
	structuredTool = "StructuredOutput"
	// structuredGivenUp is the result's subtype once the CLI has rejected several
	// such calls.
	structuredGivenUp = "error_max_structured_output_retries"
)

// structuredAnswer returns the value that ends a turn with a schema, or "". If
// the CLI rejected every attempt it is the last of them: the caller validates
// anyway, and can ask for a repair.
func (p *progress) structuredAnswer(result *event) string {
	switch {
	case len(p.turn.Schema) == 0 || !p.confirmed:
		return ""
	case result.Subtype == structuredGivenUp:
		return wire.Structured(p.attempt)
	case result.IsError || result.Subtype != "success":
		return ""
	}
	return wire.Structured(result.Structured)
}

// rawInput is a tool call's input, known fields and all.
type rawInput struct {
	toolInput
	whole json.RawMessage
}

func (r *rawInput) UnmarshalJSON(data []byte) error {
	r.whole = append(r.whole[:0], data...)
	decodeLeniently(data, &r.toolInput)
	return nil
}
