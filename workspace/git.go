package workspace

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"coagent8/internal/contract"
	"coagent8/internal/proc"
	"coagent8/internal/text"
	"coagent8/security"
)

const (
	maxListing = 256 << 20
	// nowhere is understood by Git for Windows too.
	nowhere = "/dev/null"
	// attributesFileVariable holds core.attributesFile in an isolated context.
	attributesFileVariable = "GIT_CONFIG_VALUE_0"
)

// git is a context to run Git in: a program, a folder and an environment.
type git struct {
	path, dir string
	env       security.Env
}

// findGit returns the context in which Git sees root as its user does. Its path
// is empty if there is no Git.
func findGit(env security.Env, root string) git {
	env = security.ChildEnv(TrimPath(env, root), security.ChildOptions{})
	// Of Git's variables, only those that locate its programs and the user's
	// configuration stay. Others would redirect it, or alter what it prints.
	kept := env.Only("GIT_EXEC_PATH", "GIT_CONFIG_*", "GIT_ATTR_NOSYSTEM")
	return git{
		path: proc.LookPath("git", env.Get("PATH")), dir: root,
		env: slices.Concat(env.Without("GIT_*", "LC_ALL", "LANGUAGE"), kept, security.Env{
			"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1",
		}),
	}
}

func (g git) with(name, value string) git {
	g.env = g.env.With(name, value)
	return g
}

// configured adds settings, each as key=value, that outrank the user's.
func (g git) configured(settings ...string) git {
	const variable = "GIT_CONFIG_PARAMETERS"
	return g.with(variable, strings.TrimSpace(g.env.Get(variable)+" "+quoteSettings(settings)))
}

func quoteSettings(settings []string) string {
	quoted := make([]string, len(settings))
	for i, setting := range settings {
		quoted[i] = "'" + strings.ReplaceAll(setting, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// isolated moves to a Git directory of ours, where none of the user's
// configuration or attributes apply.
func (g git) isolated(gitDir string) git {
	g.dir = gitDir
	g.env = append(g.env.Without("GIT_CONFIG_*", "GIT_ATTR_NOSYSTEM", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
		"GIT_DIR="+gitDir, "GIT_CONFIG_GLOBAL="+nowhere, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
		"GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=core.attributesFile", attributesFileVariable+"="+nowhere,
		"GIT_CONFIG_KEY_1=core.excludesFile", "GIT_CONFIG_VALUE_1="+nowhere,
		"GIT_AUTHOR_NAME=coagent8", "GIT_AUTHOR_EMAIL=coagent8@localhost",
		"GIT_COMMITTER_NAME=coagent8", "GIT_COMMITTER_EMAIL=coagent8@localhost")
	return g
}

// gitFailure is a Git command that ran and did not succeed.
type gitFailure struct {
	command, stderr string
	exit            proc.Exit
}

func (f *gitFailure) Error() string { return f.Unwrap().Error() }

func (f *gitFailure) Unwrap() error {
	advice := "Check that `git status` works in the workspace."
	if slices.ContainsFunc([]string{"unable to read", "cannot read object", "promisor"}, func(sign string) bool { return strings.Contains(f.stderr, sign) }) {
		advice = "An object is missing, and coagent8 fetches nothing. In a partial clone, run `git fetch --refetch --no-filter`, or use a full clone."
	}
	return contract.Errorf(contract.WorkspaceInvalid, "`git %s` failed (%s): %s. %s", f.command, f.exit,
		strings.TrimSuffix(text.Clip(text.OneLine(security.Clean(f.stderr)), 600), "."), advice)
}

func (g git) execute(ctx context.Context, options proc.RunOptions, args []string) (string, error) {
	output, err := g.capture(ctx, options, args)
	return string(output.Stdout), err
}

func (g git) capture(ctx context.Context, options proc.RunOptions, args []string) (proc.Output, error) {
	// Without these, even a temporary index fires hooks, writes into the user's
	// .git, or dies on a line ending.
	settings := []string{
		"-c", "core.hooksPath=" + nowhere, "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false",
		"-c", "core.safecrlf=false", "-c", "core.ignoreStat=false", "-c", "core.quotePath=false",
		"-c", "submodule.recurse=false", "-c", "diff.orderFile=" + nowhere,
	}
	output, err := proc.Run(ctx, proc.Spec{Path: g.path, Dir: g.dir, Env: g.env, Args: append(settings, args...)}, options)
	switch {
	case errors.Is(err, proc.ErrOutputLimit):
		err = contract.Errorf(contract.BufferLimit, "`git %s` listed too many files. Add generated folders to .gitignore.", args[0])
	case err == nil && output.Exit.Code != 0:
		err = &gitFailure{command: args[0], stderr: output.Stderr, exit: output.Exit}
	}
	return output, err
}

// run returns a command's output. An exit other than 0 is a *gitFailure.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	return g.execute(ctx, proc.RunOptions{MaxStdout: maxListing}, args)
}

// line is run for a command that prints one line.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	output, err := g.run(ctx, args...)
	return strings.TrimSuffix(output, "\n"), err
}

// updateIndex applies options to paths, if there are any.
func (g git) updateIndex(ctx context.Context, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := g.execute(ctx, proc.RunOptions{Stdin: nulTerminated(paths)},
		slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"}))
	return err
}

// stream hands a command's output to read as it arrives. If read returns before
// the end, the command is stopped.
func (g git) stream(ctx context.Context, input io.Reader, read func(*bufio.Reader) error, args ...string) error {
	source, sink := io.Pipe()
	return together(func() error {
		defer sink.Close()
		_, err := g.execute(ctx, proc.RunOptions{Stdin: input, Stdout: sink, MaxStdout: -1}, args)
		if errors.Is(err, io.ErrClosedPipe) {
			return nil
		}
		return err
	}, func() error {
		defer source.Close()
		return read(bufio.NewReaderSize(source, 64<<10))
	})
}

func nulTerminated(items []string) io.Reader {
	return strings.NewReader(strings.Join(items, "\x00") + "\x00")
}

func unexpectedOutput(command string) error {
	return contract.Errorf(contract.WorkspaceInvalid,
		"`git %s` printed something unexpected. Check that the git on PATH is not a wrapper that alters its output.", command)
}

// together runs steps side by side. Of their errors it returns the first in the
// order given, so that the message does not depend on timing.
func together(steps ...func() error) error {
	failures := make([]error, len(steps))
	var group sync.WaitGroup
	for i, step := range steps {
		group.Go(func() {
			defer contract.Recover(&failures[i])
			failures[i] = step()
		})
	}
	group.Wait()
	for _, err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}
