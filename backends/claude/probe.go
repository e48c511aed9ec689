package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
	"coagent8/internal/proc"
)

const (
	// oldestVersion is the first that takes a prompt as plain text.
	oldestVersion = "2.1.248"
	// promptsVersion is the first with --permission-prompts.
	promptsVersion = "2.1.259"
	// sandboxVersion is the first that is known to confirm its sandbox.
	sandboxVersion = "2.1.331"
	probeGrace     = 2 * time.Second
	// quotaWait bounds the one question that goes over the network.
	quotaWait = 2 * time.Second
)

func (backend) Probe(ctx context.Context, cli backends.CLI) (backends.Probe, error) {
	if cli.Env.Get(apiKeyVariable) == "" || cli.Passes(apiKeyVariable) {
		return probe(ctx, cli)
	}
	// In print mode an inherited key silently outranks a subscription.
	keyless := cli
	keyless.Env = cli.Env.Without(apiKeyVariable)
	found, err := probe(ctx, keyless)
	switch {
	case err != nil:
		return found, err
	case found.SignedIn:
		found.Withhold = []string{apiKeyVariable}
		return found, nil
	}
	return probe(ctx, cli)
}

// probe starts the CLI as a turn would, so that it finds the login that a turn
// will have. On Bedrock the CLI checks its access to models at every start, with
// one-token requests of its own.
func probe(ctx context.Context, cli backends.CLI) (backends.Probe, error) {
	if ctx.Err() != nil {
		return backends.Probe{}, context.Cause(ctx)
	}
	dir, err := os.MkdirTemp("", "coagent8-claude-")
	if err != nil {
		return backends.Probe{}, contract.Errorf(contract.ProcessError,
			"No temporary folder could be made for checking Claude Code: %v. Check the system's temporary folder.", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	settingsArgs, err := carrySettings(cli.Env, dir, nil, nil)
	if err != nil {
		return backends.Probe{}, err
	}
	cli.Env = childEnvironment(cli, nil).With("DISABLE_AUTOUPDATER", "1")
	conn, err := wire.Start(ctx, cli, wire.Options{
		Args:  slices.Concat(streamArgs(), readOnly().args(), settingsArgs, []string{"--no-session-persistence"}),
		Dir:   dir,
		Title: title,
	})
	if err != nil {
		return backends.Probe{}, err
	}
	found, err := interview(ctx, conn)
	exited := errors.Is(err, io.EOF)
	if exited {
		err = conn.Died()
	}
	if err == nil {
		conn.Finish(probeGrace)
	} else {
		conn.Abort(0, nil) // A probe has nothing to save, and its caller may have no time left.
	}
	if found.Version == "" {
		// Its age may be why it failed.
		found.Version = printedVersion(ctx, cli, dir)
	}
	if exited {
		err = explainExit(conn, err, found.Version)
	} else if err == nil {
		found.CommandsHint = whyNoCommands(ctx, cli.Env, backends.Turn{Scratch: dir, Probe: found})
		found.Commands = found.CommandsHint == ""
	}
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case olderThan(found.Version, oldestVersion):
		err = contract.Errorf(contract.CLIUnsupported,
			"Claude Code %s is too old for the read-only profile, which needs %s or later. Run `claude update`.",
			found.Version, oldestVersion)
	case err == nil && found.Version == "":
		err = contract.Errorf(contract.CLIUnsupported,
			"%s did not state its version. Check that it is Claude Code, and run `claude update`.", cli.Path)
	}
	return found, err
}

func interview(ctx context.Context, conn *wire.Conn) (backends.Probe, error) {
	var hello initialization
	if err := ask(ctx, conn, requestInitialize, &hello); err != nil {
		return backends.Probe{}, err
	}
	billing := hello.Account.billing()
	// The catalog lists only the newest of each family; older ids work too.
	found := backends.Probe{Version: hello.Version, SignedIn: billing != "", Billing: billing, OpenCatalog: true}
	found.Models, found.DefaultModel = catalog(hello.Models)

	applied, err := askChoices(ctx, conn)
	if err != nil {
		return found, err
	}
	found.DefaultModel = cmp.Or(applied.Model, found.DefaultModel)

	if billing == backends.BillingSubscription {
		ctx, cancel := context.WithTimeout(ctx, quotaWait)
		defer cancel()
		var report usageReport
		if ask(ctx, conn, requestUsage, &report) == nil {
			found.Quota = report.quota()
		}
	}
	return found, nil
}

// choices are the model and the effort that a prompt would run with.
type choices struct {
	Model  string `json:"model"`
	Effort string `json:"effort"`
}

// askChoices leaves them empty if the CLI will not say.
func askChoices(ctx context.Context, conn *wire.Conn) (choices, error) {
	var effective struct {
		Applied choices `json:"applied"`
	}
	err := ask(ctx, conn, requestSettings, &effective)
	if contract.HasCode(err, contract.ProtocolError) {
		err = nil
	}
	return effective.Applied, err
}

// ask sends a control request and decodes its answer. A refusal is a
// PROTOCOL_ERROR, and an early end is io.EOF.
func ask(ctx context.Context, conn *wire.Conn, subtype string, answer any) error {
	if err := conn.Send(control(subtype)); err != nil {
		return err
	}
	for {
		e, err := next(ctx, conn)
		switch {
		case err != nil:
			return err
		case e.Type == "result" && e.IsError:
			return failure{}.explain(e)
		case e.Type == "control_response" && e.Response.RequestID == subtype:
			if e.Response.Subtype != "success" || !decodeLeniently(e.Response.Response, answer) {
				return contract.Errorf(contract.ProtocolError,
					"Claude Code refused the %s request: %s Run `claude update`.", subtype, sentence(e.Response.Error))
			}
			return nil
		}
	}
}

// next returns the next event, and refuses whatever the CLI asks of us.
func next(ctx context.Context, conn *wire.Conn) (*event, error) {
	line, err := conn.Next(ctx)
	if err != nil {
		return nil, err
	}
	e, err := decode(line)
	if err == nil && e.Type == "control_request" {
		err = conn.Send(refusal(e.RequestID))
	}
	return e, err
}

// printedVersion returns what --version says, or "".
func printedVersion(ctx context.Context, cli backends.CLI, dir string) string {
	if ctx.Err() != nil {
		return ""
	}
	output, err := proc.Run(ctx, proc.Spec{
		Path: cli.Path, Args: slices.Concat(cli.Args, []string{"--version"}), Dir: dir, Env: cli.Env,
	}, proc.RunOptions{MaxStdout: 4096})
	if err != nil {
		return ""
	}
	for word := range strings.FieldsSeq(string(output.Stdout)) {
		if versionNumbers(word) != nil {
			return word
		}
	}
	return ""
}

func olderThan(version, oldest string) bool {
	numbers := versionNumbers(version)
	return numbers != nil && slices.Compare(numbers, versionNumbers(oldest)) < 0
}

func versionNumbers(version string) []int {
	numbers := make([]int, 3)
	if _, err := fmt.Sscanf(version, "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2]); err != nil {
		return nil
	}
	return numbers
}
