package schema_test

import (
	"strings"
	"testing"

	"coagent8/internal/schema"
)

func TestFind(t *testing.T) {
	const answer, other = `{"ok":false,"why":"func() { \"{}\" }"}`, `{"ok":true,"why":"An example."}`
	strict := schema.New([]byte(`{"type":"object","required":["ok","why"],"properties":{"ok":{"type":"boolean"}}}`))
	for _, text := range []string{
		answer, "It returns {} here.\n```json\n" + answer + "\n```\nUse map[string]any{} or ${HOME}.",
		"```go\nif a {\n```\n```json\n{\"port\": 80}\n```\n```\n" + answer + "\n```\n}",
		`It writes {"ok": and stops. ` + answer, `It starts with {" and then ` + answer, "{" + answer + "}",
		`It says {"ok":true}. ` + answer, answer + ` It ends in {"a`, answer + "\nAgain: " + strings.Replace(answer, ":", ": ", 1),
		strings.Repeat(`{"a":`, 50_000) + " so " + answer,
	} {
		if got, err := strict.Find(text); string(got) != answer {
			t.Errorf("Find(%.200s) = %s, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"No { object }.":                         "no JSON object",
		other + " but " + answer:                 "differ",
		answer + " and not " + other:             "differ",
		other + ` but {"ok":"no","why":"Real."}`: "only one",
		other + ` but {"ok":no,"why":"Real."}`:   "not valid JSON",
		other + ` but {"ok":false,"why":"Cut`:    "not valid JSON",
		`{"ok":false,"why":"Cut","x":` + other:   "not valid JSON",
		`{"a long":"thing"} {"ok":true} {}`:      "why",
	} {
		if got, err := strict.Find(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Find(%s) = %s, %v; want an error about %q", text, got, err, want)
		}
	}
	if got, err := schema.New([]byte(`{"type":"object"}`)).Find("Not {} but " + answer + ", not { }."); string(got) != answer {
		t.Errorf("with no required member: %s, %v", got, err)
	}
}
