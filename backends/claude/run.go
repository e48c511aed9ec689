package claude

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
	"coagent8/models"
)

func (backend) Run(ctx context.Context, cli backends.CLI, turn backends.Turn) (backends.Reply, error) {
	if ctx.Err() != nil {
		return backends.Reply{}, context.Cause(ctx)
	}
	allowed, err := profileFor(ctx, cli.Env, turn)
	if err != nil {
		return backends.Reply{}, err
	}
	if allowed.sandbox != nil {
		defer allowed.sandbox.remove()
	}
	conn, err := start(ctx, cli, turn, allowed)
	if err != nil {
		return backends.Reply{}, err
	}
	progress := newProgress(turn, allowed)
	var hello initialization
	if err = ask(ctx, conn, requestInitialize, &hello); err == nil {
		err = allowed.precheck(hello)
	}
	if err == nil {
		err = progress.checkChoices(ctx, conn)
	}
	var interrupt func(context.Context)
	if err == nil {
		interrupt = func(ctx context.Context) { interruptTurn(ctx, conn, progress) }
		err = converse(ctx, conn, progress)
	}
	if errors.Is(err, io.EOF) {
		err, interrupt = explainExit(conn, conn.Died(), turn.Probe.Version), nil
	}
	if progress.ended {
		conn.Finish(turn.Grace)
	} else {
		conn.Abort(turn.Grace, interrupt)
	}
	if err != nil {
		progress.reply.Answer = progress.answer.Text()
	}
	return progress.reply, err
}

func start(ctx context.Context, cli backends.CLI, turn backends.Turn, allowed profile) (*wire.Conn, error) {
	chosen, err := choiceArgs(turn)
	if err != nil {
		return nil, err
	}
	overrides := turnVariables()
	if allowed.sandbox != nil {
		overrides = append(overrides, allowed.sandbox.variables...)
	}
	// A variable in settings would outrank ours.
	dropped := namesOf(overrides)
	if turn.Effort != "" {
		dropped, cli.Env = append(dropped, effortVariable), cli.Env.Without(effortVariable)
	}
	settingsArgs, err := carrySettings(cli.Env, turn.Scratch, dropped, allowed.sandbox)
	if err != nil {
		return nil, err
	}
	cli.Env = childEnvironment(cli, overrides)
	return wire.Start(ctx, cli, wire.Options{
		Args:  slices.Concat(streamArgs(), []string{"--include-partial-messages"}, allowed.args(), settingsArgs, chosen),
		Dir:   turn.Dir,
		Hold:  turn.Hold,
		Title: title,
	})
}

// choiceArgs joins each value to its flag, so that none can be read as a flag.
func choiceArgs(turn backends.Turn) ([]string, error) {
	var args []string
	if turn.Model != "" {
		args = append(args, "--model="+turn.Model)
	}
	if turn.Effort != "" {
		if err := checkEffort(turn.Effort, turn.Probe.Models); err != nil {
			return nil, err
		}
		args = append(args, "--effort="+turn.Effort)
	}
	if len(turn.Schema) > 0 {
		args = append(args, "--json-schema="+string(turn.Schema))
	}
	if turn.Resume != "" {
		// Anything else would be searched for as a title or a file.
		if !isUUID(turn.Resume) {
			return nil, sessionGone()
		}
		args = append(args, "--resume="+turn.Resume)
	}
	return args, nil
}

// checkEffort refuses an effort that no model has: the CLI would only warn, and
// run at another.
func checkEffort(effort string, catalog models.Catalog) error {
	known := catalog.Efforts()
	if len(known) == 0 || slices.Contains(known, effort) {
		return nil
	}
	return contract.Errorf(contract.ModelUnavailable,
		"Claude Code has no reasoning effort %q. Use one of: %s.", effort, strings.Join(known, ", "))
}

// checkChoices comes before the prompt, so that a model that may not run costs nothing.
func (p *progress) checkChoices(ctx context.Context, conn *wire.Conn) error {
	applied, err := askChoices(ctx, conn)
	if err != nil {
		return err
	}
	p.reply.Effort = applied.Effort
	return p.turn.Running(applied.Model)
}

// converse sends the prompt and follows the turn to its result.
func converse(ctx context.Context, conn *wire.Conn, progress *progress) error {
	if err := conn.Send(prompt(progress.promptID, progress.turn.Prompt)); err != nil {
		return err
	}
	for !progress.ended {
		e, err := next(ctx, conn)
		if err == nil {
			err = progress.observe(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// interruptTurn waits for the result, by which time the CLI has saved the
// conversation. Closing stdin would not do: the turn would run to its end.
func interruptTurn(ctx context.Context, conn *wire.Conn, progress *progress) {
	if conn.Send(control(requestInterrupt)) != nil {
		return
	}
	for {
		e, err := next(ctx, conn)
		if err != nil {
			return
		}
		if progress.meter(e); progress.isResult(e) {
			return
		}
	}
}
