package main

import "github.com/spf13/cobra"

func (a *app) hooksCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "hooks",
		Short:   "Review changes without being asked",
		Example: "  coagent8 hooks --help",
	}
}
