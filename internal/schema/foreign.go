package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Err says why a schema that a user wrote is none, or gives nil.
func (s *Schema) Err() error {
	_, err := s.compiled()
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("it refers to %s, and nothing is fetched. Put that part under $defs", strings.TrimPrefix(outside.URL, "coagent8:///"))
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return joined(inOrder(new(compiled).explain(failure)))
		}
	}
	if err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), resourceURL, "schema"))
	}
	return nil
}

func joined(faults []Fault) error {
	var each []string
	for _, fault := range faults {
		each = append(each, fault.String())
	}
	return errors.New(strings.Join(each, "; "))
}

// FindValue is Find for any schema. A value that is no object must be the whole text, or its one fenced block.
func (s *Schema) FindValue(text string) (json.RawMessage, error) {
	value := strings.TrimSpace(text)
	if parts := strings.Split(value, "```"); len(parts) == 3 && !json.Valid([]byte(value)) {
		if value = strings.TrimSpace(strings.TrimPrefix(parts[1], "json")); strings.HasPrefix(value, "{") {
			return s.Find(text)
		}
	}
	if !json.Valid([]byte(value)) {
		found, err := s.Find(text)
		if errors.Is(err, ErrNoObject) {
			err = errors.New("it is not one JSON value")
		}
		return found, err
	}
	if faults := s.Check([]byte(value)); faults != nil {
		return nil, joined(faults)
	}
	return json.RawMessage(value), nil
}

// plain has the keywords that every CLI's own option for a schema takes.
type plain struct {
	Type        string           `json:"type"`
	Description string           `json:"description"`
	Enum        []string         `json:"enum"`
	Items       *plain           `json:"items"`
	Properties  map[string]plain `json:"properties"`
	Required    []string         `json:"required"`
	Additional  *bool            `json:"additionalProperties"`
}

// Strict says that a schema is of an object, uses only plain keywords, and has no object
// with an optional or unknown member. Providers refuse a turn with many another.
func Strict(source []byte) bool {
	var top plain
	decoder := json.NewDecoder(bytes.NewReader(source))
	decoder.DisallowUnknownFields()
	return decoder.Decode(&top) == nil && top.Type == "object" && top.strict(5)
}

func (p plain) strict(levels int) bool {
	switch p.Type {
	case "array":
		return p.Items != nil && p.Items.strict(levels)
	case "object":
		return levels > 0 && p.Additional != nil && !*p.Additional && len(p.Required) > 0 &&
			slices.Equal(slices.Sorted(maps.Keys(p.Properties)), slices.Sorted(slices.Values(p.Required))) &&
			!slices.ContainsFunc(slices.Collect(maps.Values(p.Properties)), func(member plain) bool { return !member.strict(levels - 1) })
	}
	return p.Type != ""
}
