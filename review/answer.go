// Package review is the policy of a review: what the reviewer is asked, what
// counts as an answer, and the verdict. It does no I/O.
package review

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"coagent8/internal/schema"
	"coagent8/internal/text"
	"coagent8/security"
)

// The schema keeps to what every CLI's structured output accepts: no $schema
// key, no optional member, no bounds.
//
//go:embed answer.schema.json
var answerSchema []byte

var validator = schema.New(answerSchema)

// Schema describes the reviewer's answer.
func Schema() json.RawMessage { return answerSchema }

// Assessment is a reviewer's valid answer. It is a claim, not a verdict.
type Assessment struct {
	Coverage string    `json:"coverage"`
	Verdict  string    `json:"verdict"`
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`
}

// Complete reports whether the reviewer says that it read everything.
func (a Assessment) Complete() bool { return a.Coverage == "COMPLETE" }

// Parse finds and validates the answer in a model's text, and cleans it.
func Parse(answer string) (Assessment, error) {
	// A model may repeat the form that it was shown, which is no second answer.
	form := answerFormat[strings.IndexByte(answerFormat, '{') : strings.LastIndexByte(answerFormat, '}')+1]
	object, err := validator.Find(strings.ReplaceAll(answer, form, ""))
	if err != nil {
		return Assessment{}, errors.New(text.Clip(security.Clean(err.Error()), 1000))
	}
	var parsed Assessment
	if err := json.Unmarshal(object, &parsed); err != nil {
		return Assessment{}, errors.New("a line is not a plain whole number")
	}
	parsed.Summary = clean(parsed.Summary)
	for i := range parsed.Findings {
		f := &parsed.Findings[i]
		f.File, f.Problem, f.Evidence, f.Fix = clean(f.File), clean(f.Problem), clean(f.Evidence), clean(f.Fix)
		if f.Line = max(f.Line, 0); f.Problem == "" {
			return Assessment{}, fmt.Errorf("findings[%d].problem: must not be empty", i)
		}
	}
	if parsed.Summary == "" {
		return Assessment{}, errors.New("summary: must not be empty")
	}
	return parsed, nil
}

func clean(untrusted string) string { return strings.TrimSpace(security.Clean(untrusted)) }
