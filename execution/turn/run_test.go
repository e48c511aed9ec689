package turn

import (
	"os"
	"strings"
	"testing"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/internal/debuglog"
)

func TestRunFails(t *testing.T) {
	type failure struct {
		prompt string
		reply  backends.Reply
		err    error
		code   contract.Code
		// conversation is the one that can still be continued.
		conversation string
	}
	forCases(t, map[string]failure{
		"a prompt over the CLI's limit": {prompt: strings.Repeat("ż", 11), code: contract.InputLimit},
		"a blank answer":                {reply: backends.Reply{Answer: " \x1b[0m\n", Conversation: "c"}, code: contract.ProtocolError, conversation: "c"},
		"a conversation that is gone":   {reply: backends.Reply{Conversation: "c"}, err: contract.Errorf(contract.SessionInvalid, "Gone."), code: contract.SessionInvalid},
	}, func(t *testing.T, c failure) {
		r := newRig(t, "")
		r.codex.traits.MaxPromptChars, r.codex.run = 10, replies(c.reply, c.err)
		if done := r.run(Want{}, Input{Prompt: c.prompt}); !contract.HasCode(done.Err(), c.code) || done.Conversation != c.conversation {
			t.Errorf("got %v, in the conversation %q", done.Err(), done.Conversation)
		}
	})
}

func TestTheAnswerIsCleanedInTheResultAndTheLog(t *testing.T) {
	t.Parallel()
	const key = "ghp_" + "Zq81Lm47Xv02Rt65Kd39Hs14Wb70Nc28Yf56"
	r, log := newRig(t, ""), debuglog.Open(t.TempDir(), "call")
	defer log.Close()
	r.codex.run = replies(backends.Reply{Answer: "Use " + key}, nil)
	ctx := debuglog.With(t.Context(), log)
	plan, err := r.Plan(ctx, Want{})
	must(t, err)
	if done := r.Runner.Run(ctx, plan, r.input(Input{})); done.Answer != "Use [REDACTED]" || done.Raw != "Use "+key {
		t.Errorf("got %q, from %q", done.Answer, done.Raw)
	}
	content, err := os.ReadFile(log.Path())
	must(t, err)
	for _, want := range []string{"plan: codex", `] turn: model "gpt-usual"`, "Use [REDACTED]"} {
		if !strings.Contains(string(content), want) {
			t.Errorf("the log lacks %q:\n%s", want, content)
		}
	}
}
