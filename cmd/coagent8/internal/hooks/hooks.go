// Package hooks is what a hook does when Git or an agent calls it. The package setup installs them.
package hooks

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/internal/proc"
	"coagent8/internal/text"
	"coagent8/security"
	"coagent8/storage/config"
	"coagent8/workspace"
)

// The hooks.
const (
	PreCommit  = "pre-commit"
	PostCommit = "post-commit"
	Stop       = "stop"
)

// Names lists the hooks.
func Names() []string { return []string{PreCommit, PostCommit, Stop} }

// Timeout bounds each review that a hook starts.
const Timeout = 15 * time.Minute

const gitPatience = 20 * time.Second

// Repo is the work tree in which a hook runs.
type Repo struct {
	// Root is the work tree, GitDir its own Git directory, and Common the one that all worktrees share.
	Root, GitDir, Common string
	// Hooks is where Git looks for hooks.
	Hooks string

	git   string
	env   security.Env
	paths config.Paths
}

// Open finds the repository around dir.
func Open(ctx context.Context, env security.Env, dir string) (*Repo, error) {
	r := &Repo{Root: dir, env: WithoutGit(env)}
	var err error
	if r.paths, err = config.Locate(env); err != nil {
		return nil, err
	}
	if r.git, _, err = workspace.FindGit(ctx, r.env, dir); err != nil {
		return nil, err
	}
	found, err := r.Git(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "hooks")
	lines := strings.Split(filepath.FromSlash(found), "\n")
	if err != nil || len(lines) != 4 {
		return nil, contract.Errorf(contract.WorkspaceInvalid, "Hooks belong to a Git work tree, and none was found at %s (%v). Run this in your repository.", dir, err)
	}
	r.Root, r.GitDir, r.Common, r.Hooks = lines[0], lines[1], lines[2], lines[3]
	return r, nil
}

// Git runs a command in the work tree, and returns its output without the last line end.
func (r *Repo) Git(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	output, err := proc.Run(ctx, proc.Spec{Path: r.git, Args: args, Dir: r.Root, Env: r.env}, proc.RunOptions{})
	if err == nil && output.Exit.Code != 0 {
		err = fmt.Errorf("git %s: %s", args[0], text.OneLine(output.Stderr))
	}
	return strings.TrimSuffix(string(output.Stdout), "\n"), err
}

// state names a file of ours that is about this repository.
func (r *Repo) state(names ...string) string {
	return filepath.Join(r.paths.State("hooks", key(r.Common)), filepath.Join(names...))
}

func key(facts ...string) string {
	return text.Digest(facts...)[:16]
}

// WithoutGit drops what Git sets for a hook, which holds only for that one command.
func WithoutGit(env security.Env) security.Env {
	return env.Without("GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
		"GIT_CONFIG_PARAMETERS", "GIT_AUTHOR_DATE", "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_EDITOR", "GIT_REFLOG_ACTION")
}

// MergePath gives a desktop program the PATH that was saved at the install, in its order.
// A folder that only the present one has, such as a virtual environment's, stays in front.
func MergePath(present, saved string) string {
	known := filepath.SplitList(saved)
	added := slices.DeleteFunc(filepath.SplitList(present), func(folder string) bool { return slices.Contains(known, folder) })
	return strings.Join(append(added, known...), string(os.PathListSeparator))
}

// NothingToRead reports a review that needed no reviewer, and has no other cause to block.
func NothingToRead(outcome *result.Result) bool {
	return outcome.Error == nil && outcome.Backend == "" && len(outcome.Reasons) == 1
}

// Trouble is a review's error in one line, for a user whom nobody could ask.
func Trouble(err error) string {
	failure := contract.AsError(err)
	if failure.Code == contract.PolicyDenied {
		return "POLICY_DENIED: " + text.Clip(text.OneLine(failure.Message), 600) + " A hook cannot ask: run `coagent8 approve` in a terminal, and answer always."
	}
	return string(failure.Code) + ": " + text.Clip(text.OneLine(failure.Message), 600)
}
