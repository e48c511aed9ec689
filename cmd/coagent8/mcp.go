package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"coagent8/cmd/coagent8/internal/setup"
	"coagent8/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	var maxWait *time.Duration
	command := &cobra.Command{
		Use:     "mcp",
		Short:   "Serve MCP on standard input and output",
		Example: "  coagent8 mcp --max-wait 2m",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.serve(command.Context(), maxWait) },
	}
	command.Flags().Func("max-wait", "return running after this `duration`, as 90s or 90; 0 is no limit (default: by host)", func(value string) error {
		wait, err := time.ParseDuration(value)
		if err != nil {
			wait, err = time.ParseDuration(value + "s")
		}
		if maxWait = &wait; err != nil || wait < 0 {
			return errors.New("give a duration such as 90s or 5m, or 0 for no limit")
		}
		return nil
	})
	return command
}

func (a *app) serve(ctx context.Context, maxWait *time.Duration) error {
	err := mcp.Serve(ctx, mcp.Options{
		Engine: a.engine, Version: version(), In: os.Stdin, Out: os.Stdout, MaxWait: maxWait, Idle: setup.Superseded(a.env),
	})
	if err != nil {
		// Standard output carries only protocol.
		fmt.Fprintln(os.Stderr, "coagent8:", err)
		a.exit = exitError
	}
	return nil
}
