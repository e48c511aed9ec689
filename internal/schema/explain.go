package schema

import (
	"fmt"
	"maps"
	"math/big"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// explain flattens the validator's tree of errors into faults.
func (c *compiled) explain(failure *jsonschema.ValidationError) (faults []Fault) {
	path := failure.InstanceLocation
	switch problem := failure.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		properties, _ := c.keyword(failure.SchemaURL, "properties").(map[string]any)
		known := slices.Sorted(maps.Keys(properties))
		for _, key := range problem.Properties {
			faults = append(faults, Fault{Path: child(path, key), Message: unknownKey(key, known), UnknownKey: true})
		}
		return faults
	case *kind.Required:
		for _, key := range problem.Missing {
			faults = append(faults, Fault{Path: child(path, key), Message: "is required"})
		}
		return faults
	case *kind.Pattern:
		if message, ok := c.keyword(failure.SchemaURL, "patternErrorMessage").(string); ok {
			return []Fault{{Path: path, Message: message}}
		}
	case *kind.AnyOf, *kind.OneOf:
		if len(failure.Causes) > 0 {
			return c.explainAlternatives(failure)
		}
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range failure.Causes {
			faults = append(faults, c.explain(cause)...)
		}
	}
	if faults == nil {
		return []Fault{{Path: path, Message: describe(failure.ErrorKind)}}
	}
	return faults
}

// explainAlternatives reports on the alternative that was most likely meant: the first that
// finds a fault inside the value, or else the first of the value's own type.
func (c *compiled) explainAlternatives(failure *jsonschema.ValidationError) []Fault {
	var types kind.Type
	var first []Fault
	for _, cause := range failure.Causes {
		if mismatch, ok := cause.ErrorKind.(*kind.Type); ok && len(cause.InstanceLocation) == len(failure.InstanceLocation) {
			types = kind.Type{Got: mismatch.Got, Want: append(types.Want, mismatch.Want...)}
		} else if faults := c.explain(cause); len(faults[0].Path) > len(failure.InstanceLocation) {
			return faults
		} else if first == nil {
			first = faults
		}
	}
	if first != nil {
		return first
	}
	return []Fault{{Path: failure.InstanceLocation, Message: describe(&types)}}
}

// keyword returns a keyword's value in the subschema at location, or nil.
func (c *compiled) keyword(location, name string) any {
	_, pointer, _ := strings.Cut(location, "#")
	node := c.source
	for _, step := range append(strings.Split(pointer, "/")[1:], name) {
		step, _ = url.PathUnescape(step)
		step = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
		switch parent := node.(type) {
		case map[string]any:
			node = parent[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(parent) {
				return nil
			}
			node = parent[index]
		default:
			return nil
		}
	}
	return node
}

func child(path []string, key string) []string { return append(slices.Clip(path), key) }

func unknownKey(key string, known []string) string {
	if nearest := Nearest(key, known); nearest != "" {
		return fmt.Sprintf("is not a known key (did you mean %q?)", nearest)
	}
	if len(known) == 0 {
		return "is not a known key"
	}
	return "is not a known key (known: " + strings.Join(known, ", ") + ")"
}

func describe(problem jsonschema.ErrorKind) string {
	switch problem := problem.(type) {
	case *kind.Type:
		return wrongType(problem)
	case *kind.Enum:
		return wrongChoice(problem.Got, problem.Want)
	case *kind.Const:
		return wrongChoice(problem.Got, []any{problem.Want})
	case *kind.Minimum:
		return outOfRange("at least", problem.Want, problem.Got)
	case *kind.Maximum:
		return outOfRange("at most", problem.Want, problem.Got)
	case *kind.ExclusiveMinimum:
		return outOfRange("more than", problem.Want, problem.Got)
	case *kind.ExclusiveMaximum:
		return outOfRange("less than", problem.Want, problem.Got)
	case *kind.MinLength:
		return wrongSize("at least", problem.Want, problem.Got, "character")
	case *kind.MaxLength:
		return wrongSize("at most", problem.Want, problem.Got, "character")
	case *kind.MinItems:
		return wrongSize("at least", problem.Want, problem.Got, "item")
	case *kind.MaxItems:
		return wrongSize("at most", problem.Want, problem.Got, "item")
	case *kind.UniqueItems:
		return fmt.Sprintf("has the same item at positions %d and %d", problem.Duplicates[0], problem.Duplicates[1])
	case *kind.Pattern:
		return fmt.Sprintf("must match %s, which %s does not", problem.Want, show(problem.Got))
	case *kind.Format:
		return fmt.Sprintf("is not a valid %s: %v", problem.Want, problem.Err)
	case *kind.PropertyNames:
		return "may not have the key " + show(problem.Property)
	case *kind.FalseSchema, *kind.Not:
		return "is not allowed"
	}
	return fmt.Sprintf("breaks the schema's rule %q", strings.Join(problem.KeywordPath(), "/"))
}

// wrongType does not offer null, which only ever means "leave it out".
func wrongType(problem *kind.Type) string {
	var wanted []string
	for _, name := range problem.Want {
		if name != "null" || len(problem.Want) == 1 {
			wanted = append(wanted, typeName(name))
		}
	}
	got := typeName(problem.Got)
	if problem.Got == "number" && slices.Contains(problem.Want, "integer") {
		got = "a fraction"
	}
	return "must be " + oneOf(wanted) + ", not " + got
}

func typeName(jsonType string) string {
	switch jsonType {
	case "null":
		return "null"
	case "boolean":
		return "a boolean"
	case "integer":
		return "a whole number"
	case "array":
		return "a list"
	case "object":
		return "an object"
	}
	return "a " + jsonType
}

func wrongChoice(got any, choices []any) string {
	var shown, words []string
	for _, choice := range choices {
		if choice != nil || len(choices) == 1 {
			shown = append(shown, show(choice))
		}
		if word, ok := choice.(string); ok {
			words = append(words, word)
		}
	}
	message := "must be " + oneOf(shown) + ", not " + show(got)
	if word, ok := got.(string); ok {
		if nearest := Nearest(word, words); nearest != "" {
			message += fmt.Sprintf(" (did you mean %q?)", nearest)
		}
	}
	return message
}

func outOfRange(relation string, limit, got *big.Rat) string {
	decimal := func(number *big.Rat) string {
		value, _ := number.Float64()
		return clip(strconv.FormatFloat(value, 'f', -1, 64))
	}
	return fmt.Sprintf("must be %s %s, not %s", relation, decimal(limit), decimal(got))
}

func wrongSize(relation string, limit, got int, unit string) string {
	if limit == 1 && got == 0 {
		return "must not be empty"
	}
	if limit != 1 {
		unit += "s"
	}
	return fmt.Sprintf("must have %s %d %s, not %d", relation, limit, unit, got)
}

func show(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return strconv.Quote(clip(value))
	case []any:
		return typeName("array")
	case map[string]any:
		return typeName("object")
	}
	return clip(fmt.Sprint(value))
}

func oneOf(choices []string) string {
	last := len(choices) - 1
	if last < 1 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
