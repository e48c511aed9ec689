package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"coagent8/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "mcp",
		Short:   "Serve MCP on standard input and output",
		Example: "  claude mcp add --scope user coagent8 -- coagent8 mcp",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.serve(command.Context()) },
	}
}

func (a *app) serve(ctx context.Context) error {
	err := mcp.Serve(ctx, mcp.Options{Engine: a.engine, Version: version(), In: os.Stdin, Out: os.Stdout})
	if err != nil {
		// Standard output carries only protocol.
		fmt.Fprintln(os.Stderr, "coagent8:", err)
		a.exit = exitError
	}
	return nil
}
