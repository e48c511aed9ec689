// Package schema checks JSON documents against a JSON Schema and words the
// faults for whoever must mend them, be that a person or a model.
package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// MaxValues bounds the members and list items of a document. Decoded, each takes
// hundreds of times the two bytes that it may take as text.
const MaxValues = 20_000

const (
	maxDepth        = 64
	maxNumberLength = 400
	resourceURL     = "coagent8:///schema.json"
)

// Schema is a JSON Schema. It is safe for concurrent use.
type Schema struct {
	compiled func() (*compiled, error)
}

type compiled struct {
	source    any
	validator *jsonschema.Schema
}

// New returns the schema in source, which is compiled at the first Check. It
// can refer only to itself: nothing is loaded from a file or the network. Beside
// "pattern", the keyword "patternErrorMessage" may word the fault.
func New(source []byte) *Schema {
	return &Schema{compiled: sync.OnceValues(func() (*compiled, error) { return compile(source) })}
}

func compile(source []byte) (*compiled, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(resourceURL, document); err != nil {
		return nil, err
	}
	validator, err := compiler.Compile(resourceURL)
	if err != nil {
		return nil, err
	}
	return &compiled{source: document, validator: validator}, nil
}

// Check returns every fault of a document, ordered by path, or nil. A document
// that is not JSON, and a schema that does not compile, give one fault.
func (s *Schema) Check(document []byte) []Fault {
	// The validator's work grows with the square of the depth.
	if depth, values := Measure(document); depth > maxDepth {
		return []Fault{{Message: fmt.Sprintf("is nested more than %d levels deep", maxDepth)}}
	} else if values > MaxValues {
		return []Fault{{Message: fmt.Sprintf("holds more than %d values", MaxValues)}}
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err != nil {
		return []Fault{{Message: "is not valid JSON: " + err.Error()}}
	}
	schema, err := s.compiled()
	if err != nil {
		return []Fault{{Message: "cannot be checked, because the schema is invalid: " + err.Error()}}
	}
	faults := outlandishNumbers(value, make([]string, 0, maxDepth))
	if faults == nil {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](schema.validator.Validate(value)); ok {
			faults = schema.explain(failure)
		}
	}
	return inOrder(faults)
}

// inOrder also drops repeats.
func inOrder(faults []Fault) []Fault {
	slices.SortFunc(faults, compareFaults)
	return slices.CompactFunc(faults, func(a, b Fault) bool { return compareFaults(a, b) == 0 })
}

func compareFaults(a, b Fault) int {
	return cmp.Or(slices.CompareFunc(a.Path, b.Path, compareSteps), strings.Compare(a.Message, b.Message))
}

// compareSteps puts list positions in numeric order, before keys.
func compareSteps(a, b string) int {
	width := func(step string) int {
		if isIndex(step) {
			return len(step)
		}
		return maxIndexDigits + 1
	}
	return cmp.Or(cmp.Compare(width(a), width(b)), strings.Compare(a, b))
}

// Measure returns how deeply JSON nests and about how many values it holds,
// without decoding it.
func Measure(document []byte) (deepest, values int) {
	depth, inString := 0, false
	for i := 0; i < len(document); i++ {
		switch c := document[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
			deepest, values = max(deepest, depth), values+1
		case c == ',':
			values++
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest, values
}

// outlandishNumbers finds numbers such as 1e999999, which the validator would
// expand digit by digit and no float64 can hold.
func outlandishNumbers(value any, path []string) (faults []Fault) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			faults = append(faults, outlandishNumbers(member, append(path, key))...)
		}
	case []any:
		for i, item := range value {
			faults = append(faults, outlandishNumbers(item, append(path, strconv.Itoa(i)))...)
		}
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(value)), "e")
		if _, err := value.Float64(); err != nil || len(value) > maxNumberLength || len(exponent) > len("-308") {
			return []Fault{{Path: slices.Clone(path), Message: "is a number out of range"}}
		}
	}
	return faults
}
