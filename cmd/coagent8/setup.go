package main

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"coagent8/cmd/coagent8/internal/setup"
	"coagent8/execution/result"
	"coagent8/internal/contract"
)

type setupAction func(setup.Installer, context.Context, setup.Request) (*setup.Report, error)

// onHosts completes a command that takes --clients.
func (a *app) onHosts(command *cobra.Command, request *setup.Request, byDefault string, act setupAction) *cobra.Command {
	run := func(ctx context.Context) (*setup.Report, error) {
		// An empty shell variable must not stand for everything.
		if command.Flags().Changed("clients") && len(request.Clients) == 0 {
			return nil, contract.BadArgument("--clients needs at least one name. Leave the flag out to take %s.", byDefault)
		}
		self, err := os.Executable()
		if err != nil {
			return nil, contract.Errorf(contract.ProcessError, "coagent8 cannot find its own binary (%v). Run it by its full path.", err)
		}
		traits := builtInTraits()
		return act(setup.Installer{Env: a.env, Executable: self, Backends: traits}, ctx, *request)
	}
	command.Args = cobra.NoArgs
	command.Run = func(command *cobra.Command, _ []string) {
		report, err := run(command.Context())
		if err != nil {
			a.show(result.Failure(err))
			return
		}
		a.show(&result.Result{Answer: report.Text(a.env.Home()), Data: report, Negative: !report.OK})
	}
	command.Flags().StringSliceVar(&request.Clients, "clients", nil, "any of "+strings.Join(setup.Clients(), ", ")+" (default: "+byDefault+")")
	// Registering fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("clients", cobra.FixedCompletions(setup.Clients(), cobra.ShellCompDirectiveNoFileComp))
	a.jsonFlag(command)
	return command
}

// installing completes setup or repair.
func (a *app) installing(command *cobra.Command, byDefault string, act setupAction) *cobra.Command {
	request := new(setup.Request)
	command.Flags().BoolVar(&request.DryRun, "dry-run", false, "show the changes, and make none")
	allowAll := command.Flags().Bool("allow-all-tools", false,
		"let agents call review, delegate and script, which run commands and write, without asking you; =false undoes it")
	command.PreRun = func(*cobra.Command, []string) {
		if command.Flags().Changed("allow-all-tools") {
			request.AllowAll = allowAll
		}
	}
	return a.onHosts(command, request, byDefault, act)
}

func (a *app) setupCommand() *cobra.Command {
	return a.installing(&cobra.Command{
		Use: "setup", Short: "Add coagent8 to your agents and editors",
		Long: "Register the server with your agents, prove that it starts, and install the skills.\n" +
			"Each file is backed up first, and keeps its comments and layout. Running it again changes nothing.\n" +
			"A file that does not parse, and an entry or skill that you edited, are left alone, with exit code 1.",
		Example: "  coagent8 setup\n  coagent8 setup --clients=codex,claude --dry-run",
	}, "those found", setup.Installer.Setup)
}

func (a *app) repairCommand() *cobra.Command {
	return a.installing(&cobra.Command{
		Use: "repair", Short: "Mend what setup installed, after a move or an upgrade",
		Long: "Point each entry at this binary, bring it up to date, and put back what is missing.\n" +
			"It adds to no other agent unless you name it, and leaves your edits alone.",
		Example: "  coagent8 repair\n  coagent8 repair --clients=codex --dry-run",
	}, "those set up", setup.Installer.Repair)
}

func (a *app) statusCommand() *cobra.Command {
	return a.onHosts(&cobra.Command{
		Use: "status", Short: "Show where coagent8 is set up, and whether it starts",
		Long:    "Show each agent's entry and skills, and start each entry that setup wrote.\nIt exits with 1 if something needs mending, or nothing is set up.",
		Example: "  coagent8 status\n  coagent8 status --clients=claude --json",
	}, new(setup.Request), "those found", func(installer setup.Installer, ctx context.Context, request setup.Request) (*setup.Report, error) {
		return installer.Status(ctx, request.Clients)
	})
}

func (a *app) cleanupCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "cleanup", Short: "Remove what setup installed",
		Long: "Remove the entries and skills that are ours and unchanged. Your settings and sessions stay.\n" +
			"The change is shown first, and made on a yes at the terminal, --yes, or --apply with the preview's digest.",
		Example: "  coagent8 cleanup\n  coagent8 cleanup --clients=vscode --yes",
	}
	consent := confirmFlags(command)
	return a.onHosts(command, new(setup.Request), "all", func(installer setup.Installer, ctx context.Context, request setup.Request) (*setup.Report, error) {
		removal, err := installer.PlanCleanup(ctx, request.Clients)
		if err != nil {
			return nil, err
		}
		preview := removal.Preview
		if len(preview.Changes) > 0 || consent.digest != nil {
			agreed, err := consent.confirm(ctx, preview.Text(a.env.Home()), preview.Digest)
			if err != nil {
				return nil, err
			}
			if agreed && len(preview.Changes) > 0 {
				return removal.Apply(ctx)
			}
		}
		if preview.Next = "Nothing to remove."; !preview.OK {
			preview.Next = "Nothing was changed."
		}
		if len(preview.Changes) > 0 {
			line := "coagent8 cleanup"
			if len(request.Clients) > 0 {
				line += " --clients=" + strings.Join(strings.Fields(strings.Join(request.Clients, " ")), ",")
			}
			preview.OK, preview.Next = false, "Nothing was changed. To make these changes, run:\n  "+line+" --apply="+preview.Digest
		}
		return preview, nil
	})
}
