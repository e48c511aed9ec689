package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/text"
	"coagent8/skills"
	"coagent8/storage/config"
)

const leftAloneAdvice = "A skill that is edited, foreign or unreadable is left alone. To get ours back, move its folder away and name it to `coagent8 skills install --skills`."

func (a *app) skillsCommand() *cobra.Command {
	return group(&cobra.Command{
		Use: "skills", Short: "Manage the skills that teach your agents to use coagent8",
		Long: "Manage the skills that teach your agents to use coagent8:\n  " + strings.Join(skills.Names(), ", ") + "\n" +
			"While scripts.mode is on, there is also " + skills.Script + ".\n" +
			"Your choices survive setup and repair. A skill that you have edited is left alone.\n" +
			"VS Code also reads ~/.claude/skills, so it may show a skill that only Claude Code has.",
		Example: "  coagent8 skills status\n  coagent8 skills disable --clients=codex --skills=delegate",
	},
		a.onSkills(&cobra.Command{
			Use: "status", Short: "Show each client's skills", Example: "  coagent8 skills status --clients=claude",
		}, skillsStatus),
		a.skillsChange(skills.Install, "Install skills, or bring them up to date", "--clients=codex,claude --skills=consult,review"),
		a.skillsChange(skills.Uninstall, "Delete skills, and keep setup from bringing them back", "--skills=issue --yes"),
		a.skillsChange(skills.Enable, "Give disabled skills back to their clients", "--skills=delegate"),
		a.skillsChange(skills.Disable, "Set skills aside until they are enabled", "--clients=codex --skills=delegate"))
}

type skillsAction func(context.Context, *skills.Manager, skills.Request) (*result.Result, error)

// onSkills completes a command that takes --clients and --skills.
func (a *app) onSkills(command *cobra.Command, act skillsAction) *cobra.Command {
	var request skills.Request
	run := func(ctx context.Context) (*result.Result, error) {
		// An empty shell variable must not stand for everything.
		if flags := command.Flags(); flags.Changed("clients") && len(request.Clients) == 0 || flags.Changed("skills") && len(request.Skills) == 0 {
			return nil, contract.BadArgument("--clients and --skills need at least one name. Leave the flag out to take all.")
		}
		paths, err := config.Locate(a.env)
		if err != nil {
			return nil, err
		}
		return act(ctx, skills.Open(skills.Options{Env: a.env, Paths: paths, BuiltIn: builtInIDs()}), request)
	}
	command.Args = cobra.NoArgs
	command.Run = func(command *cobra.Command, _ []string) {
		outcome, err := run(command.Context())
		if err != nil {
			outcome = result.Failure(err)
		}
		a.show(outcome)
	}
	command.Flags().StringSliceVar(&request.Clients, "clients", nil, "any of "+strings.Join(skills.Clients(), ", ")+" (default: those found)")
	command.Flags().StringSliceVar(&request.Skills, "skills", nil, "skills by name, with or without coagent8- (default: all)")
	// Registering fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc("clients", cobra.FixedCompletions(skills.Clients(), cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("skills", cobra.FixedCompletions(skills.Known(), cobra.ShellCompDirectiveNoFileComp))
	a.jsonFlag(command)
	return command
}

func noSkillsClient() string {
	return "No client was found. Name one with --clients: " + strings.Join(skills.Clients(), ", ") + "."
}

func skillsStatus(ctx context.Context, manager *skills.Manager, request skills.Request) (*result.Result, error) {
	named, err := skills.Select(request.Skills)
	if err != nil {
		return nil, err
	}
	entries, err := manager.Status(ctx, request.Clients)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry skills.Entry) bool { return len(request.Skills) > 0 && !slices.Contains(named, entry.Skill) })
	rows := [][]string{{"CLIENT", "SKILL", "STATE", "PATH"}}
	var astray []string
	for _, entry := range entries {
		if entry.NeedsRepair() && !slices.Contains(astray, entry.Client) {
			astray = append(astray, entry.Client)
		}
		rows = append(rows, []string{entry.Client, entry.Skill, entry.State, entry.Path})
	}
	outcome := &result.Result{Answer: strings.TrimRight(text.Table(rows), "\n"), Data: struct {
		Skills []skills.Entry `json:"skills"`
	}{entries}}
	switch {
	case len(entries) == 0:
		outcome.Answer, outcome.Negative = noSkillsClient(), true
	case len(astray) > 0:
		// Repair passes over a client that is not set up, unless it is named.
		clients := "--clients=" + strings.Join(astray, ",")
		outcome.Answer += "\n\nRun `coagent8 repair " + clients + "` to bring them in line with your choices; it also registers the server.\n" +
			"To get every skill and no server, run `coagent8 skills install " + clients + "`."
		outcome.Negative = true
	}
	return outcome, nil
}

func (a *app) skillsChange(action skills.Action, short, example string) *cobra.Command {
	command := &cobra.Command{
		Use: string(action), Short: short,
		Long:    short + ".\nThe change is shown first, and made on a yes at the terminal, --yes, or --apply with the preview's digest.",
		Example: "  coagent8 skills " + string(action) + " " + example,
	}
	consent := confirmFlags(command)
	return a.onSkills(command, func(ctx context.Context, manager *skills.Manager, request skills.Request) (*result.Result, error) {
		request.Action = action
		plan, err := manager.Plan(ctx, request)
		if err != nil {
			return nil, err
		}
		preview, applied := skillsPreview(plan), false
		if len(plan.Changes) > 0 || consent.digest != nil {
			if applied, err = consent.confirm(ctx, preview, plan.Digest); applied {
				err = manager.Apply(ctx, plan)
			}
			if err != nil {
				return nil, err
			}
		}
		outcome := &result.Result{Negative: len(plan.LeftAlone) > 0, Data: struct {
			Applied bool `json:"applied"`
			*skills.Plan
		}{applied, plan}}
		switch {
		case len(plan.Clients) == 0:
			outcome.Answer, outcome.Negative = noSkillsClient(), true
		case len(plan.Changes) == 0:
			outcome.Answer = preview + "Nothing to change."
		case applied:
			outcome.Answer = preview + "Done. An agent that is running may need a restart to see it."
		default:
			outcome.Answer = preview + "Nothing was changed. To make these changes, run:\n  " + skillsApplyCommand(request, plan.Digest)
			outcome.Negative = true
		}
		return outcome, nil
	})
}

// skillsPreview ends with a blank line, unless it is empty.
func skillsPreview(plan *skills.Plan) string {
	rows := [][]string{{"CLIENT", "SKILL", "CHANGE", "PATH"}}
	for _, change := range plan.Changes {
		if change.Skill == "" {
			change.Skill = "your choices"
		}
		rows = append(rows, []string{change.Client, change.Skill, change.Action, change.Path})
	}
	for _, entry := range plan.LeftAlone {
		rows = append(rows, []string{entry.Client, entry.Skill, "none: " + entry.State, entry.Path})
	}
	if len(rows) == 1 {
		return ""
	}
	preview := strings.TrimRight(text.Table(rows), "\n") + "\n\n"
	if len(plan.LeftAlone) > 0 {
		preview += leftAloneAdvice + "\n\n"
	}
	return preview
}

func skillsApplyCommand(request skills.Request, digest string) string {
	line := "coagent8 skills " + string(request.Action)
	flag := func(name string, values []string) {
		if len(values) > 0 {
			line += " --" + name + "=" + strings.Join(strings.Fields(strings.Join(values, " ")), ",")
		}
	}
	flag("clients", request.Clients)
	flag("skills", request.Skills)
	return line + " --apply=" + digest
}
