package acp

import (
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

const (
	// maxOpenCalls bounds the memory for an agent that never ends its calls.
	maxOpenCalls = 1000
	maxUnasked   = 5
)

// chunk is a fragment of a message or of a thought.
type chunk struct {
	Content   sdk.ContentBlock `json:"content"`
	MessageID string           `json:"messageId"`
	Meta      struct {
		// Reset is how Gemini CLI starts a message again after a retry.
		Reset bool `json:"reset"`
		// Usage is how Qwen Code ends each request.
		Usage *sdk.Usage `json:"usage"`
	} `json:"_meta"`
}

// progress follows the prompts of one turn.
type progress struct {
	turn    backends.Turn
	session sdk.SessionId
	answer  wire.Answer
	// messageID is that of the latest chunk, if the agent gives ids.
	messageID string
	calls     map[sdk.ToolCallId]*toolCall
	// answered says that the model has spoken since it last used a tool.
	answered bool
	// refused is the call that we refused since it last spoke, if any.
	refused string
	// metered says that a usage_update has come, and unmetered that text has come
	// with none after it.
	metered, unmetered bool
	// restarted says that a message was started again.
	restarted bool
	// unasked are calls that the turn does not allow, made without asking.
	unasked []string
	// spend takes the usage of one request, and itemized says that it has.
	spend    func(contract.Usage)
	itemized bool

	// notices is the profile's. held may be notices, and noticed were. failure is an
	// error among them, after which the model has said nothing.
	notices       bool
	held, noticed []string
	failure       string
	// speaking says that the model's text has come since the last usage_update or
	// tool call, and usingTools that a tool call has come since the last usage_update.
	speaking, usingTools bool
}

func newProgress(turn backends.Turn, session sdk.SessionId) *progress {
	return &progress{turn: turn, session: session, answer: wire.Answer{Emit: turn.Emit}, calls: map[sdk.ToolCallId]*toolCall{}, spend: func(contract.Usage) {}}
}

func (p *progress) report(activity string) {
	p.turn.Emit(contract.Event{Kind: contract.EventActivity, Text: activity})
}

// update takes a session/update. A cut line has no params.
func (p *progress) update(line wire.Line, params json.RawMessage) error {
	if id := line.Peek("params", "sessionId"); id != "" && id != string(p.session) {
		return nil // A subagent's.
	}
	switch line.Peek("params", "update", "sessionUpdate") {
	case "agent_message_chunk":
		if line.Cut {
			return wire.TooLong()
		}
		return p.say(decode[chunk](params))
	case "agent_thought_chunk":
		if strings.HasPrefix(line.Peek("params", "update", "content", "text"), "[Retry ") {
			p.report("retrying the model request")
		}
	case "tool_call", "tool_call_update":
		if line.Cut {
			p.use(headOfCall(line))
			delete(p.calls, "") // The next call whose id is cut off is another.
			return nil
		}
		p.use(decode[sdk.ToolCallUpdate](params))
	case "usage_update":
		p.settle()
		p.metered, p.unmetered, p.usingTools = true, false, false
	}
	return nil
}

// headOfCall reads what precedes the bulk of a cut update.
func headOfCall(line wire.Line) (update sdk.ToolCallUpdate) {
	head := map[string]string{}
	for _, key := range []string{"toolCallId", "kind", "title", "status"} {
		if value := line.Peek("params", "update", key); value != "" {
			head[key] = value
		}
	}
	data, _ := json.Marshal(head)     // Strings cannot fail.
	_ = json.Unmarshal(data, &update) // What cannot be read stays empty.
	return update
}

// decode leaves empty what it cannot read: agents run ahead of the schema.
func decode[T any](params json.RawMessage) T {
	var notification struct {
		Update T `json:"update"`
	}
	_ = json.Unmarshal(params, &notification)
	return notification.Update
}

func (p *progress) say(c chunk) error {
	if c.Meta.Usage != nil {
		p.itemized = true
		p.spend(itemOf(*c.Meta.Usage))
	}
	if c.Content.Text == nil || c.Content.Text.Text == "" && !c.Meta.Reset {
		return nil
	}
	if c.Meta.Reset || c.MessageID != p.messageID {
		p.answer.Break()
	}
	p.messageID, p.restarted = c.MessageID, p.restarted || c.Meta.Reset
	return p.sift(c.Content.Text.Text)
}

// add takes the model's own text.
func (p *progress) add(text string) error {
	if strings.TrimSpace(text) != "" {
		p.answered, p.unmetered, p.speaking, p.refused = true, true, true, ""
		p.dismissFailure()
	}
	return p.answer.Add(text)
}

func (p *progress) use(update sdk.ToolCallUpdate) *toolCall {
	p.settle()
	p.usingTools = true
	call, known := p.calls[update.ToolCallId]
	if !known {
		if len(p.calls) >= maxOpenCalls {
			clear(p.calls)
		}
		call = &toolCall{}
		p.calls[update.ToolCallId] = call
	}
	before := call.activity(p.turn.Dir)
	pathless := len(call.paths) == 0
	call.merge(update)
	// opencode announces a call before it knows the path.
	if now := call.activity(p.turn.Dir); !known || pathless && len(call.paths) > 0 && now != before {
		p.report(now)
	}
	if !known {
		p.answer.Break()
		p.answered = p.answered && call.mayFollowAnswer()
	}
	status, _ := update.Status.Value()
	if status == sdk.ToolCallStatusCompleted && call.changes() && !call.permitted && !call.fits(p.turn) {
		if activity := call.activity(p.turn.Dir); len(p.unasked) < maxUnasked && !slices.Contains(p.unasked, activity) {
			p.unasked = append(p.unasked, activity)
		}
	}
	ended := status == sdk.ToolCallStatusCompleted || status == sdk.ToolCallStatusFailed
	p.turn.Use(call.told(update, p.turn.Dir, ended))
	if ended {
		delete(p.calls, update.ToolCallId)
	}
	return call
}

// permit decides a permission request.
func (p *progress) permit(request sdk.RequestPermissionRequest) bool {
	call := p.use(request.ToolCall)
	call.permitted = call.fits(p.turn) && offered(request.Options, sdk.PermissionOptionKindAllowOnce) >= 0
	if !call.permitted {
		p.refuse(call.activity(p.turn.Dir))
	}
	return call.permitted
}

func (p *progress) refuse(activity string) {
	p.answer.Break()
	p.answered, p.refused = false, activity
	p.report("refused: " + activity)
}
