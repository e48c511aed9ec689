package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/security"
)

func (a *app) delegateCommand() *cobra.Command {
	request := execution.DelegateRequest{MaxRounds: new(0)}
	command := &cobra.Command{
		Use:   "delegate TASK [-]",
		Short: "Have another agent make a change, and get a checked and reviewed patch",
		Long: "Have another agent make a change in a private checkout. coagent8 runs the checks, has a second\n" +
			"agent review it, and sends failures back. Your files change only when you apply the patch.\n" +
			"Exits 0 if the outcome is passed, and 1 for any other. Piped input works as for consult.",
		Example: `  coagent8 delegate "Cap the backoff at 30 s, with a test" --check "go test ./..."
  coagent8 delegate --scope docs --reviewer none --apply "Fix the broken links"
  coagent8 delegate --panel codex,claude "Make Retry stop when its context ends"
  coagent8 delegate --from ` + exampleHandle + `   # fix what that review found
  coagent8 delegate --session ` + exampleHandle + ` "Add jitter too"
  coagent8 delegate --session ` + exampleHandle + `   # bring the patch up to your files, and check it again`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if len(args) > 0 || request.From == "" && (request.Session == "" || !isTerminal(os.Stdin)) {
				if request.Task, err = readPrompt(command.Context(), args); err != nil {
					return err
				}
			}
			a.call(func(caller execution.Caller) *result.Result {
				return a.engine.Delegate(command.Context(), caller, request)
			})
			return nil
		},
	}
	a.commonFlags(command, &request.Common)
	checkFlag(command, &request.CheckRequest)
	flags := command.Flags()
	flags.StringArrayVar(&request.Scope, "scope", nil, "a file or folder (`path`) that may change (repeatable; default: all)")
	flags.Var(nonEmpty{&request.From}, "from", "start from the session with this `handle`; with a review's and no task, fix its findings")
	flags.StringArrayVar(&request.Protect, "protect", nil, "a path or `pattern` that may not change, such as '*_test.go' (repeatable)")
	flags.StringSliceVar(&request.Panel, "panel", nil, "race 2 to 5 `members`, as in codex,claude:haiku, and keep the best patch")
	flags.StringVar(&request.Reviewer, "reviewer", "", "auto (default), none, or backend[:model]")
	flags.IntVar(request.MaxRounds, "max-rounds", execution.DefaultRounds, "the most fix rounds, from 0 to 5")
	dollarsFlag(command, &request.MaxCostUSD, "max-cost-usd", "start no further turn once list prices reach this many `USD`")
	flags.BoolVar(&request.Apply, "apply", false, "apply the patch if the outcome is passed")
	return command
}

func (a *app) applyCommand() *cobra.Command {
	request := new(execution.ApplyRequest)
	command := a.onSession(&cobra.Command{
		Use:     "apply HANDLE",
		Short:   "Merge a delegation's patch into the work tree",
		Long:    "Merge a delegation's patch into the work tree, whole or not at all. Nothing is staged or committed.",
		Example: "  coagent8 apply " + exampleHandle,
	}, &request.SessionRequest, func(ctx context.Context, caller execution.Caller, _ execution.SessionRequest) *result.Result {
		return a.engine.Apply(ctx, caller, *request)
	})
	command.Flags().BoolVar(&request.Force, "force", false, "apply it although it has not passed, was applied before, or Git is in a merge or rebase")
	command.Flags().Var(nonEmpty{&request.Branch}, "branch", "commit it on a new branch of this `name`, and leave your files alone")
	return command
}

// nonEmpty keeps `--branch "$UNSET"` from applying a patch to the work tree.
type nonEmpty struct{ value *string }

func (n nonEmpty) String() string { return *n.value }

func (nonEmpty) Type() string { return "string" }

func (n nonEmpty) Set(value string) error {
	if *n.value = value; value == "" {
		return errors.New("give a name or handle")
	}
	return nil
}

// wantsColour trusts a Windows console only if it is the Windows Terminal.
func wantsColour() bool {
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && (runtime.GOOS != "windows" || os.Getenv("WT_SESSION") != "")
}

// colourPatch is for a terminal. The patch must be clean of escapes of its own.
func colourPatch(patch string) string {
	var coloured strings.Builder
	inHunk := false
	for line := range strings.Lines(patch) {
		inHunk = strings.HasPrefix(line, "@@") || inHunk && !strings.HasPrefix(line, "diff --git ")
		colour := map[byte]string{'+': "32", '-': "31", '@': "36"}[line[0]]
		if !inHunk {
			colour = "1"
		}
		if text, ended := strings.CutSuffix(line, "\n"); colour != "" && ended {
			line = "\x1b[" + colour + "m" + text + "\x1b[0m\n"
		}
		coloured.WriteString(line)
	}
	return coloured.String()
}

func (a *app) diffCommand() *cobra.Command {
	var request execution.SessionRequest
	var stat bool
	command := &cobra.Command{
		Use:     "diff HANDLE",
		Short:   "Print a delegation's patch",
		Long:    "Print a delegation's patch. In a pipe or a file it is exact, and not redacted.",
		Example: "  coagent8 diff " + exampleHandle + " | less",
		Args:    oneHandle,
		Run: func(command *cobra.Command, args []string) {
			if request.Handle = args[0]; stat {
				a.show(a.engine.DiffStat(command.Context(), execution.Caller{CommandLine: true}, request))
				return
			}
			patch, outcome := a.engine.Diff(command.Context(), execution.Caller{CommandLine: true}, request)
			switch {
			case a.json:
				if outcome.Answer = string(patch); !utf8.Valid(patch) {
					outcome.Warn("The patch is not all UTF-8, so JSON cannot hold it exactly. Run diff without --json.")
				}
				a.show(outcome)
			case outcome.Error != nil:
				// Standard output may be going straight into `git apply`.
				a.exit = exitOf(outcome)
				fmt.Fprintln(os.Stderr, a.forTerminal(outcome).Text())
			case isTerminal(os.Stdout) && wantsColour():
				a.write(os.Stdout, colourPatch(security.Clean(string(patch))))
			case isTerminal(os.Stdout):
				a.write(os.Stdout, security.Clean(string(patch)))
			default:
				a.write(os.Stdout, string(patch))
			}
			if !a.json && len(outcome.Warnings) > 0 && outcome.Error == nil {
				fmt.Fprintln(os.Stderr, (&result.Result{Warnings: outcome.Warnings}).Text())
			}
		},
	}
	command.Flags().BoolVar(&stat, "stat", false, "print only the lines added and removed in each file")
	workspaceFlag(command, &request.Workspace)
	a.jsonFlag(command)
	return command
}
