package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"coagent8/cmd/coagent8/internal/hooks"
	"coagent8/cmd/coagent8/internal/setup"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
)

func (a *app) hooksCommand() *cobra.Command {
	return group(&cobra.Command{
		Use: "hooks", Short: "Review changes without being asked",
		Long: "Review this repository's changes without being asked. Hooks that you already have are kept.\n\n" +
			"  pre-commit    reviews what is staged, and stops a commit that is BLOCKED\n" +
			"  post-commit   starts a detached review of each commit\n" +
			"  stop          reviews the branch when Claude Code or Codex stops, and hands it the findings",
		Example: "  coagent8 hooks install pre-commit\n  coagent8 hooks status",
	},
		a.onHooks("install NAME...", "Install hooks, or bring them up to date", "install post-commit stop", setup.HookRequest{Install: true}),
		a.onHooks("uninstall NAME...", "Take hooks out, and put back what was there", "uninstall stop --yes", setup.HookRequest{Uninstall: true}),
		a.onHooks("status [NAME...]", "Show the hooks, and the commits that have no review yet", "status", setup.HookRequest{}),
		a.hooksRunCommand())
}

// hooksReport is what --json prints.
type hooksReport struct {
	Applied bool `json:"applied"`
	*setup.HookReport
	Waiting []hooks.Commit `json:"waiting"`
	Missed  []hooks.Commit `json:"missed"`
	// StopWarning is set only by status.
	StopWarning string `json:"stop_warning,omitempty"`
}

func (a *app) onHooks(use, short, example string, request setup.HookRequest) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Example: "  coagent8 hooks " + example, ValidArgs: hooks.Names(), Args: cobra.ArbitraryArgs}
	var consent *confirmation
	if request.Install || request.Uninstall {
		consent = confirmFlags(command)
		command.Long = short + ".\nThe change is shown first, and made on a yes at the terminal, --yes, or --apply with the preview's digest."
	}
	command.Flags().StringSliceVar(&request.Clients, "clients", nil, "for stop, any of "+strings.Join(setup.StopClients(), ", ")+" (default: both)")
	a.jsonFlag(command)
	command.RunE = func(command *cobra.Command, names []string) (err error) {
		again := "coagent8 hooks " + command.Name() + " " + strings.Join(names, " ")
		if request.Names, err = chosen("hook", names, hooks.Names(), consent == nil); err != nil {
			return err
		}
		given := command.Flags().Changed("clients")
		if request.Clients, err = chosen("client", request.Clients, setup.StopClients(), !given); err != nil {
			return err
		}
		if given {
			again += " --clients=" + strings.Join(request.Clients, ",")
		}
		outcome, err := a.manageHooks(command.Context(), request, consent, again)
		if err != nil {
			outcome = result.Failure(err)
		}
		a.show(outcome)
		return nil
	}
	return command
}

// chosen returns the given names, each once. With orAll, none stands for all.
func chosen(kind string, given, known []string, orAll bool) ([]string, error) {
	for _, name := range given {
		if !slices.Contains(known, name) {
			return nil, contract.BadArgument("There is no %s %q. Name any of %s.", kind, name, strings.Join(known, ", "))
		}
	}
	if len(given) == 0 && !orAll {
		return nil, contract.BadArgument("Name at least one %s: %s.", kind, strings.Join(known, ", "))
	}
	return slices.DeleteFunc(known, func(name string) bool { return len(given) > 0 && !slices.Contains(given, name) }), nil
}

