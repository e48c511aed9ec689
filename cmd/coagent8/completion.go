package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// withCompletion adds the completion command. The root must have all its other commands by now.
func withCompletion(root *cobra.Command) *cobra.Command {
	examples := map[string]string{
		"bash":       "  source <(coagent8 completion bash)",
		"zsh":        `  coagent8 completion zsh > "${fpath[1]}/_coagent8"`,
		"fish":       "  coagent8 completion fish > ~/.config/fish/completions/coagent8.fish",
		"powershell": "  coagent8 completion powershell | Out-String | Invoke-Expression",
	}
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if command.Name() == "completion" {
			group(command)
			command.Short = "Print a script that lets your shell complete commands and flags"
			command.Example = examples["bash"] + "\n" + examples["powershell"]
			for _, shell := range command.Commands() {
				shell.Example = examples[shell.Name()]
			}
		}
	}
	root.InitDefaultHelpCmd()
	for _, command := range root.Commands() {
		if command.Name() == "help" {
			command.Example = "  coagent8 help session list"
		}
	}
	completeBackends(root)
	return root
}

// completeBackends offers the values of --backend, wherever that flag is.
func completeBackends(command *cobra.Command) {
	for _, child := range command.Commands() {
		completeBackends(child)
	}
	if command.Flags().Lookup("backend") == nil {
		return
	}
	values := builtInIDs()
	// Only a command that runs turns has a model, and a backend to choose.
	if command.Flags().Lookup("model") != nil {
		values = append([]string{"auto", "smart_quota"}, values...)
	}
	// This fails only for a flag that has a completion of its own, which then stands.
	_ = command.RegisterFlagCompletionFunc("backend", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		matches := slices.DeleteFunc(slices.Clone(values), func(value string) bool { return !strings.HasPrefix(value, typed) })
		return matches, cobra.ShellCompDirectiveNoFileComp
	})
}
