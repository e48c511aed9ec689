// Package review is the policy of a review: what the reviewer is asked, what
// counts as an answer, and the verdict. It does no I/O.
package review

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"coagent8/internal/schema"
	"coagent8/internal/text"
	"coagent8/security"
)

// The schema keeps to what every CLI's structured output accepts: no $schema
// key, no optional member, no bounds.
//
//go:embed answer.schema.json
var answerSchema []byte

// An answer that lacks what Asks adds is valid, so that costs no repair turn.
var validator = sync.OnceValue(func() *schema.Schema { return schema.New(Asks{Originals: true, Suspicions: true}.schema(false)) })

// Schema describes the reviewer's answer.
func Schema() json.RawMessage { return answerSchema }

// Assessment is a reviewer's valid answer. It is a claim, not a verdict.
type Assessment struct {
	Coverage string    `json:"coverage"`
	Verdict  string    `json:"verdict"`
	Summary  string    `json:"summary"`
	Findings []Finding `json:"findings"`
	// Originals and Suspicions answer the Asks of those names.
	Originals  string    `json:"originals,omitempty"`
	Suspicions []Finding `json:"suspicions,omitempty"`
}

// Complete reports whether the reviewer says that it read everything.
func (a Assessment) Complete() bool { return a.Coverage == "COMPLETE" }

// Parse finds and validates the answer in a model's text, and cleans it.
func Parse(answer string) (Assessment, error) {
	// A model may repeat the form that it was shown, which is no second answer.
	form := answerFormat[strings.IndexByte(answerFormat, '{') : strings.LastIndexByte(answerFormat, '}')+1]
	object, err := validator().Find(strings.ReplaceAll(answer, form, ""))
	if err != nil {
		return Assessment{}, errors.New(text.Clip(security.Clean(err.Error()), 1000))
	}
	var parsed Assessment
	if err := json.Unmarshal(object, &parsed); err != nil {
		return Assessment{}, errors.New("a line is not a plain whole number")
	}
	parsed.Summary = clean(parsed.Summary)
	if err := cmp.Or(cleanFindings("findings", parsed.Findings), cleanFindings("suspicions", parsed.Suspicions)); err != nil {
		return Assessment{}, err
	}
	if parsed.Summary == "" {
		return Assessment{}, errors.New("summary: must not be empty")
	}
	return parsed, nil
}

func cleanFindings(member string, findings []Finding) error {
	for i := range findings {
		f := &findings[i]
		f.Suspicion, f.Proof = false, Proof{} // These are ours to say.
		f.File, f.Problem, f.Evidence, f.Fix = clean(f.File), clean(f.Problem), clean(f.Evidence), clean(f.Fix)
		if f.Line = max(f.Line, 0); f.Problem == "" {
			return fmt.Errorf("%s[%d].problem: must not be empty", member, i)
		}
	}
	return nil
}

func clean(untrusted string) string { return strings.TrimSpace(security.Clean(untrusted)) }
