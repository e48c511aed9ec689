package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"coagent8/fixtures/world"
)

const closedSchema = `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"],"additionalProperties":false}`

type withData struct {
	Answer  string
	Data    json.RawMessage
	Members []withData
}

func (d withData) data() string { return strings.Join(strings.Fields(string(d.Data)), "") }

// schemasGiveData tries a schema that a CLI takes itself, and two that it may not.
func schemasGiveData(t *testing.T, w *world.World) {
	for source, value := range map[string]string{
		closedSchema: `{"n":1}`,
		"\ufeff" + `{"$schema":"https://json-schema.org/draft/2020-12/schema","properties":{"n":{"minimum":2}}}`: `{"n":2}`,
		`{"type":"array","items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"integer"}}}`:                         `[3]`,
	} {
		w.Write("s.json", source)
		say(w, reply{Text: value})
		members := decode[withData](t, exits(t, w.Run("consult", "--json", "--schema", "s.json", "--panel", "codex,claude", "q"), 0)).Members
		equal(t, "data", members[0].data()+members[1].data(), value+value)
		turns := w.Model.Requests()
		equal(t, "given to the CLI", turns[len(turns)-1].Structured, source == closedSchema)
	}
	modelCalls(t, w, 6)
}

func TestSchemasGiveData(t *testing.T) {
	t.Parallel()
	schemasGiveData(t, world.New(t, "codex", "claude"))
}

func TestAnAnswerThatMissesItsSchema(t *testing.T) {
	t.Parallel()
	w := world.New(t, "codex")
	ask := func(source string, code int, wants ...string) withData {
		t.Helper()
		w.Write("s.json", source)
		return decode[withData](t, exits(t, w.Run("consult", "--json", "--schema", "s.json", "q"), code, wants...))
	}
	ask(`{"$ref":"other.json"}`, 2, "nothing is fetched")
	ask(`{"type":"lisst"}`, 2, "cannot be used")
	ask(`{`, 2, "not valid JSON")
	modelCalls(t, w, 0)

	say(w, reply{Text: `{"n":"one"}`}, reply{Text: "Here:\n```json\n{\"n\":1}\n```"})
	equal(t, "data", ask(closedSchema, 0).data(), `{"n":1}`)
	contains(t, modelCalls(t, w, 2)[1].Prompt, "n: must be a whole number")

	say(w, reply{Text: "I would rather not."})
	failed := ask(closedSchema, 3, "PROTOCOL_ERROR")
	contains(t, failed.Answer, "I would rather not.")
	equal(t, "data", failed.data(), "")
	modelCalls(t, w, 4)

	say(w, reply{Text: `{"found":["use \u0073k-ant-api03-` + strings.Repeat("aB3x", 12) + `"]}`})
	equal(t, "data", ask(`{"type":"object"}`, 0).data(), `{"found":["use[REDACTED]"]}`)
}
