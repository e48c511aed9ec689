package main

import (
	"context"

	"github.com/spf13/cobra"

	"coagent8/execution"
	"coagent8/execution/result"
)

func (a *app) doctorCommand() *cobra.Command {
	return a.onBackends(&cobra.Command{
		Use: "doctor", Short: "Show what is ready, and what to do about the rest",
		Long: "Show each CLI's path, version, sign-in and quota, and where each setting came from.\n" +
			"Read-only is \"enforced\" where the CLI confirms it on every turn, and \"observed\" where coagent8 can only report changes.\n" +
			"It calls no model, and exits with 1 if no turn could run.",
		Example: "  coagent8 doctor\n  coagent8 doctor --backend codex --json",
	}, a.engine.Health)
}

func (a *app) modelsCommand() *cobra.Command {
	return a.onBackends(&cobra.Command{
		Use: "models", Short: "List the models, their prices, and which need your approval",
		Long: "List each CLI's models, their prices, and whether each runs, asks you first, or is denied; --json says why.\n" +
			"Stale prices are fetched first. It calls no model, and exits with 1 if no turn could run.",
		Example: "  coagent8 models\n  coagent8 models --backend claude --json",
	}, a.engine.Models)
}

func (a *app) onBackends(command *cobra.Command, report func(context.Context, execution.Caller, execution.DoctorRequest) *result.Result) *cobra.Command {
	request := execution.DoctorRequest{RefreshPrices: true}
	command.Args = cobra.NoArgs
	command.Run = func(command *cobra.Command, _ []string) {
		a.call(func(caller execution.Caller) *result.Result { return report(command.Context(), caller, request) })
	}
	command.Flags().StringVarP(&request.Backend, "backend", "b", "", "only this backend")
	a.jsonFlag(command)
	return command
}
