package execution

import (
	"context"

	"coagent8/execution/internal/roles"
	"coagent8/execution/result"
)

// RolesRequest asks which roles a workspace has.
type RolesRequest struct {
	Workspace string
}

// Roles lists the repository's roles, the user's and the built-in ones.
func (e *Engine) Roles(ctx context.Context, caller Caller, request RolesRequest) *result.Result {
	where, err := e.services.ResolveWorkspace(ctx, caller, request.Workspace)
	if err != nil {
		return result.Failure(err)
	}
	listing := roles.In(where.Root, e.services.Paths.Data).List()
	outcome := &result.Result{Answer: listing.String(), Data: listing}
	outcome.Warn(listing.Warnings...)
	return outcome
}
