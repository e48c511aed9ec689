package conformance

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/internal/contract"
)

func failureChecks() []check {
	return []check{
		{"cancel while stalled midway", cancelKeepsTextAndConversation},
		{"cancel before any reply", cancelEndsASilentRequest},
		{"cancel before the start", cancelledTurnCallsNoModel},
		{"401", rejectedLoginEndsTheTurn},
		{"usage limit", usageLimitIsRateLimited},
		{"unknown model", unknownModelIsUnavailable},
		{"retry notice", retryIsNotFatal},
		{"blank answer", blankAnswerIsAnError},
		{"oversized answer", oversizedAnswerIsAnError},
		{"missing workspace", missingWorkspaceIsAnError},
	}
}

func cancelKeepsTextAndConversation(t *testing.T, r *rig) {
	r.script(modelserver.Reply{Text: "So far", Stall: make(chan struct{})}, modelserver.Reply{Text: "The rest."})
	out := r.stopOnText(t, "Take your time.")
	out.wantPartial(t, "So far")
	r.wantHangUp(t)
	if out.Conversation == "" {
		t.Fatal("the cancelled turn named no conversation")
	}
	r.run(bounded(t), t, backends.Turn{Prompt: "Go on.", Resume: out.Conversation}).wantAnswer(t, "The rest.")
}

func cancelEndsASilentRequest(t *testing.T, r *rig) {
	ctx, stop := context.WithCancelCause(bounded(t))
	defer stop(nil)
	r.Model.Script(func(request modelserver.Request) modelserver.Reply {
		stop(errStopped)
		<-request.Gone
		return modelserver.Reply{}
	})
	if out := r.run(ctx, t, backends.Turn{Prompt: "Hello?"}); !errors.Is(out.err, errStopped) {
		t.Errorf("Run returned %v, want the context's cause", out.err)
	}
	r.wantHangUp(t)
}

func (r *rig) wantHangUp(t *testing.T) {
	t.Helper()
	select {
	case <-r.lastRequest(t).Gone:
	case <-bounded(t).Done():
		t.Error("the model request is still open")
	}
}

func cancelledTurnCallsNoModel(t *testing.T, r *rig) {
	ctx, stop := context.WithCancelCause(t.Context())
	stop(errStopped)
	if out := r.run(ctx, t, backends.Turn{Prompt: "Never mind."}); !errors.Is(out.err, errStopped) {
		t.Errorf("Run returned %v, want the context's cause", out.err)
	}
	r.wantNoModelCall(t)
}

func rejectedLoginEndsTheTurn(t *testing.T, r *rig) {
	r.script(modelserver.Reply{Status: http.StatusUnauthorized})
	if err := r.ask(t, "Hello?").wantError(t, contract.AuthRequired); err.Retryable {
		t.Error("a rejected login is marked retryable")
	}
	// Left alone, the CLIs try six times or more.
	if n := len(r.Model.Requests()); n > 4 {
		t.Errorf("the turn sat through %d rejections", n)
	}
}

func usageLimitIsRateLimited(t *testing.T, r *rig) {
	r.script(modelserver.Reply{UsageLimit: true})
	out := r.ask(t, "Hello?")
	if err := out.wantError(t, contract.RateLimited); !err.Retryable {
		t.Error("a usage limit is not marked retryable")
	}
	if out.Answer != "" {
		t.Errorf("the CLI's message was taken for the model's: %q", out.Answer)
	}
}

func unknownModelIsUnavailable(t *testing.T, r *rig) {
	r.script(modelserver.Reply{Status: http.StatusNotFound})
	r.run(bounded(t), t, backends.Turn{Prompt: "Hello?", Model: "no-such-model"}).wantError(t, contract.ModelUnavailable)
}

func retryIsNotFatal(t *testing.T, r *rig) {
	if r.Live {
		r.script(modelserver.Reply{Status: http.StatusInternalServerError}, modelserver.Reply{Text: "Second try."})
	} else {
		r.script(modelserver.Reply{Text: "Second try.", Fault: modelserver.RetryNotice})
	}
	r.ask(t, "Hello?").wantAnswer(t, "Second try.")
}

func blankAnswerIsAnError(t *testing.T, r *rig) {
	r.script(modelserver.Reply{Text: " \n"})
	r.ask(t, "Hello?").wantError(t, contract.ProtocolError, contract.ProcessError)
}

func oversizedAnswerIsAnError(t *testing.T, r *rig) {
	var fragments []string
	for count := 0; len(fragments) < 17; {
		// Numbered, because Gemini CLI stops a model that repeats itself.
		var fragment []byte
		for ; len(fragment) < contract.MaxAnswer/16; count++ {
			fragment = fmt.Appendf(fragment, "and on, %d ", count)
		}
		fragments = append(fragments, string(fragment))
	}
	r.script(modelserver.Reply{Fragments: fragments})
	out := r.ask(t, "Tell me everything.")
	out.wantError(t, contract.BufferLimit)
	out.wantPartial(t, "and on, ")
	if len(out.Answer) > contract.MaxAnswer {
		t.Errorf("the text so far has %d bytes, over the bound", len(out.Answer))
	}
}

func missingWorkspaceIsAnError(t *testing.T, r *rig) {
	out := r.run(bounded(t), t, backends.Turn{Prompt: "Hello?", Dir: filepath.Join(r.Repo, "vanished")})
	// The system reports a missing directory much as it does a missing program.
	if err := out.wantError(t, contract.WorkspaceInvalid, contract.ProcessError); !strings.Contains(err.Message, "vanished") {
		t.Errorf("the error does not name the folder: %s", err.Message)
	}
	r.wantNoModelCall(t)
}
