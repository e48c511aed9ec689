package codex

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

// notice holds the parameters of every notification that we read.
type notice struct {
	rateLimits
	ThreadID   string     `json:"threadId"`
	TurnID     string     `json:"turnId"`
	ItemID     string     `json:"itemId"`
	Delta      string     `json:"delta"`
	Item       item       `json:"item"`
	Turn       turnState  `json:"turn"`
	TokenUsage tokenUsage `json:"tokenUsage"`
	Error      turnError  `json:"error"`
	WillRetry  bool       `json:"willRetry"`
	ToModel    string     `json:"toModel"`
}

type turnState struct {
	ID     string    `json:"id"`
	Status string    `json:"status"`
	Error  turnError `json:"error"`
}

// progress follows one turn through Codex's notifications.
type progress struct {
	emit                        func(contract.Event)
	running                     func(model string) error
	use                         func(backends.ToolCall)
	thread, turn, model, effort string

	said wire.Answer
	// streaming is the item whose text is arriving.
	streaming string
	// parts are the pieces of an answer that was given in several messages, and
	// final is the last message if it was not interim talk.
	parts []string
	final string

	meter     meter
	spent     func(model string, total *contract.Usage)
	quota     *contract.Quota
	warnings  []string
	commandOK bool
	unseen    unseen
	// commands are the ids of those that are running.
	commands map[string]bool

	// stopping says that the turn has failed already: only its cost and its end
	// still matter.
	stopping bool
	// outcome is nil until the turn has ended.
	outcome *turnState
}

func newProgress(emit func(contract.Event)) *progress {
	if emit == nil {
		emit = func(contract.Event) {}
	}
	return &progress{commands: map[string]bool{}, emit: emit, running: backends.Turn{}.Running, use: backends.Turn{}.Use, said: wire.Answer{Emit: emit}}
}

func (p *progress) opened(thread, model string) {
	p.thread, p.model = thread, model
	p.emit(contract.Event{Kind: contract.EventStarted, Text: thread})
}

func (p *progress) notified(method string, params json.RawMessage) error {
	var handle func(notice) error
	switch method {
	case "turn/started":
		handle = p.turnStarted
	case "turn/completed":
		handle = p.turnCompleted
	case "thread/tokenUsage/updated":
		handle = p.usageUpdated
	case "account/rateLimits/updated":
		handle = p.limitsUpdated
	case "model/rerouted":
		handle = p.rerouted
	case "item/agentMessage/delta":
		handle = p.whileRunning(p.delta)
	case "item/started":
		handle = p.whileRunning(p.itemStarted)
	case "item/completed":
		handle = p.whileRunning(p.itemCompleted)
	case "error":
		handle = p.whileRunning(p.retrying)
	case "mcpServer/startupStatus/updated", "hook/started":
		if p.stopping {
			return nil
		}
		return unconfirmed("it started an MCP server or a hook")
	default:
		return nil
	}
	var n notice
	if err := decode(method, params, &n); err != nil {
		return err
	}
	if p.thread != "" && n.ThreadID != "" && n.ThreadID != p.thread {
		return nil
	}
	return handle(n)
}

func (p *progress) whileRunning(handle func(notice) error) func(notice) error {
	if p.stopping || p.thread == "" {
		return func(notice) error { return nil }
	}
	return handle
}

func (p *progress) turnStarted(n notice) error {
	p.turn = n.Turn.ID
	return nil
}

func (p *progress) turnCompleted(n notice) error {
	p.turn, p.outcome = cmp.Or(p.turn, n.Turn.ID), &n.Turn
	return nil
}

func (p *progress) usageUpdated(n notice) error {
	if p.turn != "" && n.TurnID == p.turn {
		p.meter.thisTurn(n.TokenUsage)
		p.unseen.report(n.TokenUsage.Total, p.use)
		if p.spent != nil {
			p.spent(p.model, p.meter.usage)
		}
	} else {
		p.meter.earlierTurn(n.TokenUsage)
	}
	return nil
}

// limitsUpdated keeps the tightest window: each notice covers one of the plan's
// limits, and some cover none.
func (p *progress) limitsUpdated(n notice) error {
	p.quota = tighter(p.quota, n.tightest(time.Now()))
	return nil
}

func (p *progress) rerouted(n notice) error {
	if n.ToModel != "" && n.ToModel != p.model {
		p.warnings = append(p.warnings, "Codex moved this turn from "+p.model+" to "+n.ToModel+".")
		p.model = n.ToModel
	}
	if p.stopping {
		return nil
	}
	return p.running(n.ToModel)
}

func (p *progress) delta(n notice) error {
	if n.ItemID != p.streaming {
		p.said.Break()
	}
	p.streaming, p.final = n.ItemID, ""
	return p.said.Add(n.Delta)
}

func (p *progress) itemStarted(n notice) error {
	if n.Item.Type == "mcpToolCall" {
		return unconfirmed("it called an MCP tool")
	}
	if n.Item.Type == "commandExecution" {
		// What was said before a command is not the answer, whatever its phase.
		p.final, p.commands[n.Item.ID] = "", true
	}
	if call, ok := n.Item.call(false); ok {
		p.unseen.itemized(call)
		p.use(call)
	}
	if doing := n.Item.activity(); doing != "" {
		p.emit(contract.Event{Kind: contract.EventActivity, Text: doing})
	}
	return nil
}

func (p *progress) itemCompleted(n notice) error {
	if call, ok := n.Item.call(true); ok {
		p.unseen.itemized(call)
		p.use(call)
	}
	switch done := n.Item; done.Type {
	case "agentMessage":
		p.final = ""
		switch done.Phase {
		case "commentary":
		case "partial_answer":
			p.parts = append(p.parts, done.Text)
		default:
			p.final = done.Text
		}
		return p.said.Complete(done.Text)
	case "commandExecution":
		if !p.commandOK && done.failedInSandboxSetup() {
			return sandboxBroken(done.Output)
		}
		p.commandOK = p.commandOK || done.Status == "completed"
		// A command that began before the answer may well end after it.
		if !p.commands[done.ID] {
			p.final = ""
		}
		delete(p.commands, done.ID)
	}
	return nil
}

// retrying ends the turn where another try can only cost time or money. An error
// that Codex will not retry comes again in turn/completed.
func (p *progress) retrying(n notice) error {
	if !n.WillRetry {
		return nil
	}
	if n.Error.isUnauthorized() || n.Error.isOutputLimit() {
		return n.Error.classify(p.quota)
	}
	p.said.Break()
	p.emit(contract.Event{Kind: contract.EventActivity, Text: n.Error.retryActivity()})
	return nil
}

// verdict judges a turn that has ended.
func (p *progress) verdict() error {
	switch {
	case p.outcome.Status == "interrupted":
		return contract.Errorf(contract.ProcessError, "Codex interrupted the turn before it had answered. Try again.")
	case p.outcome.Status != "completed":
		return p.outcome.Error.classify(p.quota)
	case strings.TrimSpace(p.final) == "":
		return contract.Errorf(contract.ProtocolError, "Codex ended the turn without an answer. Try again, or reword the request.")
	}
	return nil
}

func (p *progress) reply(failure error) backends.Reply {
	answer := p.said.Text()
	if failure == nil {
		answer = strings.Join(append(p.parts, p.final), "\n\n")
	}
	return backends.Reply{
		Answer: answer, Conversation: p.thread, Model: p.model, Effort: p.effort,
		Usage: p.meter.usage, Quota: p.quota, Warnings: p.warnings,
	}
}
