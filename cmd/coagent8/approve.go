package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"coagent8/execution"
	"coagent8/internal/contract"
	"coagent8/internal/text"
)

func (a *app) approveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "approve",
		Short: "Approve a model or a command that an agent was refused",
		Long: "Show what was refused in the last hour, the latest first, and ask about each.\n" +
			"Once lets one such call through within 10 minutes. Always remembers a model in the\n" +
			"configuration, and a command for its folder in every worktree of the repository.\n" +
			"A command that runs a download, raises privileges or deletes elsewhere is never remembered.\n" +
			"This works only at a terminal.",
		Example: "  coagent8 approve",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.approve(command.Context()) },
	}
}

func (a *app) approve(ctx context.Context) error {
	user := findKeyboard()
	if user == nil || !isTerminal(os.Stdin) {
		return contract.Errorf(contract.PolicyDenied, "Only the user approves, at a terminal. Ask the user to run `coagent8 approve` in one.")
	}
	refusals, err := a.engine.Refusals()
	if err != nil {
		return err
	}
	if len(refusals) == 0 {
		a.print(os.Stdout, "Nothing was refused in the last hour.")
		return nil
	}
	a.exit = exitNo
	for i, refusal := range refusals {
		fmt.Fprintf(os.Stderr, "Request %d of %d, refused %s ago.\n", i+1, len(refusals), text.Age(time.Since(refusal.At)))
		answer := user.approve(ctx, refusal.Question)
		if answer == execution.Unanswered {
			return nil
		}
		if err := a.engine.Decide(ctx, refusal, answer); err != nil {
			return err
		}
		if answer != execution.No {
			a.exit = exitDone
		}
		a.print(os.Stdout, map[execution.Answer]string{
			execution.No:     "Not approved.",
			execution.Once:   "Approved for one call within 10 minutes. Tell the agent to try again.",
			execution.Always: "Approved and remembered. Tell the agent to try again.",
		}[answer])
	}
	return nil
}
