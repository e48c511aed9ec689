package doctor

import (
	"context"
	"errors"
	"time"

	"coagent8/internal/contract"
	"coagent8/security"
	"coagent8/workspace"
)

const gitPatience = 10 * time.Second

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
	ctx, stop := context.WithTimeoutCause(ctx, gitPatience, errors.New("Git did not give its version in time. Run `git version` to see why."))
	defer stop()
	path, version, err := workspace.FindGit(ctx, env, root)
	var git Git
	if path != "" {
		git.Path = new(name(path))
	}
	if version != "" {
		git.Version = new(name(version))
	}
	if err != nil {
		git.Advice = new(sentence(contract.AsError(err).Message))
	}
	return git
}

func (g Git) text() string {
	if g.Path == nil {
		return "not found"
	}
	return orDash(g.Version) + " (" + *g.Path + ")"
}
