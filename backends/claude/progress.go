package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

const (
	// syntheticModel marks a message that the CLI wrote itself.
	syntheticModel = "<synthetic>"
	// loginRetryLimitMS is the longest wait for a retry after a 401.
	loginRetryLimitMS = 3000
)

// progress is the state of one turn. It does no I/O of its own.
type progress struct {
	turn     backends.Turn
	profile  profile
	promptID string

	reply backends.Reply
	// answer is all that the model said, and closing its last message.
	answer   wire.Answer
	closing  closingMessage
	cause    failure
	requests requests
	// attempt is the input of the latest call of structuredTool, and answering its id.
	attempt   json.RawMessage
	answering string

	confirmed, loginRetried, ended bool
}

func newProgress(turn backends.Turn, allowed profile) *progress {
	if turn.Emit == nil {
		turn.Emit = func(contract.Event) {}
	}
	if len(turn.Schema) > 0 {
		allowed.tools = append(slices.Clip(allowed.tools), structuredTool)
	}
	return &progress{turn: turn, profile: allowed, promptID: newUUID(), answer: wire.Answer{Emit: turn.Emit}}
}

// observe takes the next event. An error ends the turn.
func (p *progress) observe(e *event) error {
	p.meter(e)
	switch {
	case e.Type == "system":
		return p.system(e)
	case e.Type == "rate_limit_event":
		p.reply.Quota = cmp.Or(e.RateLimit.quota(), p.reply.Quota)
		if e.RateLimit.rejected() {
			p.cause.resetAt = e.RateLimit.resetAt()
		}
		if e.RateLimit.Overage {
			p.warn("Claude Code's plan limit is used up, so this turn was paid for as extra usage.")
		}
	case e.Type == "assistant" && (e.Error != "" || e.Message.Model == syntheticModel):
		p.cause.kind = e.Error
	case p.isResult(e):
		return p.finish(e)
	case e.Type == "user":
		p.toolResults(e.Message)
	case e.Type != "assistant" && e.Type != "stream_event":
	case !p.confirmed:
		return unconfirmed("the model began before the profile was stated")
	case e.Type == "assistant":
		return p.message(e.Message)
	default:
		return p.stream(e.Stream)
	}
	return nil
}

func (p *progress) system(e *event) error {
	switch e.Subtype {
	case "init":
		return p.begin(e)
	case "api_retry":
		return p.retry(e)
	case "status":
		if e.Status == "compacting" {
			p.activity("compacting the conversation")
		}
	case "model_fallback", "model_refusal_fallback":
		p.warn("Claude Code moved this turn to another model than the one it began with.")
	}
	return nil
}

func (p *progress) begin(init *event) error {
	if err := p.profile.confirm(init); err != nil {
		return err
	}
	switch {
	case p.confirmed:
		return nil
	case p.turn.Resume != "" && !strings.EqualFold(init.SessionID, p.turn.Resume):
		return sessionGone()
	case init.SessionID == "":
		return contract.Errorf(contract.ProtocolError, "Claude Code did not name its conversation. Run `claude update`.")
	}
	p.confirmed, p.reply.Conversation, p.reply.Model = true, init.SessionID, init.Model
	p.turn.Emit(contract.Event{Kind: contract.EventStarted, Text: init.SessionID})
	if p.profile.noCommands != "" {
		p.warn("Claude Code had no shell as a worker, so it could edit but not run tests. " + p.profile.noCommands)
	}
	return p.turn.Running(init.Model)
}

func (p *progress) retry(notice *event) error {
	if notice.ErrorStatus == http.StatusUnauthorized {
		// The first retry carries a refreshed token or a new key from the user's
		// helper. Later ones change nothing.
		if p.loginRetried || notice.RetryDelayMS > loginRetryLimitMS {
			return contract.Errorf(contract.AuthRequired,
				"Claude Code's login or API key was refused (HTTP 401). %s", loginHint)
		}
		p.loginRetried = true
	}
	p.answer.Break()
	if notice.ErrorStatus == 0 {
		p.activity("retrying after a connection failure")
	} else {
		p.activity(fmt.Sprintf("retrying after HTTP %d", notice.ErrorStatus))
	}
	return nil
}

