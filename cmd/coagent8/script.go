package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/internal/jsonc"
	"coagent8/storage"
)

// maxScriptFile is far over the engine's limit, which then has the say.
const maxScriptFile = 4 << 20

func (a *app) scriptCommand() *cobra.Command {
	var request execution.ScriptRequest
	var types bool
	arguments := map[string]string{}
	command := &cobra.Command{
		Use:   "script FILE|NAME",
		Short: "Run JavaScript that composes consult, review and delegate",
		Long: "Run JavaScript that composes the tools, in a sandbox and under one budget. A name is that of a script in\n" +
			".coagent8/scripts, in the data folder's scripts, or built in: second-opinions, review-packages, small-tasks.\n" +
			"Run again with --session, it pays only for what is new.",
		Example: "  coagent8 script second-opinions --arg q=\"Should the cache be per user?\"\n  coagent8 script flow.js --dry-run\n" +
			"  coagent8 script flow.js --session last",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if types {
				_, err := fmt.Fprint(os.Stdout, execution.ScriptTypes())
				return err
			}
			if len(args) > 0 {
				if err := findScript(&request, args[0]); err != nil {
					return err
				}
			}
			if len(arguments) > 0 {
				request.Args, _ = json.Marshal(arguments) // Strings always encode.
			}
			a.call(func(caller execution.Caller) *result.Result {
				defer keepQuestionsOpen(&caller)()
				return a.engine.Script(command.Context(), caller, request)
			})
			return nil
		},
	}
	a.workFlags(command, &request.Common)
	command.Flags().Func("arg", "a `KEY=VALUE` for context.args (repeatable)", func(pair string) error {
		key, value, paired := strings.Cut(pair, "=")
		if arguments[key] = value; !paired || key == "" {
			return errors.New("give KEY=VALUE")
		}
		return nil
	})
	command.Flags().BoolVar(&request.DryRun, "dry-run", false, "check the syntax and the tools' names, and run nothing")
	command.Flags().BoolVar(&types, "types", false, "print coagent8.d.ts, which tells an editor what a script can use, and run nothing")
	dollarsFlag(command, &request.MaxCostUSD, "max-cost-usd", "start no further turn once list prices reach this many `USD`")
	return command
}

// keepQuestionsOpen leaves a question on the screen, even if its call ends, until it is answered or end is called.
// Otherwise a yes that was meant for it could approve the next one.
func keepQuestionsOpen(caller *execution.Caller) (end func()) {
	life, cancel := context.WithCancel(context.Background())
	ask, open := caller.Ask, make(chan struct{}, 1)
	caller.Ask = func(ctx context.Context, question execution.Question) execution.Answer {
		select {
		case open <- struct{}{}:
		case <-ctx.Done():
			return execution.Unanswered
		}
		answered := make(chan execution.Answer, 1)
		go func() {
			defer func() { <-open }()
			if answered <- ask(life, question); ctx.Err() != nil && life.Err() == nil {
				fmt.Fprintln(os.Stderr, "That call had ended meanwhile, so the answer was not used.")
			}
		}()
		select {
		case answer := <-answered:
			return answer
		case <-ctx.Done():
			return execution.Unanswered
		}
	}
	return func() {
		cancel()
		open <- struct{}{}
	}
}

// findScript takes a word for a file if it looks like one. Any other is a saved script's name, even if a folder has it too.
func findScript(request *execution.ScriptRequest, word string) error {
	if info, err := os.Stat(word); filepath.Base(word) == word && filepath.Ext(word) == "" && (err != nil || info.IsDir()) {
		request.Saved = word
		return nil
	}
	source, err := storage.Read(word, maxScriptFile)
	if err != nil {
		return fmt.Errorf("the script cannot be read: %w. For a saved one, give its name without .js", err)
	}
	if request.Source, request.Title = jsonc.FromUTF16(source), filepath.Base(word); strings.TrimSpace(request.Source) == "" {
		return fmt.Errorf("%s is empty", word)
	}
	return nil
}
