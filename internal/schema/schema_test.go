package schema_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/internal/schema"
)

const source = `{"type": "object", "additionalProperties": false, "properties": {
	"mode": {"enum": ["sync", "async", null]},
	"timeout_ms": {"type": "integer", "minimum": 100, "maximum": 1800000},
	"price": {"type": ["number", "null"], "exclusiveMinimum": 0},
	"panel": {"type": "array", "minItems": 2, "items": {"type": "string", "minLength": 1, "maxLength": 3}},
	"handle": {"pattern": "^h"},
	"url": {"pattern": "^http", "patternErrorMessage": "must be a URL"},
	"scope": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]},
	"findings": {"items": {"$ref": "#/$defs/a%20b~1c"}}},
	"$defs": {"a b/c": {"required": ["title"], "additionalProperties": false, "properties": {"title": {}, "line": {}}}}}`

func TestCheckWordsEveryFault(t *testing.T) {
	t.Parallel()
	rules := schema.New([]byte(source))
	long := strings.Repeat("é", 60)
	for document, want := range map[string][]string{
		`{"mode": null, "timeout_ms": 1e3, "scope": "\"` + strings.Repeat("[", 99) + `"}`: nil,

		`[]`:                  {"the document must be an object, not a list"},
		`{"mode":`:            {"the document is not valid JSON: unexpected EOF"},
		`{"price": "1"}`:      {"price: must be a number, not a string"},
		`{"timeout_ms": 1.5}`: {"timeout_ms: must be a whole number, not a fraction"},
		`{"timeout_ms": 2e6, "price": 0, "mode": "asnyc"}`: {
			`mode: must be "sync" or "async", not "asnyc" (did you mean "async"?)`,
			"price: must be more than 0, not 0",
			"timeout_ms: must be at most 1800000, not 2000000",
		},
		`{"mode": "` + long + `x"}`: {`mode: must be "sync" or "async", not "` + long + `..."`},
		`{"timeout": 1}`:            {`timeout: is not a known key (did you mean "timeout_ms"?)`},
		`{"panel": [""]}`:           {"panel: must have at least 2 items, not 1", "panel[0]: must not be empty"},
		`{"panel": ["a","a",1,"a","a","a","a","a","a","a","long"]}`: {
			"panel[2]: must be a string, not a number", "panel[10]: must have at most 3 characters, not 4",
		},
		`{"handle": "x", "url": "x"}`: {`handle: must match ^h, which "x" does not`, "url: must be a URL"},
		`{"scope": 1}`:                {"scope: must be a string or a list, not a number"},
		`{"scope": [true]}`:           {"scope[0]: must be a string, not a boolean"},
		`{"findings": [{"x\ny": 1}]}`: {
			"findings[0].title: is required", `findings[0]."x\ny": is not a known key (known: line, title)`,
		},
		`{"price": 1e-99999999, "timeout_ms": 1e999}`: {"price: is a number out of range", "timeout_ms: is a number out of range"},
		strings.Repeat("[", 1000):                     {"the document is nested more than 64 levels deep"},
	} {
		var got []string
		for _, fault := range rules.Check([]byte(document)) {
			got = append(got, fault.String())
			if fault.UnknownKey != strings.Contains(fault.Message, "known key") {
				t.Errorf("UnknownKey is wrong in %#v", fault)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%.80s (-want +got):\n%s", document, diff)
		}
	}
}

func TestSchemasLoadNoFiles(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(path, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	url := "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	faults := schema.New([]byte(`{"$ref": "` + url + `"}`)).Check([]byte("{}"))
	if len(faults) != 1 || !strings.Contains(faults[0].Message, "schema is invalid") {
		t.Errorf("got %v", faults)
	}
}

func TestNearest(t *testing.T) {
	t.Parallel()
	candidates := []string{"codex", "claude", "agy", "session_handle", "model", "mode"}
	for word, want := range map[string]string{
		"cdoex": "codex", "Claude": "claude", "claude-code": "claude", "sessionHandle": "session_handle",
		"handle": "session_handle", "mode": "mode", "models": "model", "agi": "agy",
		"gemini": "", "": "", "a": "", strings.Repeat("codex", 100): "",
	} {
		if got := schema.Nearest(word, candidates); got != want {
			t.Errorf("Nearest(%.20q) = %q, want %q", word, got, want)
		}
	}
}
