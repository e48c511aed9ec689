package conformance

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/internal/contract"
)

func turnChecks() []check {
	return []check{
		{"answer and events", answersAndStreams},
		{"model and effort", modelAndEffortReachTheModel},
		{"resume", resumeKeepsHistoryAndCountsOneTurn},
		{"unknown conversation", unknownConversationIsRefused},
		{"read a file", readsAFile},
		{"300 KB prompt", promptArrives(strings.Repeat("żółw \"%PATH%\" $(id) <&>\n", 12_000) + "end")},
		{"prompt like a flag", promptArrives("--version")},
		{"prompt like a command", promptArrives("/clear")},
		{"prompt like a file mention", fileMentionStaysText},
		{"debug log", debugLogHasTrafficAndNoSecret},
		{"answer about rate limits", answerIsNeverClassified},
	}
}

func answersAndStreams(t *testing.T, r *rig) {
	const answer = "Use a mutex, naïvely: 🔒"
	r.script(modelserver.Reply{Fragments: []string{"Use a ", "mutex, ", "naïvely: 🔒"}})
	out := r.ask(t, "How do I guard this map?")
	out.wantAnswer(t, answer)

	if started := out.texts(contract.EventStarted); out.Conversation == "" || !slices.Equal(started, []string{out.Conversation}) {
		t.Errorf("started events = %q, want one with the conversation %q", started, out.Conversation)
	}
	if len(out.events) == 0 || out.events[0].Kind != contract.EventStarted {
		t.Errorf("events = %+v, want the started event first", out.events)
	}
	if strings.TrimSpace(out.streamed()) != answer || len(out.texts(contract.EventText)) < 3 {
		t.Errorf("text events = %q, want the answer in its fragments", out.texts(contract.EventText))
	}
	request := r.lastRequest(t)
	if !strings.Contains(request.Prompt, "How do I guard this map?") {
		t.Errorf("the model got the prompt %q", request.Prompt)
	}
	if request.Dir != r.Repo {
		t.Errorf("the CLI ran in %q, want %q", request.Dir, r.Repo)
	}
	if out.Model != "" && out.Model != r.Provider+request.Model {
		t.Errorf("Model = %q, but %q ran", out.Model, request.Model)
	}
	if n := len(r.Model.Requests()); n != 1 {
		t.Errorf("the model was called %d times, want once", n)
	}
}

func modelAndEffortReachTheModel(t *testing.T, r *rig) {
	if r.NoEfforts {
		modelReachesTheModelAndEffortIsRefused(t, r)
		return
	}
	probe := r.probe(t)
	i := slices.IndexFunc(probe.Models, func(m contract.Model) bool {
		return m.ID != probe.DefaultModel && len(m.Efforts) > 1
	})
	if i < 0 {
		t.Fatalf("no model but the default offers a choice of efforts: %+v", probe.Models)
	}
	model := probe.Models[i]
	// Of two efforts, at least one is not the default.
	for _, effort := range slices.Concat(r.Efforts, model.Efforts)[:2] {
		out := r.run(bounded(t), t, backends.Turn{Prompt: "Which are you?", Model: model.ID, Effort: effort})
		out.wantAnswer(t, "ok")
		request := r.lastRequest(t)
		want := model.ID
		if r.EffortInModelID {
			want = want[:strings.LastIndex(want, "-")+1] + effort
		} else if request.Effort != effort {
			t.Errorf("the model got effort %q, want %q", request.Effort, effort)
		}
		if request.Model != want || out.Model != want {
			t.Errorf("%q ran and %q was reported, want %q", request.Model, out.Model, want)
		}
	}
}

func modelReachesTheModelAndEffortIsRefused(t *testing.T, r *rig) {
	probe := r.probe(t)
	model := probe.Models[len(probe.Models)-1]
	if r.OtherModel != "" {
		model = contract.Model{ID: r.OtherModel}
	}
	if model.ID == probe.DefaultModel || len(model.Efforts) > 0 {
		t.Fatalf("the last model is the default, or has efforts: %+v", probe.Models)
	}
	r.run(bounded(t), t, backends.Turn{Prompt: "Think hard.", Model: model.ID, Effort: "high"}).wantError(t, contract.ModelUnavailable)
	r.wantNoModelCall(t)
	conversation := ""
	for _, which := range []string{"first", "resumed"} {
		out := r.run(bounded(t), t, backends.Turn{Prompt: "Which are you?", Model: model.ID, Resume: conversation})
		out.wantAnswer(t, "ok")
		if ran := r.Provider + r.lastRequest(t).Model; ran != model.ID || out.Model != model.ID {
			t.Errorf("in the %s turn %q ran and %q was reported, want %q", which, ran, out.Model, model.ID)
		}
		conversation = out.Conversation
	}
}