// manageHooks only looks if there is no consent to get. again is the command, for --apply.
func (a *app) manageHooks(ctx context.Context, request setup.HookRequest, consent *confirmation, again string) (*result.Result, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, contract.Errorf(contract.ProcessError, "coagent8 cannot find its own binary (%v). Run it by its full path.", err)
	}
	dir, _ := os.Getwd() // Open reports a folder that is gone.
	if request.Repo, err = hooks.Open(ctx, a.env, dir); err != nil {
		return nil, err
	}
	installer, repo := setup.Installer{Env: a.env, Executable: self, Backends: builtInTraits()}, request.Repo
	report := hooksReport{Waiting: repo.Waiting(), Missed: repo.Missed()}
	request.DryRun = true
	if report.HookReport, err = installer.Hooks(ctx, request); err != nil {
		return nil, err
	}
	if consent == nil && slices.ContainsFunc(report.Hooks, func(hook setup.Hook) bool { return hook.Name == hooks.Stop && hook.State != setup.HookAbsent }) {
		report.StopWarning = repo.StopWarning()
	}
	preview, unsettled := hooksPreview(request, report)
	if consent != nil && (len(report.Changes) > 0 || consent.digest != nil) {
		if report.Applied, err = consent.confirm(ctx, preview, report.Digest); report.Applied {
			request.DryRun = false
			if _, err = installer.Hooks(ctx, request); err == nil && request.Uninstall && slices.Contains(request.Names, hooks.PostCommit) {
				hooks.Forget(append(repo.Waiting(), repo.Missed()...))
			}
		}
		if err != nil {
			return nil, err
		}
	}
	switch {
	case consent == nil:
	case len(report.Changes) == 0:
		preview += "Nothing was changed."
	case !report.Applied:
		preview, unsettled = preview+"Nothing was changed. To make these changes, run:\n  "+again+" --apply="+report.Digest, true
	case request.Install:
		preview += "Done. Each review by a hook is a paid turn. A hook cannot always ask, so run `coagent8 review` once, and answer always to what it asks."
	default:
		preview += "Done."
	}
	return &result.Result{Answer: strings.TrimSpace(preview), Negative: unsettled, Data: report}, nil
}

// hooksPreview ends with a blank line. unsettled says that something is left for the user to do.
func hooksPreview(request setup.HookRequest, report hooksReport) (preview string, unsettled bool) {
	short := func(path string) string {
		return strings.TrimPrefix(path, request.Repo.Root+string(filepath.Separator))
	}
	looking := !request.Install && !request.Uninstall
	rows := [][]string{{"HOOK", "IN", "STATE", "PATH"}}
	var notes []string
	for _, hook := range report.Hooks {
		rows = append(rows, []string{hook.Name, hook.Client, hook.State, short(hook.Path)})
		note := strings.TrimSpace(hook.Advice + strings.ReplaceAll("\n"+hook.Line, "\n", "\n  "))
		switch {
		case hook.State == setup.HookUnusable, hook.State == setup.HookManual && request.Install:
			unsettled = true
		case hook.State == setup.HookManual && request.Uninstall:
			note = ""
		case hook.State == setup.HookByHand && request.Uninstall:
			note, unsettled = "Take `coagent8 hooks run "+hook.Name+"` out of "+hook.Path+" yourself.", true
		case hook.State == setup.HookOutdated && looking:
			note, unsettled = "The "+hook.Name+" hook is damaged, or something that it names has moved. Run `coagent8 hooks install "+hook.Name+"`.", true
		}
		if note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	if report.StopWarning != "" {
		notes, unsettled = append(notes, "At the latest stop: "+report.StopWarning), true
	}
	if len(report.Changes) > 0 {
		rows = [][]string{{"CHANGE", "PATH"}}
		for _, change := range report.Changes {
			rows = append(rows, []string{change.Action, short(change.Path)})
		}
	}
	if slices.Contains(request.Names, hooks.PostCommit) && !request.Install {
		for _, commit := range report.Missed {
			notes, unsettled = append(notes, commit.Advice()), unsettled || looking
		}
		if count := len(report.Waiting); count > 0 && looking {
			notes = append(notes, "Waiting for a review: "+text.Count(count, "commit")+".")
		} else if count > 0 {
			notes = append(notes, "The review of "+text.Count(count, "waiting commit")+" is dropped.")
		}
	}
	return strings.Join(append([]string{strings.TrimRight(text.Table(rows), "\n")}, notes...), "\n\n") + "\n\n", unsettled
}
