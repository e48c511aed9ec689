package main

import (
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
	workspaceFlag(command, &common.Workspace)
	a.jsonFlag(command)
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
