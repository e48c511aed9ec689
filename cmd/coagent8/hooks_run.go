package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"coagent8/backends/acp"
	"coagent8/cmd/coagent8/internal/hooks"
	"coagent8/execution"
	"coagent8/execution/result"
	"coagent8/internal/contract"
)

func (a *app) hooksRunCommand() *cobra.Command {
	var client, saved string
	var drain bool
	command := &cobra.Command{
		Use: "run NAME", Short: "Do what a hook does; for Git, an agent or a hook manager to call",
		Example: "  coagent8 hooks run pre-commit", ValidArgs: hooks.Names(), Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		Run: func(command *cobra.Command, args []string) {
			if a.env.Nested() {
				return
			}
			ctx := command.Context()
			dir, _ := os.Getwd() // A deleted directory is reported by the call that needs it.
			if saved != "" {
				a.env = a.env.With("PATH", hooks.MergePath(a.env.Get("PATH"), saved))
			}
			if args[0] != hooks.PreCommit {
				a.env = hooks.WithoutGit(a.env)
			}
			// The program's own engine has the environment as it came.
			a.engine = execution.New(execution.Options{
				Env: a.env, Dir: dir, Version: version(), Backends: builtIn(), Configured: acp.New, DetachedCommand: []string{detachedName},
			})
			defer a.engine.Close()
			switch args[0] {
			case hooks.PreCommit:
				a.preCommit(ctx)
			case hooks.PostCommit:
				if err := a.postCommit(ctx, dir, drain); err != nil {
					fmt.Fprintln(os.Stderr, "coagent8: this commit is not reviewed.", hooks.Trouble(err))
				}
			default:
				ruling, _ := json.Marshal(a.stop(ctx, dir, client)) // Our own types always encode.
				a.print(os.Stdout, string(ruling))
			}
		},
	}
	command.Flags().StringVar(&client, "client", "", "for stop, the agent that calls: claude or codex. Another one reviews, if there is one")
	command.Flags().StringVar(&saved, "saved-path", "", "more `folders` in which to find the CLIs and the checks, written like PATH")
	command.Flags().BoolVar(&drain, "drain", false, "review the commits that wait")
	command.Flags().Lookup("drain").Hidden = true
	return command
}

func (a *app) preCommit(ctx context.Context) {
	outcome := attend(func(caller execution.Caller) *result.Result {
		return a.engine.Review(ctx, caller, execution.ReviewRequest{Common: execution.Common{Timeout: hooks.Timeout}, Scope: "staged"})
	})
	if hooks.NothingToRead(outcome) {
		return
	}
	if a.show(outcome); a.exit == exitDone {
		return
	}
	if contract.HasCode(outcome.Err(), contract.PolicyDenied) && !isTerminal(os.Stderr) {
		a.print(os.Stderr, "\nA hook can ask only at a terminal. Run `coagent8 approve` in one, and commit again.")
	}
	a.print(os.Stderr, "\ncoagent8 has stopped this commit. To commit without a review, use `git commit --no-verify`.")
}

// postCommit leaves all that is slow to another process, which calls it with drain.
func (a *app) postCommit(ctx context.Context, dir string, drain bool) error {
	repo, err := hooks.Open(ctx, a.env, dir)
	if err != nil {
		return err
	}
	if drain {
		return repo.Drain(ctx, a.engine)
	}
	missed := repo.Missed()
	hash, err := repo.Enqueue(ctx, []string{"hooks", "run", hooks.PostCommit, "--drain"})
	if hash == "" {
		return err
	}
	for _, commit := range missed {
		fmt.Fprintln(os.Stderr, "coagent8:", commit.Advice())
	}
	hooks.Forget(missed)
	fmt.Fprintf(os.Stderr, "coagent8: %.12s is queued for review. See `coagent8 session list`.\n", hash)
	return nil
}

func (a *app) stop(ctx context.Context, dir, client string) hooks.Ruling {
	var stopping hooks.Stopping
	if !isTerminal(os.Stdin) {
		_, err := await(ctx, func() (string, error) { return "", json.NewDecoder(io.LimitReader(os.Stdin, 64<<20)).Decode(&stopping) })
		if err != nil {
			return hooks.Unreviewed(contract.BadArgument("The stop hook takes its host's JSON on standard input (%v).", err))
		}
	}
	repo, err := hooks.Open(ctx, a.env, cmp.Or(stopping.Dir, dir))
	if err != nil {
		return hooks.Unreviewed(err)
	}
	for _, traits := range builtInTraits() {
		if strings.EqualFold(traits.ID, client) && len(traits.HostNames) > 0 {
			client = traits.HostNames[0]
		}
	}
	return repo.Gate(ctx, a.engine, client, stopping)
}
