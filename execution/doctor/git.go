package doctor

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"coagent8/internal/proc"
	"coagent8/security"
	"coagent8/workspace"
)

const (
	oldestGitMajor, oldestGitMinor = 2, 38
	gitPatience                    = 10 * time.Second
)

// Git is the Git that reviews and delegations would use.
type Git struct {
	Path    *string `json:"path"`
	Version *string `json:"version"`
	// Advice is nil if this Git will do.
	Advice *string `json:"advice"`
}

// FindGit asks the Git on PATH for its version. The workspace at root, if there
// is one, is never searched.
func FindGit(ctx context.Context, env security.Env, root string) Git {
	advise := func(fault, step string) *string {
		return new(fmt.Sprintf("Git %s. Reviews and delegations need Git %d.%d or later: %s.", fault, oldestGitMajor, oldestGitMinor, step))
	}
	env = security.ChildEnv(workspace.TrimPath(env, root), security.ChildOptions{})
	path := proc.LookPath("git", env.Get("PATH"))
	if path == "" {
		return Git{Advice: advise("is not on PATH", "install it")}
	}
	ctx, stop := context.WithTimeout(ctx, gitPatience)
	defer stop()
	output, err := proc.Run(ctx, proc.Spec{Path: path, Args: []string{"version"}, Dir: os.TempDir(), Env: env}, proc.RunOptions{MaxStdout: 4096})
	git, version := Git{Path: new(name(path))}, strings.TrimPrefix(name(string(output.Stdout)), "git version ")
	var major, minor int
	if _, unread := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || unread != nil {
		git.Advice = advise("did not give its version", "run `git version` to see why")
		return git
	}
	if git.Version = &version; major < oldestGitMajor || major == oldestGitMajor && minor < oldestGitMinor {
		git.Advice = advise("is too old", "update it")
	}
	return git
}

func (g Git) text() string {
	if g.Path == nil {
		return "not found"
	}
	return orDash(g.Version) + " (" + *g.Path + ")"
}
