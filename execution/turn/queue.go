package turn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"coagent8/storage"
)

const (
	maxTurnsPerBackend = 4
	slotPollInterval   = 20 * time.Millisecond
)

// enter waits for one of a backend's slots, which all processes on the data
// folder share. The queue in memory keeps this process's turns in order, and
// still holds the limit where the folder cannot be written.
func (r *Runner) enter(ctx context.Context, backend string, waiting func()) (leave func(), err error) {
	stored, _ := r.queues.LoadOrStore(backend, make(chan struct{}, maxTurnsPerBackend))
	queue := stored.(chan struct{})
	if len(queue) == cap(queue) {
		waiting()
	}
	select {
	case queue <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for {
		for slot := range maxTurnsPerBackend {
			held, err := storage.TryLock(r.paths.State("slots", fmt.Sprintf("%s-%d.lock", backend, slot)))
			if errors.Is(err, storage.ErrLocked) {
				continue
			}
			return func() {
				if err == nil {
					_ = held.Release() // Closing the file frees the lock in any case.
				}
				<-queue
			}, nil
		}
		waiting()
		select {
		case <-time.After(slotPollInterval):
		case <-ctx.Done():
			<-queue
			return nil, context.Cause(ctx)
		}
	}
}
