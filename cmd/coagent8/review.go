package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"coagent8/cmd/coagent8/internal/annotate"
	"coagent8/execution"
	"coagent8/execution/result"
)

func (a *app) reviewCommand() *cobra.Command {
	var request execution.ReviewRequest
	var format annotate.Format
	command := &cobra.Command{
		Use:   "review [SCOPE]",
		Short: "Have another agent review a change, and run the checks on it",
		Long: "Pin a change, have another agent review it, and run the project's checks on it.\n" +
			"Exits 0 for READY, 1 for BLOCKED, and 3 if the review could not run.\n\n" +
			"Scopes:\n" +
			"  uncommitted   staged, unstaged and untracked changes (the default)\n" +
			"  staged        exactly the index\n" +
			"  since[:REF]   all since the merge base with REF or the default branch, committed or not\n" +
			"  commit:REV    one commit; also HEAD, HEAD~2 or a hash\n" +
			"  A..B, A...B   a range\n" +
			"  base:REF      what HEAD adds to REF; also a bare branch name",
		Example: `  coagent8 review --check "go test ./..."
  coagent8 review staged --dry-run
  coagent8 review since --path services/api
  coagent8 review base:origin/main --format sarif > ../review.sarif
  coagent8 review base:main --instructions "Focus on the locking."`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			request.Scope = strings.Join(args, "")
			run := func(caller execution.Caller) *result.Result {
				return a.engine.Review(command.Context(), caller, request)
			}
			switch {
			case format == nil:
				a.call(run)
			case a.json:
				return errors.New("give --format or --json, not both")
			case request.DryRun:
				return errors.New("a dry run has no verdict for --format to show; leave one of them out")
			default:
				a.showAs(format, attend(run))
			}
			return nil
		},
	}
	a.commonFlags(command, &request.Common)
	panelFlag(command, &request.Panel)
	checkFlag(command, &request.CheckRequest)
	command.Flags().StringVarP(&request.Instructions, "instructions", "i", "", "the change's intent, a focus, or a rebuttal of a finding")
	command.Flags().BoolVar(&request.DryRun, "dry-run", false, "show files, checks, model and cost, and run nothing")
	command.Flags().StringArrayVar(&request.Paths, "path", nil, "review only the files that match this Git `pathspec` (repeatable)")
	command.Flags().BoolVar(&request.Prove, "prove", false, "have other agents try up to five findings with a test and a fix")
	dollarsFlag(command, &request.MaxCostUSD, "max-cost-usd", "start no further turn once list prices reach this many `USD`")
	formats := strings.Join(annotate.Names(), ", ")
	command.Flags().Func("format", "print the result in a `form` for CI: "+formats, func(name string) error {
		if format = annotate.Named(strings.ToLower(strings.TrimSpace(name))); format == nil {
			return errors.New("give one of " + formats)
		}
		return nil
	})
	return command
}

// showAs is show in a format. That often goes to a file, so bad usage is also told plainly.
func (a *app) showAs(format annotate.Format, outcome *result.Result) {
	outcome = a.forTerminal(outcome)
	if a.exit = exitOf(outcome); a.exit == exitUsage {
		a.print(os.Stderr, outcome.Text())
	}
	a.write(os.Stdout, format(outcome, version()))
}

func checkFlag(command *cobra.Command, request *execution.CheckRequest) {
	request.Typed = true
	command.Flags().StringArrayVar(&request.Checks, "check", nil, "a `command` that must pass, in place of those in .coagent8.json (repeatable)")
}
