package main

import (
	"github.com/spf13/cobra"

	"coagent8/execution"
)

func (a *app) rolesCommand() *cobra.Command {
	var request execution.RolesRequest
	command := &cobra.Command{
		Use: "roles", Short: "List the roles that --role and a panel can name",
		Long: "List the roles that --role and a panel's ROLE=backend can name. A role is a Markdown file in the\n" +
			"repository's .coagent8/roles, or else in the data folder's roles, or else built in.",
		Example: "  coagent8 roles",
		Args:    cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			a.show(a.engine.Roles(command.Context(), execution.Caller{CommandLine: true}, request))
		},
	}
	workspaceFlag(command, &request.Workspace)
	a.jsonFlag(command)
	return command
}
