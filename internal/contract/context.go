package contract

import (
	"context"
	"time"
)

// Lingering returns a context that ends some time after its parent, for what must
// still be done within the grace.
func Lingering(parent context.Context, extra time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(extra, func() { cancel(context.Cause(parent)) }) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
