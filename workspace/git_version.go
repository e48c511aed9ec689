package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"coagent8/internal/contract"
	"coagent8/security"
)

const oldestGitMajor, oldestGitMinor = 2, 38

// FindGit returns what it can learn of the Git that a workspace at root would use,
// and an error if that Git will not do. Root may be empty.
func FindGit(ctx context.Context, env security.Env, root string) (path, version string, err error) {
	user := findGit(env, root)
	if user.path == "" {
		return "", "", noGit()
	}
	user.dir = os.TempDir()
	version, err = checkVersion(ctx, user)
	return user.path, version, err
}

func noGit() error { return unusableGit("is not on PATH", "install it") }

func unusableGit(fault, step string) error {
	return contract.Errorf(contract.WorkspaceInvalid, "Git %s. Reviews and delegations need Git %d.%d or later: %s.",
		fault, oldestGitMajor, oldestGitMinor, step)
}

func checkVersion(ctx context.Context, user git) (version string, err error) {
	output, err := user.line(ctx, "version")
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if failure, ok := errors.AsType[*gitFailure](err); ok && strings.Contains(failure.stderr, "config") {
		return "", err
	}
	var major, minor int
	if _, unread := fmt.Sscanf(output, "git version %d.%d", &major, &minor); err != nil || unread != nil {
		return "", unusableGit("did not give its version", "run `git version` to see why")
	}
	version = strings.TrimPrefix(output, "git version ")
	if major < oldestGitMajor || major == oldestGitMajor && minor < oldestGitMinor {
		return version, unusableGit(fmt.Sprintf("%d.%d is too old", major, minor), "update it")
	}
	return version, nil
}