func (p *progress) stream(e streamEvent) error {
	switch {
	case e.Type == "message_start":
		p.answer.Break()
		p.closing.begin("")
		p.reply.Model = cmp.Or(e.Message.Model, p.reply.Model)
		return p.turn.Running(e.Message.Model)
	case e.Type == "content_block_start" && e.Block.Type == "thinking":
		p.activity("thinking")
	case e.Delta.Type == "text_delta":
		return p.answer.Add(e.Delta.Text)
	case e.Type == "message_delta":
		p.stopped(e.Delta.StopReason)
	}
	return nil
}

// message takes finished blocks of a message; the CLI sends them one by one.
func (p *progress) message(message modelMessage) error {
	p.reply.Model = cmp.Or(message.Model, p.reply.Model)
	p.cause.kind, p.loginRetried = "", false
	if message.ID != p.closing.id {
		p.closing.begin(message.ID)
	}
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			if err := p.answer.Complete(block.Text); err != nil {
				return err
			}
			p.closing.blocks = append(p.closing.blocks, block.Text)
		case "tool_use":
			p.closing = closingMessage{}
			if block.Name == structuredTool {
				p.attempt = block.Input.whole
			}
			p.toolUse(block)
		}
	}
	p.stopped(message.StopReason)
	return nil
}

func (p *progress) stopped(reason string) {
	switch reason {
	case stoppedAtLimit, stoppedAtContext:
		p.closing.carry()
	case "refusal":
		p.warn("The provider's safeguards stopped part of the model's reply.")
	}
}

// isResult tells our prompt's result from one that the CLI gives unasked.
func (p *progress) isResult(e *event) bool {
	return e.Type == "result" && (e.PromptID == "" || e.PromptID == p.promptID)
}

func (p *progress) finish(result *event) error {
	p.ended = true
	for _, denial := range result.Denials {
		p.warn("Claude Code was kept from " + describeTool(denial.Tool, denial.Input, p.turn.Dir) +
			", which the profile or one of your own rules forbids.")
	}
	switch value := p.structuredAnswer(result); {
	case len(value) > contract.MaxAnswer:
		return wire.TooLong()
	case value != "":
		p.reply.Answer = value
		return nil
	// API failures come with the subtype "success".
	case result.IsError || result.Subtype != "success":
		return p.cause.explain(result)
	case !p.confirmed:
		return unconfirmed("it answered without stating the profile")
	case result.StopReason == stoppedAtLimit || result.StopReason == stoppedAtContext:
		return cutShort()
	case result.StopReason == "refusal" || result.TerminalReason != "" && result.TerminalReason != "completed":
		return contract.Errorf(contract.ProcessError, "Claude Code stopped before its answer was complete (%s, %s). Try again.",
			result.TerminalReason, result.StopReason)
	case strings.TrimSpace(result.Result) == "":
		return contract.Errorf(contract.ProtocolError, "Claude Code finished without an answer. Try again, or rephrase the request.")
	}
	p.reply.Answer = p.closing.text()
	if !strings.HasSuffix(strings.TrimSpace(p.reply.Answer), strings.TrimSpace(result.Result)) {
		p.reply.Answer = result.Result
		return p.answer.Complete(result.Result)
	}
	return nil
}

func (p *progress) activity(text string) {
	p.turn.Emit(contract.Event{Kind: contract.EventActivity, Text: text})
}

func (p *progress) warn(text string) {
	const mostWarnings = 5
	if len(p.reply.Warnings) < mostWarnings && !slices.Contains(p.reply.Warnings, text) {
		p.reply.Warnings = append(p.reply.Warnings, text)
	}
}

// closingMessage rebuilds the model's last message. The result's own text will
// not do: at the output limit the CLI has the model go on in a new message, and
// then reports only that last piece.
type closingMessage struct {
	id      string
	carried string
	blocks  []string
}

func (m *closingMessage) begin(id string) { m.id, m.blocks = id, nil }

// carry keeps the text so far as the start of the next message.
func (m *closingMessage) carry() { m.carried, m.blocks = m.text(), nil }

func (m *closingMessage) text() string { return m.carried + strings.Join(m.blocks, "\n\n") }
