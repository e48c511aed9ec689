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
	cli, args, err := geminiProfile(cli, turn)
	if err != nil {
		return backends.Reply{}, err
	}
	options := wire.Options{Args: slices.Concat(b.arguments, args), Dir: turn.Dir, Hold: turn.Hold}
	reply, err := b.attempt(ctx, cli, options, turn)
	if reply.Conversation == "" && contract.HasCode(err, contract.AuthRequired) {
		if cli, ok := geminiWithKey(cli, turn); ok {
			return b.attempt(ctx, cli, options, turn)
		}
	}
	return reply, err
}

// attempt runs the turn in one process. The reply names no conversation unless
// the prompt was sent.
func (b backend) attempt(ctx context.Context, cli backends.CLI, options wire.Options, turn backends.Turn) (backends.Reply, error) {
	c, err := b.start(ctx, cli, options)
	if err != nil {
		return backends.Reply{}, err
	}
	defer c.abort(turn.Grace)
	s, err := c.prepare(ctx, turn)
	if err != nil {
		return backends.Reply{}, err
	}
	reply := backends.Reply{Conversation: string(s.ID), Model: cmp.Or(turn.Model, s.model().current)}
	turn.Emit(contract.Event{Kind: contract.EventStarted, Text: reply.Conversation})

	p := newProgress(turn, s.ID)
	c.progress = p
	err = c.converse(ctx, &reply)
	if reply.Answer = p.answer.Last(); err != nil {
		reply.Answer = p.answer.Text()
	}
	if reply.Model == routedModel {
		reply.Model = ""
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
	if response.addTo(reply); reply.Model == routedModel {
		reply.Model = ""
	}
	c.progress.turn.Report(reply.Model, reply.Usage)
	if response.StopReason == sdk.StopReasonCancelled && c.progress.refused != "" {
		return nil // That is how some agents end at a refusal.
	}
	return c.stopFailure(response.StopReason)
}
