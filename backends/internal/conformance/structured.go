package conformance

import (
	_ "embed"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
)

//go:embed answer.schema.json
var answerSchema []byte

const (
	validAnswer = `{"coverage":"COMPLETE","verdict":"BLOCKED","summary":"A \"naïve\" <lock>.","findings":[` +
		`{"severity":"P1","file":"a.go","line":3,"problem":"A race.","evidence":"m[k]++","fix":"Lock it."}]}`
	invalidAnswer = `{"verdict":"FINE"}`
	proseAnswer   = "It looks fine to me."
	repairPrompt  = "Answer again, to the schema."
)

func structuredChecks() []check {
	return []check{
		{"schema: valid answer", structuredAnswerArrives},
		{"schema: after a tool call", structuredAnswerLeavesOutNarration},
		{"schema: prose, then a repair", repairFollows(proseAnswer)},
		{"schema: wrong shape, then a repair", repairFollows(invalidAnswer)},
		{"schema: lasts one turn", schemaAndValueLastOneTurn},
	}
}

func (r *rig) askStructured(t *testing.T, prompt, resume string) outcome {
	t.Helper()
	before := len(r.Model.Requests())
	out := r.run(bounded(t), t, backends.Turn{Prompt: prompt, Resume: resume, Schema: answerSchema})
	requests := r.Model.Requests()[before:]
	t.Logf("model calls for %q: %d", prompt, len(requests))
	for _, request := range requests {
		if !request.Structured {
			t.Error("the schema did not reach the model")
		}
	}
	return out
}

// wantValidAnswer ignores spacing, escapes and the order of keys.
func (o outcome) wantValidAnswer(t *testing.T) {
	t.Helper()
	if o.err != nil {
		t.Fatalf("Run: %v", o.err)
	}
	var values [2]any
	for i, text := range []string{validAnswer, o.Answer} {
		if err := json.Unmarshal([]byte(text), &values[i]); err != nil {
			t.Fatalf("%.200q is not JSON: %v", text, err)
		}
	}
	if diff := cmp.Diff(values[0], values[1]); diff != "" {
		t.Errorf("Answer (-want +got):\n%s", diff)
	}
}

func structuredAnswerArrives(t *testing.T, r *rig) {
	r.script(modelserver.Reply{Text: validAnswer})
	r.askStructured(t, "Review this.", "").wantValidAnswer(t)
	if n := len(r.Model.Requests()); n != 1 {
		t.Errorf("the model was called %d times, want once", n)
	}
}

func structuredAnswerLeavesOutNarration(t *testing.T, r *rig) {
	r.Write("a.go", "package a\n")
	r.script(
		modelserver.Reply{Text: "Let me look.", Read: filepath.Join(r.Repo, "a.go")},
		modelserver.Reply{Text: validAnswer},
	)
	r.askStructured(t, "Review this.", "").wantValidAnswer(t)
}

// repairFollows scripts by the transcript and not by the count of calls, since
// a CLI may itself ask the model again within the first turn.
func repairFollows(first string) func(*testing.T, *rig) {
	return func(t *testing.T, r *rig) {
		r.Model.Script(func(request modelserver.Request) modelserver.Reply {
			if strings.Contains(request.Transcript, repairPrompt) {
				return modelserver.Reply{Text: validAnswer}
			}
			return modelserver.Reply{Text: first}
		})
		out := r.askStructured(t, "Review this.", "")
		out.wantAnswer(t, first)
		calls := int64(len(r.Model.Requests()))
		// Claude Code leaves out the call at which it gives up on the schema.
		if out.Usage == nil || out.Usage.Output < 10*max(calls-1, 1) || out.Usage.Output > 10*calls {
			t.Errorf("Usage = %+v, want that of %d calls", out.Usage, calls)
		}

		repaired := r.askStructured(t, repairPrompt, out.Conversation)
		repaired.wantValidAnswer(t)
		if repaired.Conversation != out.Conversation || !strings.Contains(r.lastRequest(t).Transcript, "Review this.") {
			t.Errorf("the repair ran in %q, without the history of %q", repaired.Conversation, out.Conversation)
		}
	}
}

func schemaAndValueLastOneTurn(t *testing.T, r *rig) {
	r.script(modelserver.Reply{Text: validAnswer}, modelserver.Reply{Text: proseAnswer})
	first := r.askStructured(t, "Review this.", "")
	first.wantValidAnswer(t)
	r.askStructured(t, "And now?", first.Conversation).wantAnswer(t, proseAnswer)

	r.run(bounded(t), t, backends.Turn{Prompt: "In words?", Resume: first.Conversation}).wantAnswer(t, proseAnswer)
	if r.lastRequest(t).Structured {
		t.Error("an earlier turn's schema reached the model")
	}
}
