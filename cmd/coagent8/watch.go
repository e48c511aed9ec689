package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"coagent8/cmd/coagent8/internal/screen"
	"coagent8/execution"
	"coagent8/execution/jobs"
	"coagent8/execution/result"
)

func (a *app) watchCommand() *cobra.Command {
	var request execution.SessionRequest
	command := &cobra.Command{
		Use:   "watch [HANDLE]",
		Short: "Follow work live, or see a board of running and recent work",
		Long: "Follow a session's work from its start, then print its result and exit with its\n" +
			"code. Leaving stops nothing. With no handle, show a board of running and recent\n" +
			"work, until you press q.",
		Example: "  coagent8 watch\n  coagent8 watch " + exampleHandle,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || len(args) == 1 && request.All {
				return errors.New("give one session handle, or none for the board; --all is for the board")
			}
			return nil
		},
		Run: func(command *cobra.Command, args []string) {
			if len(args) == 0 {
				a.board(command.Context(), request)
				return
			}
			request.Handle = args[0]
			a.watch(command.Context(), request)
		},
	}
	workspaceFlag(command, &request.Workspace)
	command.Flags().BoolVar(&request.All, "all", false, "put the work of every workspace on the board")
	command.Flags().BoolVar(&a.json, "json", false, "print one event on each line, or the board once")
	return command
}

func (a *app) watch(ctx context.Context, request execution.SessionRequest) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	transcript := screen.Transcript{Colour: inColour(os.Stdout)}
	outcome := a.engine.Watch(ctx, execution.Caller{CommandLine: true}, request, func(events []jobs.Event) {
		var lines strings.Builder
		if a.json {
			for _, event := range events {
				lines.WriteString(eventLine(event, nil))
			}
		} else {
			columns, _ := sizeOf(os.Stdout)
			lines.WriteString(transcript.Add(events, time.Now(), columns))
		}
		if lines.Len() > 0 {
			if a.write(os.Stdout, lines.String()); a.exit != exitDone {
				stop() // A result that nobody reads must stay uncollected.
			}
		}
	})
	switch {
	case a.exit != exitDone:
	case a.json:
		outcome = a.forTerminal(outcome)
		a.exit = exitOf(outcome)
		a.write(os.Stdout, eventLine(jobs.Event{Type: jobs.EventResult, At: time.Now().UTC(), Handle: outcome.Handle}, outcome))
	default:
		columns, _ := sizeOf(os.Stdout)
		a.write(os.Stdout, transcript.End(columns))
		a.show(outcome)
	}
}

// eventLine is one line of `watch --json`. Only the last has an outcome.
func eventLine(event jobs.Event, outcome *result.Result) string {
	object := struct {
		Version int `json:"schemaVersion"`
		jobs.Event
		Result json.RawMessage `json:"result,omitempty"`
	}{Version: 1, Event: event}
	if outcome != nil {
		object.Result = json.RawMessage(outcome.JSON())
	}
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(object); err != nil {
		panic(err) // Our own types always encode.
	}
	return line.String()
}