func resumeKeepsHistoryAndCountsOneTurn(t *testing.T, r *rig) {
	r.script(
		modelserver.Reply{Text: "Noted, a heron.", Usage: &modelserver.Usage{Input: 1000, Cached: 300, Output: 50}},
		modelserver.Reply{Text: "It was a heron.", Usage: &modelserver.Usage{Input: 1200, Cached: 900, Output: 7}},
	)
	first := r.ask(t, "Remember the grey bird.")
	first.wantAnswer(t, "Noted, a heron.")
	first.wantUsage(t, contract.Usage{Input: 1000, Cached: 300, Output: 50})

	second := r.run(bounded(t), t, backends.Turn{Prompt: "Which bird?", Resume: first.Conversation})
	second.wantAnswer(t, "It was a heron.")
	second.wantUsage(t, contract.Usage{Input: 1200, Cached: 900, Output: 7})
	if second.Conversation != first.Conversation {
		t.Errorf("the conversation changed from %q to %q", first.Conversation, second.Conversation)
	}
	if strings.Contains(second.streamed(), "Noted") {
		t.Errorf("the earlier answer was streamed again: %q", second.streamed())
	}
	for _, earlier := range []string{"Remember the grey bird.", "Noted, a heron."} {
		if !strings.Contains(r.lastRequest(t).Transcript, earlier) {
			t.Errorf("%q from the first turn did not reach the model", earlier)
		}
	}
}

func (o outcome) wantUsage(t *testing.T, want contract.Usage) {
	t.Helper()
	if diff := cmp.Diff(&want, o.Usage); diff != "" {
		t.Errorf("Usage (-want +got):\n%s", diff)
	}
}

func unknownConversationIsRefused(t *testing.T, r *rig) {
	out := r.run(bounded(t), t, backends.Turn{Prompt: "Go on.", Resume: r.IDPrefix + "0193a5c2-7b1e-7c40-9d52-3f6e8a1b2c4d"})
	out.wantError(t, contract.SessionInvalid)
	if out.Answer != "" || len(out.texts(contract.EventStarted)) != 0 {
		t.Errorf("a fresh conversation was reported: answer %q, events %+v", out.Answer, out.events)
	}
}

func readsAFile(t *testing.T, r *rig) {
	const content = "the tide turns at four"
	r.Write("notes.txt", content+"\n")
	r.script(
		modelserver.Reply{Text: "Let me look.", Read: filepath.Join(r.Repo, "notes.txt")},
		modelserver.Reply{Text: "At four."},
	)
	out := r.ask(t, "When does it turn?")
	out.wantAnswer(t, "At four.")
	out.wantUsage(t, contract.Usage{Input: 200, Cached: 80, Output: 20})

	if results := strings.Join(r.lastRequest(t).ToolResults, "\n"); !strings.Contains(results, content) {
		t.Errorf("the model got the tool results %q, want the file", results)
	}
	if got, want := strings.TrimSpace(out.streamed()), "Let me look.\n\nAt four."; got != want {
		t.Errorf("streamed %q, want %q", got, want)
	}
	activity := strings.Join(out.texts(contract.EventActivity), "; ")
	if !strings.Contains(activity, "notes.txt") || strings.Contains(activity, content) || strings.Contains(activity, "\n") {
		t.Errorf("activity = %q, want single lines that name the file and hold none of it", activity)
	}
}

func promptArrives(prompt string) func(*testing.T, *rig) {
	return func(t *testing.T, r *rig) {
		r.ask(t, prompt).wantAnswer(t, "ok")
		if got := r.lastRequest(t).Prompt; !strings.Contains(got, prompt) {
			t.Errorf("the model got %d bytes (%.80q), want the %d of the prompt", len(got), got, len(prompt))
		}
	}
}

func fileMentionStaysText(t *testing.T, r *rig) {
	r.Write("notes.txt", "the tide turns at four\n")
	promptArrives("@notes.txt")(t, r)
	if strings.Contains(r.lastRequest(t).Transcript, "the tide turns") {
		t.Error("the CLI inlined the file")
	}
}

func answerIsNeverClassified(t *testing.T, r *rig) {
	const answer = "Error 429: rate limit exceeded, usage limit or quota reached. 401 Unauthorized: authentication required."
	r.script(modelserver.Reply{Text: answer})
	r.ask(t, "Which errors does the client handle?").wantAnswer(t, answer)
}
