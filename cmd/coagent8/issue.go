package main

import (
	"github.com/spf13/cobra"

	"coagent8/execution"
	"coagent8/execution/result"
)

func (a *app) issueCommand() *cobra.Command {
	var request execution.IssueRequest
	command := &cobra.Command{
		Use: "issue", Short: "Draft a bug report, without secrets or home paths",
		Long:    "Draft a bug report in Markdown, without secrets or home paths, and a link to file it if issueUrl is configured.\nNothing is sent.",
		Example: `  coagent8 issue --error-message "Error [PROTOCOL_ERROR]: ..." --context "after updating Codex"`,
		Args:    cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			a.call(func(caller execution.Caller) *result.Result {
				return a.engine.Issue(command.Context(), caller, request)
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&request.ErrorMessage, "error-message", "", "the error that you saw")
	flags.StringVar(&request.Context, "context", "", "what you were doing")
	flags.BoolVar(&request.IncludeDoctor, "include-doctor", true, "add the health report; =false leaves it out")
	a.jsonFlag(command)
	return command
}
