package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"coagent8/cmd/coagent8/internal/screen"
	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/security"
)

// Exit codes.
const (
	exitDone        = 0
	exitNo          = 1
	exitUsage       = 2
	exitError       = 3
	exitInterrupted = 130
)

// app is one run of the command line.
type app struct {
	env    security.Env
	engine *execution.Engine
	json   bool
	// exit is set by the command that ran.
	exit int
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "coagent8",
		Short: "Let one coding agent consult, review or delegate to another",
		Long: "coagent8 lets one coding agent consult another, get a review from it, or delegate a change to it,\n" +
			"through the CLIs that you have installed.\n" +
			"With no command, it serves MCP unless standard input is a terminal.",
		Example:       `  coagent8 consult "Is the retry loop in client.go safe under cancellation?"`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(command *cobra.Command, _ []string) error {
			if isTerminal(os.Stdin) {
				return command.Help()
			}
			return a.serve(command.Context(), nil)
		},
	}
	root.AddCommand(a.consultCommand(), a.reviewCommand(), a.dismissCommand(), a.delegateCommand(), a.scriptCommand(), a.diffCommand(), a.applyCommand(),
		a.sessionCommand(), a.watchCommand(), a.cancelCommand(), a.initCommand(), a.approveCommand(), a.mcpCommand(), a.versionCommand())
	root.AddCommand(a.doctorCommand(), a.modelsCommand(), a.rolesCommand(), a.usageCommand(), a.issueCommand(), a.detachedCommand())
	root.AddCommand(a.setupCommand(), a.repairCommand(), a.statusCommand(), a.cleanupCommand(), a.skillsCommand(), a.hooksCommand())
	return withCompletion(root)
}

// execute returns the exit code. An error without a code comes from cobra, and
// is about usage.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !contract.IsCoded(err) {
		err = contract.BadArgument("%v\nRun '%s --help' for usage.", err, command.CommandPath())
		// Parsing may have stopped before it reached the flag.
		a.json = a.json || slices.Contains(args, "--json")
	}
	if err != nil {
		a.show(result.Failure(err))
	}
	if ctx.Err() != nil && a.exit != exitDone {
		return exitInterrupted
	}
	return a.exit
}

// show prints a result, and takes the exit code from it.
func (a *app) show(outcome *result.Result) {
	outcome = a.forTerminal(outcome)
	out := os.Stdout
	if a.exit = exitOf(outcome); a.exit == exitUsage {
		out = os.Stderr
	}
	switch {
	case a.json:
		a.print(os.Stdout, outcome.JSON())
	case inColour(out):
		a.print(out, screen.Coloured(outcome))
	default:
		a.print(out, outcome.Text())
	}
}

func exitOf(outcome *result.Result) int {
	switch {
	case outcome.Error != nil && outcome.Error.Misuse:
		return exitUsage
	case outcome.Error != nil:
		return exitError
	case outcome.IsNo():
		return exitNo
	}
	return exitDone
}

func (a *app) print(out *os.File, line string) { a.write(out, line+"\n") }

// write makes sure that an answer which reached nobody is no success.
func (a *app) write(out *os.File, content string) {
	if _, err := out.WriteString(content); err != nil {
		fmt.Fprintf(os.Stderr, "coagent8: the result could not be written: %v\n", err)
		a.exit = exitError
	}
}
