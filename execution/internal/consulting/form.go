package consulting

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"coagent8/execution/internal/call"
	"coagent8/execution/internal/panel"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/schema"
	"coagent8/internal/text"
	"coagent8/review"
	"coagent8/security"
)

// MaxSchema is in bytes. A schema over maxNative would not fit a command line everywhere.
const (
	MaxSchema = 64 << 10
	maxNative = 4 << 10
)

// form is the caller's schema for an answer.
type form struct {
	*schema.Schema
	source json.RawMessage
}

// newForm gives nil for no schema.
func newForm(source json.RawMessage) (*form, error) {
	if len(source) == 0 {
		return nil, nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, source); err != nil {
		return nil, contract.BadArgument("The schema is not valid JSON: %v.", err)
	}
	if compact.Len() > MaxSchema {
		return nil, contract.Errorf(contract.InputLimit, "The schema is over the limit of %d KiB. Ask for less.", MaxSchema>>10)
	}
	if compact.Bytes()[0] != '{' {
		return nil, contract.BadArgument(`The schema must be a JSON object, such as {"type": "object"}.`)
	}
	f := &form{schema.New(compact.Bytes()), compact.Bytes()}
	if err := f.Err(); err != nil {
		return nil, contract.BadArgument("The schema cannot be used: %s", text.Clip(err.Error(), 1500))
	}
	return f, nil
}

func (f *form) demand() string {
	return "Your last message must be one JSON value that fits this JSON Schema, with nothing before or after it.\n" + review.Fence("schema", string(f.source))
}

// ask is a member's turn, and the one repair. The prompt has the schema, since a CLI takes only the plainest.
func (f *form) ask(ctx context.Context, member *panel.Member, input turn.Input) *result.Result {
	if len(f.source) <= maxNative && schema.Strict(f.source) {
		input.Schema = f.source
	}
	var answers []string
	shaped := call.Structured(ctx, member.Step, member.Plan, member.Step.OwnThread(""), input, call.Shape[json.RawMessage]{
		Parse: func(answer string) (json.RawMessage, error) {
			answers = append(answers, answer)
			return f.FindValue(answer)
		},
		Repair: func(fault error) string {
			return "Your answer cannot be used: " + text.Clip(fault.Error(), 3000) + "\n\nGive it again, corrected. " + f.demand()
		},
	})
	outcome := shaped.Result
	switch {
	case outcome.Error != nil:
		return outcome
	case shaped.Invalid != nil:
		outcome.Answer = security.Clean(strings.Join(answers, "\n\n"))
		return outcome.Fail(contract.Errorf(contract.ProtocolError,
			"The answer does not fit the schema: %s. Its text is kept. Simplify the schema, or ask another model.", text.Clip(shaped.Invalid.Error(), 1000)))
	case len(answers) > 1:
		outcome.Answer = security.Clean(answers[1])
	}
	if outcome.Structured = redacted(shaped.Value); f.Check(outcome.Structured) != nil {
		outcome.Warn("Text in data was redacted, so that it no longer fits the schema.")
	}
	return outcome
}

// redacted cleans each string of a document by itself, which keeps it JSON.
func redacted(document []byte) json.RawMessage {
	const quoted = `"(?:[^"\\]|\\.)*"`
	members := regexp.MustCompile(`(` + quoted + `)(?:\s*:\s*(` + quoted + `))?`)
	clean := func(literal []byte) (plain string, encoded []byte) {
		_ = json.Unmarshal(literal, &plain) // The document has passed its schema.
		plain = security.Clean(plain)
		encoded, _ = json.Marshal(plain)
		return plain, encoded
	}
	return members.ReplaceAllFunc(document, func(match []byte) []byte {
		parts := members.FindSubmatch(match)
		name, first := clean(parts[1])
		if parts[2] == nil {
			return first
		}
		value, second := clean(parts[2])
		// Some secrets are known only by the name before them.
		if pair := `"` + name + `": "` + value + `"`; security.Clean(pair) != pair {
			second = []byte(`"[REDACTED]"`)
		}
		return append(append(first, ':'), second...)
	})
}
