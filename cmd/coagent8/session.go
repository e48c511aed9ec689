package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"coagent8/execution"
	"coagent8/execution/jobs"
	"coagent8/execution/result"
)

type sessionAction func(context.Context, execution.Caller, execution.SessionRequest) *result.Result

// onSession completes a command whose argument, if it takes one, is a handle.
func (a *app) onSession(command *cobra.Command, request *execution.SessionRequest, act sessionAction) *cobra.Command {
	if command.Args == nil {
		command.Args = oneHandle
	}
	command.Run = func(command *cobra.Command, args []string) {
		if len(args) > 0 {
			request.Handle = args[0]
		}
		a.call(func(caller execution.Caller) *result.Result { return act(command.Context(), caller, *request) })
	}
	workspaceFlag(command, &request.Workspace)
	a.jsonFlag(command)
	return command
}

func oneHandle(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("give one session handle, its first digits, a name or last; `coagent8 session list` shows them")
	}
	return nil
}

func (a *app) sessionCommand() *cobra.Command {
	request := new(execution.SessionRequest)
	list := a.onSession(&cobra.Command{
		Use: "list", Short: "List this workspace's sessions, the latest first", Args: cobra.NoArgs,
		Example: "  coagent8 session list --limit 5\n  coagent8 session list --all",
	}, request, a.listSessions)
	list.Flags().BoolVar(&request.All, "all", false, "list those of every workspace")
	latest := a.onSession(&cobra.Command{
		Use: "result HANDLE", Short: "Wait for a session's work, and print its latest result",
		Long:    "Wait for a session's work, whichever process runs it, and print its latest result.\nInterrupting the wait does not stop the work.",
		Example: "  coagent8 session result " + exampleHandle,
	}, request, a.engine.SessionResult)
	history := a.onSession(&cobra.Command{
		Use: "history HANDLE", Short: "Print what was asked, done and answered in a session",
		Example: "  coagent8 session history " + exampleHandle,
	}, request, a.engine.SessionHistory)
	end := a.onSession(&cobra.Command{
		Use: "close HANDLE", Short: "End a session for good",
		Example: "  coagent8 session close --delete-history " + exampleHandle,
	}, request, a.engine.CloseSession)

	for _, paged := range []*cobra.Command{list, latest, history} {
		paged.Flags().StringVar(&request.Cursor, "cursor", "", "go on from an earlier page")
	}
	for _, limited := range []*cobra.Command{list, history} {
		limited.Flags().IntVar(&request.Limit, "limit", 0, "the most entries on a page, up to 100")
	}
	end.Flags().BoolVar(&request.DeleteHistory, "delete-history", false, "also delete its history and result")
	return group(&cobra.Command{Use: "session", Short: "List, await, read or close sessions", Example: "  coagent8 session list"},
		list, latest, history, end)
}

// listSessions fits the table to a terminal.
func (a *app) listSessions(ctx context.Context, caller execution.Caller, request execution.SessionRequest) *result.Result {
	outcome := a.engine.ListSessions(ctx, caller, request)
	if list, ok := outcome.Data.(jobs.List); ok && isTerminal(os.Stdout) {
		width, _, err := term.GetSize(int(os.Stdout.Fd()))
		if err != nil || width < 2 {
			width = 80
		}
		outcome.Answer = list.Narrow(width)
	}
	return outcome
}

const exampleHandle = "3f9a61c2"

func (a *app) cancelCommand() *cobra.Command {
	return a.onSession(&cobra.Command{
		Use: "cancel HANDLE", Short: "Stop a session's work, whichever process runs it",
		Example: "  coagent8 cancel " + exampleHandle,
	}, new(execution.SessionRequest), a.engine.Cancel)
}

// group makes a mistyped subcommand bad usage; cobra would print help and exit 0.
func group(parent *cobra.Command, children ...*cobra.Command) *cobra.Command {
	parent.Args = cobra.NoArgs
	parent.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	parent.AddCommand(children...)
	return parent
}
