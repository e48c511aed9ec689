package main

import (
	"errors"

	"github.com/spf13/cobra"

	"coagent8/execution"
)

func (a *app) dismissCommand() *cobra.Command {
	var request execution.DismissRequest
	var list bool
	command := &cobra.Command{
		Use:   "dismiss ID",
		Short: "Accept a review's finding, so that it no longer blocks",
		Long: "Accept a finding for this repository. Reviews still show and count it, and it no longer blocks.\n" +
			"That holds while its line keeps its text, and a reviewer rates it no higher.",
		Example: "  coagent8 dismiss 3f2a9c1e --reason \"The caller holds the lock.\"\n  coagent8 dismiss --list\n  coagent8 dismiss --undo 3f2a9c1e",
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case list && len(args) == 0:
			case !list && len(args) == 1 && args[0] != "":
				request.ID = args[0]
			default:
				return errors.New("give one finding's id, or --list")
			}
			a.show(a.engine.Dismiss(command.Context(), execution.Caller{}, request))
			return nil
		},
	}
	command.Flags().StringVar(&request.Reason, "reason", "", "why you accept it; later reviewers are told")
	command.Flags().BoolVar(&list, "list", false, "show the dismissed findings")
	command.Flags().BoolVar(&request.Undo, "undo", false, "let the finding count again")
	command.MarkFlagsMutuallyExclusive("reason", "list", "undo")
	workspaceFlag(command, &request.Workspace)
	a.jsonFlag(command)
	return command
}
