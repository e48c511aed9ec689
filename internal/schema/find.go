package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"
)

// ErrNoObject reports a text in which nothing looks like a JSON object.
var ErrNoObject = errors.New("it holds no JSON object")

// Find returns the one object in a model's text that the schema accepts, whatever
// prose and fences surround it. The error is worded for that model.
//
// It never chooses between answers, since either may be a quoted example: a second
// valid object that differs is an error, and so is a faulty one that has most of
// the required members.
func (s *Schema) Find(text string) (json.RawMessage, error) {
	var valid, nearest string
	most := -1
	required := s.required()
	for _, object := range objects(text) {
		switch members := countMembers(object, required); {
		case s.Check([]byte(object)) != nil:
			if members > most || members == most && len(object) > len(nearest) {
				nearest, most = object, members
			}
		case valid == "" || sameValue(valid, "{}"):
			valid = object
		case !sameValue(object, valid) && !sameValue(object, "{}"):
			return nil, errors.New("it holds JSON answers that differ, and must hold only one")
		}
	}
	switch {
	// With no required member, nothing tells a faulty answer from prose.
	case valid != "" && 2*most <= len(required) && (most < 0 || len(required) > 0):
		return json.RawMessage(valid), nil
	case nearest == "":
		return nil, ErrNoObject
	}
	faults := joined(s.Check([]byte(nearest)))
	if valid != "" {
		return nil, fmt.Errorf("it must hold only one JSON answer, and has a second that is faulty; %w", faults)
	}
	return nil, faults
}

var opening = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\s*["}]`) })

// objects lists the outermost things in a text that start as a JSON object does. One
// that is not well formed runs on to the next.
func objects(text string) (found []string) {
	next := func(from int) int {
		if at := opening().FindStringIndex(text[from:]); at != nil {
			return from + at[0]
		}
		return len(text)
	}
	for start := next(0); start < len(text); {
		var object json.RawMessage
		err := json.NewDecoder(strings.NewReader(text[start:])).Decode(&object)
		end := start + len(object)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			end = min(start+max(int(syntax.Offset)-1, 1), len(text))
			// An unclosed quotation mark swallows the start of the next object.
			if before := strings.TrimRight(strings.TrimSuffix(text[start:end], `"`), " "); len(before) > 1 && strings.HasSuffix(before, "{") {
				end = start + len(before) - 1
			}
			end = next(end)
		} else if err != nil {
			end = len(text)
		}
		found, start = append(found, text[start:end]), next(end)
	}
	return found
}

// required gives the names of the members that a document must have, as JSON.
func (s *Schema) required() (names []string) {
	if schema, err := s.compiled(); err == nil {
		for _, name := range schema.validator.Required {
			names = append(names, `"`+name+`"`)
		}
	}
	return names
}

// countMembers goes by the text, which need not be well formed.
func countMembers(object string, names []string) (count int) {
	for _, name := range names {
		if strings.Contains(object, name) {
			count++
		}
	}
	return count
}

func sameValue(a, b string) bool {
	decode := func(document string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(document))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // Both have passed Check.
		return value
	}
	return reflect.DeepEqual(decode(a), decode(b))
}
