package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"coagent8/execution"
)

func (a *app) initCommand() *cobra.Command {
	var request execution.InitRequest
	var yes bool
	command := &cobra.Command{
		Use:   "init",
		Short: "Find the project's checks, try them, and write .coagent8.json",
		Long: "Find the checks of a Go, Node, Python, Cargo, Maven, Gradle or Make project, and show them.\n" +
			"On a yes, try them in a private checkout, write .coagent8.json, and approve them for good.\n" +
			"It calls no model, and never overwrites that file. It exits 0 if it wrote one and every check passed.",
		Example: "  coagent8 init\n  coagent8 init --yes -C services/api",
		Args:    cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			status := startStatus()
			request.Confirm = func(ctx context.Context, preview string) bool {
				defer status.pause()()
				return yes || agrees(ctx, preview)
			}
			outcome := a.engine.Init(command.Context(), execution.Caller{Progress: status.set}, request)
			status.close()
			a.show(outcome)
		},
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "approve what is found without asking")
	timeoutFlag(command, &request.Timeout)
	workspaceFlag(command, &request.Workspace)
	a.jsonFlag(command)
	return command
}

// agrees is false if nobody is at a terminal.
func agrees(ctx context.Context, preview string) bool {
	user := findKeyboard()
	if user == nil {
		return false
	}
	fmt.Fprintln(os.Stderr, preview)
	word, ok := user.prompt(ctx, "Go ahead? [y]es or [N]o: ")
	return ok && (word == "y" || word == "yes")
}
