package script

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// Only real tools are listed, a fault has its line, and no string or comment is taken for a call.
func FuzzToolsIn(f *testing.F) {
	for _, seed := range []string{"tools.consult()", "a\ntools [ 'revew' ]", "`${tools.x}` /* \" */ my.tools.y", `"\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		used, unknown := toolsIn(source)
		if slices.ContainsFunc(used, func(name string) bool { return !slices.Contains(toolNames(), name) }) ||
			unknown.Type != "" && (unknown.Line < 1 || unknown.Line > 1+strings.Count(source, "\n")) {
			t.Fatalf("%q gave %q and %+v", source, used, unknown)
		}
		quoted, _ := json.Marshal(source) // A string always encodes.
		hidden := "log(" + string(quoted) + ") // " + string(quoted) + "\n/* " + strings.ReplaceAll(source, "*/", "* /") + " */ tools.review()"
		if used, unknown := toolsIn(hidden); !slices.Equal(used, []string{"review"}) || unknown.Type != "" {
			t.Fatalf("%q gave %q and %+v", hidden, used, unknown)
		}
	})
}
