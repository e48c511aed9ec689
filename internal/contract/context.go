package contract

import (
	"context"
	"time"
)

// Grace is the time between the end of a call's context and its timeout. Each method
// says by when, counted from that end, one part of the teardown must be over, so a
// part that follows another has the larger share.
type Grace time.Duration

// StopCheck is for a check's processes.
func (g Grace) StopCheck() time.Duration { return time.Duration(g) / 2 }

// StopTurn is for a CLI's processes.
func (g Grace) StopTurn() time.Duration { return time.Duration(g) * 2 / 3 }

// AfterTurn alone is counted from when those have stopped. It is for finding what a CLI
// without a sandbox has changed.
func (g Grace) AfterTurn() time.Duration { return time.Duration(g) / 4 }

// Observe is for comparing the files under review with their snapshot.
func (g Grace) Observe() time.Duration { return time.Duration(g) * 3 / 4 }

// Keep is for recording work. The rest is for storing the result.
func (g Grace) Keep() time.Duration { return time.Duration(g) * 9 / 10 }

// WithGrace returns a context that ends some time after its parent, for what must
// still be done during teardown.
func WithGrace(parent context.Context, extra time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(extra, func() { cancel(context.Cause(parent)) }) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
