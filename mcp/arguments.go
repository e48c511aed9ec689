package mcp

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"coagent8/internal/contract"
	"coagent8/internal/schema"
	"coagent8/internal/text"
)

// inputSchema is the part of JSON Schema that tools use. The same value is
// advertised, and checked against.
type inputSchema struct {
	Type       string              `json:"type"`
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required,omitempty"`
	Additional bool                `json:"additionalProperties"`
}

type property struct {
	Type        string    `json:"type"`
	Description string    `json:"description,omitempty"`
	Enum        []string  `json:"enum,omitempty"`
	Items       *property `json:"items,omitempty"`
	Minimum     *int64    `json:"minimum,omitempty"`
	Maximum     *int64    `json:"maximum,omitempty"`
	// digits marks a string that is often all digits, and so gets sent as a number.
	digits bool
}

func stringOf(description string) property { return property{Type: "string", Description: description} }

func listOf(description string) property {
	return property{Type: "array", Description: description, Items: &property{Type: "string"}}
}

func numberOf(description string) property { return property{Type: "number", Description: description} }

func booleanOf(description string) property {
	return property{Type: "boolean", Description: description}
}

// objectOf may have any members.
func objectOf(description string) property { return property{Type: "object", Description: description} }

func oneOf(values ...string) property { return property{Type: "string", Enum: values} }

func integerIn(minimum, maximum int64) property {
	return property{Type: "integer", Minimum: &minimum, Maximum: &maximum}
}

// normalize mends harmless slips, then names every fault that is left.
func (t *tool) normalize(raw json.RawMessage) (json.RawMessage, error) {
	var given map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &given) != nil {
		return nil, contract.BadArgument("The arguments of %s must be a JSON object.", t.name)
	}
	mended := map[string]json.RawMessage{}
	for name, value := range given {
		expected, known := t.properties[name]
		if known && (string(value) == "null" || string(value) == `""`) {
			continue
		}
		mended[name] = expected.mend(value)
	}
	arguments := encode(mended)
	t.compile.Do(func() { t.validator = schema.New(encode(t.inputSchema())) })
	var faults []string
	for _, fault := range t.validator.Check(arguments) {
		faults = append(faults, fault.String())
	}
	if len(faults) > 0 {
		return nil, contract.BadArgument("Correct the arguments of %s and call again.\n- %s", t.name, text.Clip(strings.Join(faults, "\n- "), 3000))
	}
	return arguments, nil
}

// mend returns what a model meant by a string, where that is beyond doubt.
func (p property) mend(value json.RawMessage) json.RawMessage {
	if p.digits && json.Unmarshal(value, new(uint64)) == nil {
		return encode(string(value))
	}
	var spelled string
	if p.Type == "string" && p.Enum == nil || json.Unmarshal(value, &spelled) != nil {
		return value
	}
	word := strings.ToLower(strings.TrimSpace(spelled))
	switch p.Type {
	case "string":
		if slices.Contains(p.Enum, word) {
			return encode(word)
		}
	case "integer", "number":
		if word != "null" && json.Unmarshal([]byte(word), new(float64)) == nil {
			return json.RawMessage(word)
		}
	case "boolean":
		if word == "true" || word == "false" {
			return json.RawMessage(word)
		}
	case "object":
		if strings.HasPrefix(word, "{") && json.Valid([]byte(spelled)) {
			return json.RawMessage(spelled)
		}
	case "array":
		if list := []string(nil); json.Unmarshal([]byte(spelled), &list) == nil && list != nil {
			return encode(list)
		}
		return encode([]string{spelled})
	}
	return value
}

// canonical lets two encodings of the same arguments compare equal.
func canonical(arguments json.RawMessage) []byte {
	var value any = struct{}{}
	if len(bytes.TrimSpace(arguments)) > 0 && json.Unmarshal(arguments, &value) != nil {
		return arguments
	}
	return encode(value)
}
