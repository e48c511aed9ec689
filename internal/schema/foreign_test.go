package schema_test

import (
	"fmt"
	"testing"

	"coagent8/internal/schema"
)

func TestErrNamesThePlaceAndTheMistake(t *testing.T) {
	const types = `must be "array", "boolean", "integer", "null", "number", "object" or "string"`
	for source, want := range map[string]string{
		`{"type":"object"}`:                        "<nil>",
		`{"properties":{"age":{"type":"intger"}}}`: "properties.age.type: " + types + `, not "intger" (did you mean "integer"?)`,
		`{"type":["strng","null"]}`:                "type[0]: " + types + `, not "strng" (did you mean "string"?)`,
		`{"required":"age"}`:                       "required: must be a list, not a string",
		`{"minLength":-1,"items":[]}`:              "items: must be a boolean or an object, not a list; minLength: must be at least 0, not -1",
		`{"pattern":"("}`:                          "pattern: is not a valid regex: error parsing regexp: missing closing ): `(`",
	} {
		if got := fmt.Sprint(schema.New([]byte(source)).Err()); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}
