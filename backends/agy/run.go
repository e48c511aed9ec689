package agy

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

// recoveryPrompt follows a run that ended at a tool call needing approval.
const recoveryPrompt = "That tool call was refused: this turn does not allow it and nobody can approve it. " +
	"Do not try it again or run any command. Answer the previous request now from what you have, and say what you could not check."

// exitBadFlag is agy's status for a command line that it cannot parse.
const exitBadFlag = 2

func (backend) Run(ctx context.Context, cli backends.CLI, turn backends.Turn) (backends.Reply, error) {
	model, err := modelArgs(turn)
	if err != nil {
		return backends.Reply{}, err
	}
	rules, err := newProfile(turn)
	if err != nil {
		return backends.Reply{}, err
	}
	r := runner{
		cli:  withoutUpdater(cli),
		turn: turn,
		// Without --add-dir, some versions work in a scratch folder of their own.
		args: slices.Concat([]string{
			"--input-format", "stream-json", "--output-format", "stream-json",
			"--disable-slash-commands", "--add-dir", turn.Dir,
		}, rules.args, model, schemaArgs(turn)),
		stream: newStream(turn),
	}
	err = r.answer(ctx)
	reply := r.reply(err == nil)
	if warning := rules.warning(r.permissionMode, r.usedTools); warning != "" {
		reply.Warnings = append(reply.Warnings, warning)
	}
	return reply, err
}

func schemaArgs(turn backends.Turn) []string {
	if len(turn.Schema) == 0 || !slices.Contains(turn.Probe.Features, flagSchema) {
		return nil
	}
	return []string{flagSchema, string(turn.Schema)}
}

// A runner runs one turn: one process, and a second if the first ended at a
// refusal.
type runner struct {
	cli  backends.CLI
	turn backends.Turn
	args []string
	*stream
}

// answer leaves a final message in the stream, or fails. A call that matches a
// deny rule needs nothing from us, as the model carries on. One that needs
// approval ends the run as an empty success, and one resume recovers the answer.
func (r *runner) answer(ctx context.Context) error {
	refused, err := r.exchange(ctx, r.turn.Prompt)
	if err == nil && refused != "" && r.conversation != "" {
		r.warnings = append(r.warnings, "agy stopped at an action that needs approval ("+refused+"), and was asked to answer without it.")
		r.report("asking for an answer without the refused action")
		refused, err = r.exchange(ctx, recoveryPrompt)
	}
	switch {
	case err != nil:
		return err
	case refused != "":
		return contract.Errorf(contract.PolicyDenied,
			"%s would not answer without an action that this turn refuses (%s). Put what it needs into the prompt, or ask another backend.", title, refused)
	case !r.answered():
		return contract.Errorf(contract.ProtocolError, "%s finished without an answer. Try again, or rephrase the request.", title)
	}
	return nil
}

// exchange sends one prompt to a new process. It names the action that needed
// approval, if the run ended there without an answer.
func (r *runner) exchange(ctx context.Context, prompt string) (refused string, err error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	r.begin()
	args := r.args
	if r.expected != "" {
		args = append(slices.Clip(args), "--conversation", r.expected)
	}
	conn, err := wire.Start(ctx, r.cli, wire.Options{Args: args, Dir: r.turn.Dir, Hold: r.turn.Hold, Title: title})
	if err != nil {
		return "", err
	}
	// agy has no interrupt message. This does nothing after Finish.
	defer conn.Abort(r.turn.Grace, nil)
	if err := conn.Send(userEvent{Event: "user", Message: userMessage{Role: "user", Content: prompt}}); err != nil {
		return "", err
	}
	conn.CloseInput()

	for r.result == nil {
		line, err := conn.Next(ctx)
		if errors.Is(err, io.EOF) {
			return "", r.died(conn)
		}
		if err != nil {
			return "", err
		}
		if err := r.take(line); err != nil {
			return "", err
		}
	}
	// Part of the outcome is on stderr, which is whole only after the exit.
	conn.Finish(r.turn.Grace)
	if r.repeatsOldError(conn.Stderr()) {
		r.warnings = append(r.warnings, "agy gave a complete answer, and then an error that seems to be an earlier turn's: "+wire.Excerpt(r.result.Error))
		r.result.Status, r.result.Error = "SUCCESS", ""
	}
	if err := r.result.failure(conn.Stderr(), time.Now()); err != nil {
		return "", err
	}
	return r.refusal(conn.Stderr()), nil
}

func (r *runner) refusal(stderr string) string {
	if r.answered() {
		return ""
	}
	var actions []string
	for _, denied := range r.result.DeniedActions {
		if action := cmp.Or(denied.Action, "a tool"); !slices.Contains(actions, action) {
			actions = append(actions, action)
		}
	}
	if len(actions) == 0 && strings.Contains(stderrLine(stderr, "jetski:"), "auto-denied") {
		return "a tool"
	}
	return strings.Join(actions, ", ")
}

// died explains an output that ended without a result.
func (r *runner) died(conn *wire.Conn) error {
	failure := conn.Died()
	conn.Finish(r.turn.Grace)
	if known := classify(stderrError(conn.Stderr(), ""), time.Now()); known != nil {
		return known
	}
	if conn.Exit().Code == exitBadFlag && r.conversation == "" {
		return contract.Errorf(contract.CLIUnsupported,
			"%s refused coagent8's command line. Update both programs. It said: %s", title, wire.Excerpt(conn.Stderr()))
	}
	return failure
}
