package main

import "coagent8/execution/result"

// forTerminal is a result as the command line shows it.
func (a *app) forTerminal(outcome *result.Result) *result.Result { return outcome }
