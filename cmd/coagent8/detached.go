package main

import (
	"os"

	"github.com/spf13/cobra"
)

// detachedName is how detached work shows in a list of processes.
const detachedName = "detached-work"

func (a *app) detachedCommand() *cobra.Command {
	return &cobra.Command{
		Use: detachedName, Hidden: true, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.engine.ServeDetached(command.Context(), os.Stdin, os.Stdout)
		},
	}
}
