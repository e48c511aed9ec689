package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/jsonc"
)

func (a *app) consultCommand() *cobra.Command {
	var request execution.ConsultRequest
	var schemaFile string
	command := &cobra.Command{
		Use:   "consult [PROMPT] [-]",
		Short: "Ask another agent a question about this repository",
		Long: "Ask another agent a question. It can read the repository and cannot change it.\n" +
			"Piped input is the prompt when there is none; with - it is added to the prompt.\n" +
			"Put -- before a prompt that starts with a dash.",
		Example: `  coagent8 consult "Is the retry loop in client.go safe under cancellation?"
  go test ./... 2>&1 | coagent8 consult --task-type debug "Why does this fail?" -
  coagent8 consult --backend claude --json < question.md`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if request.Schema, err = readSchema(command.Context(), schemaFile); err != nil {
				return err
			}
			if request.Proposal, err = readPrompt(command.Context(), args); err != nil {
				return err
			}
			a.call(func(caller execution.Caller) *result.Result {
				return a.engine.Consult(command.Context(), caller, request)
			})
			return nil
		},
	}
	a.commonFlags(command, &request.Common)
	panelFlag(command, &request.Panel)
	flags := command.Flags()
	flags.Var(nonEmpty{&request.From}, "from", "start from the request and result of the session with this `handle`")
	flags.Var(nonEmpty{&schemaFile}, "schema", "a `file` with a JSON Schema that the answer must fit; --json then has data")
	flags.StringVar(&request.TaskType, "task-type", "", strings.Join(execution.TaskTypes(), ", "))
	flags.StringArrayVarP(&request.ContextFiles, "context-file", "f", nil, "a file to read first (repeatable)")
	flags.StringArrayVarP(&request.Questions, "specific-question", "q", nil, "a question to answer (repeatable)")
	return command
}

// readSchema takes a pipe too, as a shell makes for <(command).
func readSchema(ctx context.Context, path string) ([]byte, error) {
	if path == "" {
		return nil, nil
	}
	saved, err := await(ctx, func() ([]byte, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, contract.BadArgument("The schema cannot be read: %v. Give the path of a JSON file.", err)
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(file, contract.MaxPrompt))
	})
	if err != nil {
		return nil, err
	}
	source := strings.TrimLeft(jsonc.FromUTF16(saved), "\ufeff")
	if strings.TrimSpace(source) == "" {
		return nil, contract.BadArgument("The schema in %s is empty.", path)
	}
	return []byte(source), nil
}

// readPrompt joins the words of a prompt, and standard input where it belongs.
func readPrompt(ctx context.Context, args []string) (string, error) {
	words := slices.DeleteFunc(slices.Clone(args), func(word string) bool { return word == "-" })
	prompt := strings.Join(words, " ")
	if len(args) > 0 && len(words) == len(args) {
		return prompt, nil
	}
	if len(args) == 0 && isTerminal(os.Stdin) {
		return "", errors.New("give a prompt as an argument or on standard input")
	}
	// One byte more than the limit is enough for the engine to refuse it.
	piped, err := await(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, contract.MaxPrompt+1)) })
	if err != nil {
		return "", contract.AsError(err)
	}
	if prompt != "" {
		prompt += "\n\n"
	}
	return prompt + string(piped), nil
}

// await lets a signal end the wait for a read, which itself cannot be stopped.
func await[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
