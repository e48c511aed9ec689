package roles

import (
	"strings"
	"testing"
	"unicode/utf8"

	"coagent8/internal/contract"
)

// A file is a whole role or the user's mistake, and the same however its lines end.
func FuzzFrontMatter(f *testing.F) {
	f.Add("---\ndescription: Reads.\nbackend: Codex\n---\nRead.\n")
	f.Add("\n---\ndescription: &a >\n  b\nmodel: *a\n---\n---\n")
	f.Add("---\n? [a]\n: b: c\n---\nx")
	f.Fuzz(func(t *testing.T, content string) {
		role, err := Role{Name: "r"}.parse([]byte(content))
		if err != nil {
			if !contract.AsError(err).Misuse {
				t.Fatalf("%q gave %v, which does not blame the file", content, err)
			}
			return
		}
		if role.Description == "" || role.Text == "" || strings.ContainsAny(role.Description+role.Backend+role.Model+role.Effort, "\r\n\x1b") {
			t.Fatalf("%q gave %+v", content, role)
		}
		if utf8.ValidString(content) && !strings.ContainsAny(content, "\r\x00") {
			if again, err := (Role{Name: "r"}).parse([]byte("\ufeff" + strings.ReplaceAll(content, "\n", "\r\n"))); again != role {
				t.Fatalf("%+v, as Windows saves it, is %+v (%v)", role, again, err)
			}
		}
	})
}
