package main

import (
	"os"

	"coagent8/execution/result"
	"coagent8/sessions"
)

// forTerminal is a result as the command line shows it. Only a person gets short handles.
func (a *app) forTerminal(outcome *result.Result) *result.Result {
	if !a.json && isTerminal(os.Stdout) {
		return outcome.ForCommandLine(sessions.Shorten)
	}
	return outcome.ForCommandLine(func(message string) string { return message })
}
