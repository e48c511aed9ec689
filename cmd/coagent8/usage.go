package main

import (
	"github.com/spf13/cobra"

	"coagent8/execution"
)

func (a *app) usageCommand() *cobra.Command {
	var request execution.UsageRequest
	command := &cobra.Command{
		Use: "usage", Short: "Sum tokens and list prices by day, backend and model",
		Example: "  coagent8 usage --days 30",
		Args:    cobra.NoArgs,
		Run:     func(*cobra.Command, []string) { a.show(a.engine.Usage(request)) },
	}
	command.Flags().IntVar(&request.Days, "days", 7, "how many days to cover, today included")
	a.jsonFlag(command)
	return command
}
