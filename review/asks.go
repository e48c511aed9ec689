package review

import (
	"encoding/json"
	"strings"
)

// CalledFor is the one value of Assessment.Originals that excuses a failure of the original tests.
const CalledFor = "CALLED_FOR"

// Asks are what a reviewer answers besides its findings.
type Asks struct {
	// Originals asks whether the task calls for a change's edits to the tests.
	Originals bool
	// Suspicions asks for faults that it could not confirm, which a prover will try.
	Suspicions bool
}

// Schema describes the answer.
func (a Asks) Schema() json.RawMessage { return a.schema(true) }

func (a Asks) schema(required bool) []byte {
	whole := string(answerSchema)
	add := func(name, definition string) {
		whole = strings.Replace(whole, `"properties": {`, `"properties": {"`+name+`": `+definition+",", 1)
		if required {
			whole = strings.Replace(whole, `"required": [`, `"required": ["`+name+`", `, 1)
		}
	}
	if a.Suspicions {
		var parsed struct {
			Properties struct{ Findings json.RawMessage }
		}
		_ = json.Unmarshal(answerSchema, &parsed) // It is our own.
		add("suspicions", string(parsed.Properties.Findings))
	}
	if a.Originals {
		add("originals", `{"type": "string", "enum": ["`+CalledFor+`", "NOT_CALLED_FOR"]}`)
	}
	return []byte(whole)
}

// format ends a prompt.
func (a Asks) format() string {
	format := answerFormat
	if a.Originals {
		format += "\nAdd the member \"originals\": \"" + CalledFor + "\" only if the task itself calls for every way in which the original tests now fail, and say why in the summary. " +
			"Otherwise it is \"NOT_CALLED_FOR\": a test was bent, dropped or skipped to fit the code."
	}
	if a.Suspicions {
		format += "\nAdd the member \"suspicions\": a list in the form of findings, the likeliest first, of P1 or P2 faults that you suspect and could not confirm by reading. " +
			"Give as evidence the input that would show each. Another agent will try it with a test. They have no part in your verdict."
	}
	return format
}

// RepairPrompt asks once more, in the same conversation, for a valid answer.
func (a Asks) RepairPrompt(fault error) string {
	return "Your answer could not be used: " + fault.Error() + ". Give the same review again, with no further reading.\n\n" + a.format()
}
