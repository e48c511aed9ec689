package acp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

// One of these starts every prompt. An agent runs a prompt that starts with / or
// $ as a command of its own, without asking; and its read-only mode may tell the
// model to write a plan.
const (
	readOnlyLead = "This turn is read-only. Give your answer in your reply; do not write a plan file or ask to change mode.\n\n"
	workerLead   = "This turn may edit files in the working directory.\n\n"
)

// recoveryPrompt is for an agent that ends its turn at a refusal.
const recoveryPrompt = "That tool call was refused: this turn does not allow it and nobody can approve it. " +
	"Do not try it again. Finish the previous request without it, and say what you could not do."

const maxRecoveries = 3

func (b backend) Run(ctx context.Context, cli backends.CLI, turn backends.Turn) (backends.Reply, error) {
	p, l := profileNamed(turn.Probe.Features...), launch{CLI: cli, turn: turn, arguments: slices.Clone(b.arguments)}
	if err := b.checkUnstoppable(p.unstoppable, l); err != nil {
		return backends.Reply{}, err
	}
	if p.confine != nil {
		if err := p.confine(&l); err != nil {
			return backends.Reply{}, err
		}
	}
	reply, err := b.attempt(ctx, p, l)
	if reply.Conversation == "" && contract.HasCode(err, contract.AuthRequired) {
		var again bool
		if l.CLI, again = geminiWithKey(l.CLI, turn); again {
			return b.attempt(ctx, p, l)
		}
	}
	return reply, err
}

// attempt runs the turn in one process. The reply names no conversation unless
// the prompt was sent.
func (b backend) attempt(ctx context.Context, agent profile, l launch) (backends.Reply, error) {
	turn := l.turn
	c, err := b.start(ctx, l.CLI, wire.Options{Args: l.arguments, Dir: turn.Dir, Hold: turn.Hold})
	if err != nil {
		return backends.Reply{}, err
	}
	c.profile, c.records = agent, l.records
	defer c.abort(turn.Grace)
	s, err := c.prepare(ctx, turn)
	if err != nil {
		return backends.Reply{}, err
	}
	reply := backends.Reply{Conversation: string(s.ID), Model: cmp.Or(turn.Model, agent.plainModel(s.model(), s.model().current))}
	// A loaded conversation keeps its model.
	if agent.modelVariable != "" && turn.Resume == "" {
		reply.Model = cmp.Or(reply.Model, turn.Probe.DefaultModel)
	}
	// Qwen Code's "default" names no effort.
	if effort := s.effort().current; effort != "default" {
		reply.Effort = effort
	}
	if reply.Model != routedModel {
		if err := turn.Running(reply.Model); err != nil {
			return backends.Reply{}, err
		}
	}
	turn.Emit(contract.Event{Kind: contract.EventStarted, Text: reply.Conversation})

	p := newProgress(turn, s.ID)
	c.progress, p.notices = p, agent.notices
	p.spend = func(usage contract.Usage) { spend(turn, &reply, usage) }
	err = c.converse(ctx, &reply)
	if agent.account != nil {
		err = cmp.Or(err, agent.account(ctx, c, &reply))
	}
	if reply.Answer = p.answer.Last(); err != nil {
		reply.Answer = p.answer.Text()
	}
	if reply.Model == routedModel {
		reply.Model = ""
	}
	if agent.name != "" && !l.flagged() {
		reply.Warnings = append(reply.Warnings, b.title()+" is not known to be version "+agent.firstVersion()+
			" or later, so it ran with only part of its profile, and may have had tools that this turn does not allow. Update it.")
	}
	for _, notice := range p.noticed {
		reply.Warnings = append(reply.Warnings, b.title()+" said: "+notice)
	}
	if len(p.unasked) > 0 {
		reply.Warnings = append(reply.Warnings, b.title()+" did what this turn does not allow, without asking: "+
			strings.Join(p.unasked, "; ")+". Set it to ask before it edits files or runs commands.")
	}
	if c.open == nil {
		c.conn.Finish(turn.Grace)
	}
	return reply, err
}

func (c *client) prepare(ctx context.Context, turn backends.Turn) (s *session, err error) {
	if err := c.initialize(ctx); err != nil {
		return nil, err
	}
	// A launcher may start another agent than it did for the probe.
	if name := cmp.Or(c.agent.AgentInfo, &sdk.Implementation{}).Name; profileNamed(name).name != c.profile.name {
		return nil, contract.Errorf(contract.SandboxUnavailable,
			"%s is not the agent that it was when last asked, so the turn was not run. Run `coagent8 doctor`, then try again.", c.title())
	}
	if turn.Resume == "" {
		s, err = c.newSession(ctx, turn.Dir)
	} else {
		s, err = c.oldSession(ctx, turn.Dir, sdk.SessionId(turn.Resume))
	}
	if err != nil {
		return nil, err
	}
	return s, c.configure(ctx, s, turn)
}

// converse leaves a final message in the progress, or fails.
func (c *client) converse(ctx context.Context, reply *backends.Reply) error {
	p := c.progress
	err := c.prompt(ctx, promptFor(p.turn), reply)
	for left := maxRecoveries; left > 0 && err == nil && p.refused != ""; left-- {
		p.report("asking for an answer without the refused action")
		err = c.prompt(ctx, recoveryPrompt, reply)
	}
	switch {
	case err != nil:
		return err
	case p.refused != "":
		return contract.Errorf(contract.PolicyDenied,
			"%s would not answer without an action that this turn refuses (%s). Put what it needs into the prompt, or ask another backend.", c.title(), p.refused)
	case !p.answered || strings.TrimSpace(p.answer.Last()) == "":
		return contract.Errorf(contract.ProtocolError, "%s finished without an answer. Try again, or rephrase the request.", c.title())
	}
	return c.geminiEnding(reply)
}

// promptFor carries the schema as text: the protocol has no structured output.
func promptFor(turn backends.Turn) string {
	prompt := readOnlyLead + turn.Prompt
	if turn.Write {
		prompt = workerLead + turn.Prompt
	}
	if len(turn.Schema) > 0 {
		prompt += "\n\nYour last message must be only JSON that fits this schema.\n<answer_schema>" + string(turn.Schema) + "</answer_schema>"
	}
	return prompt
}

// prompt adds the usage and the model to reply.
func (c *client) prompt(ctx context.Context, text string, reply *backends.Reply) error {
	var response promptResponse
	request := sdk.PromptRequest{SessionId: c.progress.session, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}}
	if err := c.call(ctx, sdk.AgentMethodSessionPrompt, request, &response); err != nil {
		return c.explain(err, "finish the turn")
	}
	c.count(response, reply)
	if c.progress.settle(); c.progress.failure != "" {
		return c.explain(&sdk.RequestError{Message: c.progress.failure}, "finish the turn")
	}
	if response.StopReason == sdk.StopReasonCancelled && c.progress.refused != "" {
		return nil // That is how some agents end at a refusal.
	}
	return c.stopFailure(response.StopReason)
}
