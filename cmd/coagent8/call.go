package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"coagent8/execution"
	"coagent8/execution/result"
)

// commonFlags adds the flags of every command that runs turns.
func (a *app) commonFlags(command *cobra.Command, common *execution.Common) {
	flags := command.Flags()
	flags.StringVarP(&common.Backend, "backend", "b", "", "auto (default), smart_quota, codex, claude or agy")
	flags.StringVarP(&common.Model, "model", "m", "", "model id or alias (default: the backend's own)")
	flags.StringVar(&common.Effort, "reasoning-effort", "", "an effort that the model lists, such as high")
	flags.DurationVar(&common.Timeout, "timeout", 0, "limit for the whole call, such as 10m")
	flags.StringVarP(&common.Session, "session", "s", "", "continue the session with this handle")
	flags.Func("mode", "only sync: work ends with its process", func(mode string) error {
		if !strings.EqualFold(strings.TrimSpace(mode), "sync") {
			return errors.New("work ends with its process, so run the command in the background instead; `coagent8 session list` then shows its handle")
		}
		return nil
	})
	workspaceFlag(command, &common.Workspace)
	a.jsonFlag(command)
}

func (a *app) jsonFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.json, "json", false, "print one JSON object")
}

func workspaceFlag(command *cobra.Command, path *string) {
	command.Flags().StringVarP(path, "workspace-path", "C", "", "the project's folder (default: the current one)")
}

// call runs one engine call with live progress, and shows its result.
func (a *app) call(run func(execution.Caller) *result.Result) {
	status := startStatus()
	outcome := run(execution.Caller{Progress: status.set})
	status.close()
	a.show(outcome)
}
