package wire

import (
	"errors"
	"strings"
	"testing"

	"coagent8/internal/contract"
)

func TestAnswerJoinsMessagesAndEmitsEachPartOnce(t *testing.T) {
	t.Parallel()
	var emitted string
	answer := Answer{Emit: func(event contract.Event) { emitted += event.Text }}
	err := errors.Join(
		answer.Add("Let me "), answer.Complete("Let me look."),
		answer.Complete(""),
		answer.Complete("Not streamed."),
		answer.Add("Abandon"), answer.Complete("Retried."),
	)
	const want = "Let me look.\n\nNot streamed.\n\nAbandon\n\nRetried."
	if err != nil || answer.Text() != want || emitted != want || answer.Last() != "Retried." {
		t.Errorf("text %q, emitted %q, last %q, error %v", answer.Text(), emitted, answer.Last(), err)
	}
}

func TestAnswerKeepsWholeCharactersUpToTheBound(t *testing.T) {
	t.Parallel()
	var answer Answer
	if err := answer.Add(strings.Repeat("x", contract.MaxAnswer-3)); err != nil {
		t.Fatal(err)
	}
	if err := answer.Add("éé"); !contract.HasCode(err, contract.BufferLimit) || !strings.HasSuffix(answer.Text(), "xé") {
		t.Errorf("past the bound: %v, with %d bytes kept", err, len(answer.Text()))
	}
	if err := answer.Add("x"); err != nil {
		t.Errorf("the last byte that fits: %v", err)
	}
	answer.Break()
	if err := answer.Add("x"); !contract.HasCode(err, contract.BufferLimit) || len(answer.Text()) != contract.MaxAnswer {
		t.Errorf("a message after the bound: %v, with %d bytes kept", err, len(answer.Text()))
	}
}
