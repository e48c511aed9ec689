package schema

import (
	"strings"
	"testing"
)

// What is found is a valid part of the text, and no text in front can stand in for the answer.
func FuzzFind(f *testing.F) {
	for _, seed := range []string{"", "Here:\n```json\n", `{"n": 2}`, `{"n": "`, `{"other": {`, `if (a) {} else {"`} {
		f.Add(seed)
	}
	const answer = `{"n": 1234567}`
	s := New([]byte(`{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}`))
	f.Fuzz(func(t *testing.T, prose string) {
		if found, err := s.Find(prose); err == nil && (!strings.Contains(prose, string(found)) || s.Check(found) != nil) {
			t.Fatalf("%q gave %s", prose, found)
		}
		found, err := s.Find(answer + "\n" + prose)
		if err == nil && string(found) != answer || err != nil && !strings.Contains(prose, "{") {
			t.Fatalf("the answer before %q gave %s, %v", prose, found, err)
		}
		// Prose that opens a value makes the answer a part of that.
		if found, err := s.Find(prose + "\n.\n" + answer); err == nil && !sameValue(string(found), answer) {
			t.Fatalf("the answer after %q gave %s", prose, found)
		}
	})
}
