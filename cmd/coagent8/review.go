package main

import (
	"strings"

	"github.com/spf13/cobra"

	"coagent8/execution"
	"coagent8/execution/result"
)

func (a *app) reviewCommand() *cobra.Command {
	var request execution.ReviewRequest
	command := &cobra.Command{
		Use:   "review [SCOPE]",
		Short: "Have another agent review a change, and run the checks on it",
		Long: "Pin a change, have another agent review it, and run the project's checks on it.\n" +
			"Exits 0 for READY, 1 for BLOCKED, and 3 if the review could not run.\n\n" +
			"Scopes:\n" +
			"  uncommitted   staged, unstaged and untracked changes (the default)\n" +
			"  staged        exactly the index\n" +
			"  commit:REV    one commit; also HEAD, HEAD~2 or a hash\n" +
			"  A..B, A...B   a range\n" +
			"  base:REF      what HEAD adds to REF; also a bare branch name",
		Example: `  coagent8 review --check "go test ./..."
  coagent8 review staged --dry-run
  coagent8 review base:main --instructions "Focus on the locking."`,
		Args: cobra.MaximumNArgs(1),
		Run: func(command *cobra.Command, args []string) {
			request.Scope = strings.Join(args, "")
			a.call(func(caller execution.Caller) *result.Result {
				return a.engine.Review(command.Context(), caller, request)
			})
		},
	}
	a.commonFlags(command, &request.Common)
	panelFlag(command, &request.Panel)
	checkFlag(command, &request.CheckRequest)
	command.Flags().StringVarP(&request.Instructions, "instructions", "i", "", "the change's intent, a focus, or a rebuttal of a finding")
	command.Flags().BoolVar(&request.DryRun, "dry-run", false, "show files, checks, model and cost, and run nothing")
	return command
}

func checkFlag(command *cobra.Command, request *execution.CheckRequest) {
	request.Typed = true
	command.Flags().StringArrayVar(&request.Checks, "check", nil, "a `command` that must pass, in place of those in .coagent8.json (repeatable)")
}
