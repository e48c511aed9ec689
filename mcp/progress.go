package mcp

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	heartbeat = 4 * time.Second
	// progressGap keeps a busy agent from flooding the host.
	progressGap = 200 * time.Millisecond
)

// progress holds the latest line on what a call is doing.
type progress struct {
	started time.Time
	line    atomic.Value
	changed chan struct{}
}

func newProgress() *progress {
	p := &progress{started: time.Now(), changed: make(chan struct{}, 1)}
	p.line.Store("working")
	return p
}

func (p *progress) set(line string) {
	p.line.Store(line)
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// relay notifies the host of changes, and of life, until stop has returned.
func (p *progress) relay(ctx context.Context, request *sdk.CallToolRequest) (stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for count := 1.0; ; count++ {
			select {
			case <-p.changed:
			case <-time.After(heartbeat):
			case <-ctx.Done():
				return
			}
			// Progress is a courtesy: a host that misses it still gets the result.
			_ = request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
				ProgressToken: token, Progress: count,
				Message: fmt.Sprintf("%s (%s)", p.line.Load(), time.Since(p.started).Truncate(time.Second)),
			})
			select {
			case <-time.After(progressGap):
			case <-ctx.Done():
				return
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}
