package execution

import (
	"context"

	"coagent8/execution/jobs"
	"coagent8/execution/result"
	"coagent8/internal/contract"
)

// Watch passes on what a session's work has done and goes on to do, with that of its members
// and provers, and then returns what SessionResult does. show is called many times a second,
// mostly with nothing. Ending ctx does not cancel the work.
func (e *Engine) Watch(ctx context.Context, caller Caller, request SessionRequest, show func([]jobs.Event)) *result.Result {
	watched := e.onSession(ctx, caller, request, func(ctx context.Context, root, handle string) (*result.Result, error) {
		request.Handle = handle // A short form may come to name another session meanwhile.
		err := e.services.Jobs.Watch(ctx, root, handle, show)
		if err == nil && ctx.Err() != nil {
			err = contract.Errorf(contract.Aborted, "The watch was stopped. The work of %s was not.", handle)
		}
		return new(result.Result), err
	})
	if watched.Error != nil {
		return watched
	}
	return e.SessionResult(ctx, caller, request)
}
