package call

import (
	"context"
	"time"

	"coagent8/internal/contract"
)

// Sparing ends before the call does, and leaves a fifth of its time, up to most, for what comes after.
func Sparing(ctx context.Context, most time.Duration, ranOut string) (context.Context, context.CancelFunc) {
	deadline, _ := ctx.Deadline()
	return context.WithDeadlineCause(ctx, deadline.Add(-min(most, time.Until(deadline)/5)),
		contract.Errorf(contract.Timeout, "%s Raise %s.", ranOut, contract.TimeoutArgument))
}
