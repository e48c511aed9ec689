package execution

import "context"

// AwaitEnd returns when a session has no running work, or ctx ends. root is the top of its
// workspace. Unlike SessionResult it collects nothing, so detached work is still named as pending.
func (e *Engine) AwaitEnd(ctx context.Context, root, handle string) {
	if session, err := e.services.Sessions.Open(root, handle); err == nil {
		session.Await(ctx, func(string) {})
	}
}
