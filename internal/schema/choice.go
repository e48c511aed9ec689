package schema

import (
	"fmt"

	"coagent8/internal/text"
)

// NotAChoice says that value is none of the choices for a thing, such as a
// backend, whose choices no schema can list in advance.
func NotAChoice(thing, value string, choices []string) string {
	hint := ""
	if nearest := Nearest(value, choices); nearest != "" {
		hint = " Did you mean " + nearest + "?"
	}
	return fmt.Sprintf("There is no %s %q.%s The choices are %s.", thing, text.Clip(value, 100), hint, text.List(choices, 30))
}
