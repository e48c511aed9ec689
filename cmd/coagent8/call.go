package main

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"coagent8/execution"
	"coagent8/execution/result"
)

// commonFlags adds the flags of every command that runs turns.
func (a *app) commonFlags(command *cobra.Command, common *execution.Common) {
	flags := command.Flags()
	flags.StringVarP(&common.Backend, "backend", "b", "", "auto (default), smart_quota, codex, claude, agy, or an ACP agent such as gemini")
	flags.StringVarP(&common.Model, "model", "m", "", "model id or alias (default: the backend's own)")
	flags.StringVar(&common.Effort, "reasoning-effort", "", "an effort that the model lists, such as high")
	flags.Var(nonEmpty{&common.Role}, "role", "give the agent the role of this `name`, such as security; see coagent8 roles")
	dollarsFlag(command, &common.PriceBelow, "output-price-below", "use only a model under this many `USD` per million output tokens")
	a.workFlags(command, common)
}

// workFlags are those of commonFlags that choose no agent.
func (a *app) workFlags(command *cobra.Command, common *execution.Common) {
	flags := command.Flags()
	timeoutFlag(command, &common.Timeout)
	flags.SetNormalizeFunc(asToolArgument)
	flags.StringVarP(&common.Session, "session", "s", "", "continue the session with this handle or name, or last")
	flags.Var(nonEmpty{&common.Name}, "name", "give the session a `name`, which then serves as its handle")
	flags.BoolVar(&common.Detached, "detach", false, "return the handle at once, and leave the work to a process of its own")
	flags.Func("mode", "sync, or detached for --detach", func(mode string) error {
		switch strings.ToLower(strings.TrimSpace(mode)) {
		case "sync":
		case "detached":
			common.Detached = true
		default:
			return errors.New("give sync or detached: other work ends with its process, so use --detach to leave it running")
		}
		return nil
	})
	workspaceFlag(command, &common.Workspace)
	a.jsonFlag(command)
}

func timeoutFlag(command *cobra.Command, timeout *time.Duration) {
	command.Flags().Func("timeout", "the `duration` of the whole call at most, such as 10m", func(value string) (err error) {
		if *timeout, err = time.ParseDuration(value); err != nil || *timeout == 0 {
			return errors.New("give a duration with its unit, such as 90s or 10m")
		}
		return nil
	})
}

// asToolArgument accepts a tool argument's own name for its flag.
func asToolArgument(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	name = strings.ReplaceAll(name, "_", "-")
	flagFor := map[string]string{"context-files": "context-file", "specific-questions": "specific-question", "checks": "check", "paths": "path", "session-handle": "session"}
	return pflag.NormalizedName(cmp.Or(flagFor[name], name))
}

func (a *app) jsonFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.json, "json", false, "print one JSON object")
}

func panelFlag(command *cobra.Command, panel *[]string) {
	command.Flags().StringSliceVar(panel, "panel", nil, "ask 2 to 5 `members` at once, as in codex,claude:haiku or security=codex,tests=codex")
}

// dollarsFlag leaves the amount nil unless the flag is given.
func dollarsFlag(command *cobra.Command, amount **float64, name, usage string) {
	command.Flags().Func(name, usage, func(value string) error {
		parsed, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if *amount = &parsed; err != nil {
			return errors.New("give a number, such as 2.5")
		}
		return nil
	})
}

func workspaceFlag(command *cobra.Command, path *string) {
	command.Flags().StringVarP(path, "workspace-path", "C", "", "the project's folder (default: the current one)")
}

// call runs one engine call with live progress, and shows its result.
func (a *app) call(run func(execution.Caller) *result.Result) { a.show(attend(run)) }

// attend runs one engine call with live progress, and lets it ask the user.
func attend(run func(execution.Caller) *result.Result) *result.Result {
	status := startStatus()
	defer status.close()
	return run(execution.Caller{CommandLine: true, Progress: status.set, Ask: func(ctx context.Context, question execution.Question) execution.Answer {
		user := findKeyboard()
		if user == nil {
			return execution.Unanswered
		}
		defer status.pause()()
		return user.approve(ctx, question)
	}})
}
