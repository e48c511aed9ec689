package models

import (
	"context"
	"errors"
	"fmt"
	"time"

	"coagent8/models/internal/pricelist"
	"coagent8/storage"
)

const (
	pricesLastFor   = 24 * time.Hour
	fetchRetryAfter = time.Hour
	fetchTimeout    = 20 * time.Second
)

// failedFetch is the record that makes every process hold off.
type failedFetch struct {
	At time.Time `json:"at"`
}

// Stale reports whether a refresh is due: no list was fetched in the last day, and
// no try failed in the last hour. A local file is never stale.
func (p *Prices) Stale() bool {
	if p.source.url == "" || p.within(pricesLastFor, p.current().fetched) {
		return false
	}
	var failed failedFetch
	return storage.ReadRecord(p.stem+".failed", &failed) != nil || !p.within(fetchRetryAfter, failed.At)
}

// within also bounds a time in the future, which a wrong clock can leave behind.
func (p *Prices) within(span time.Duration, at time.Time) bool { return p.now().Sub(at).Abs() < span }

// Refresh fetches the list if it is stale, or waits for the process that is doing
// so. After an error the earlier prices still apply. Running out of time counts as
// a failed try; being cancelled does not.
func (p *Prices) Refresh(ctx context.Context) error {
	if !p.Stale() {
		return nil
	}
	err := p.refreshAlone(ctx)
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	}
	return fmt.Errorf("Prices were not refreshed from %s (%w). Those of %s still apply.", p.source.name, err, p.Table().Source())
}

func (p *Prices) refreshAlone(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, p.fetchTimeout+time.Second)
	defer cancel()
	held, err := storage.Lock(waiting, p.stem+".lock")
	if err != nil {
		return err
	}
	defer func() { _ = held.Release() }()
	if !p.Stale() {
		return nil
	}
	if err = p.fetch(ctx); err != nil && !errors.Is(ctx.Err(), context.Canceled) {
		_ = storage.WriteRecord(p.stem+".failed", failedFetch{At: p.now()}, storage.WriteOptions{}) // At worst the next try comes sooner.
	}
	return err
}

func (p *Prices) fetch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, p.fetchTimeout)
	defer cancel()
	list, err := pricelist.Fetch(ctx, p.source.url, p.now())
	if err != nil {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fmt.Errorf("the server was too slow: %w", ctx.Err())
		}
		return err
	}
	// Another source's dates say nothing about this one's.
	if inUse := p.Table(); inUse.origin == p.source.name && list.OlderThan(inUse.list) {
		return fmt.Errorf("its entries end on %s, so it is older than the list in use", list.Newest)
	}
	return storage.WriteRecord(p.stem+".json", storedPrices{Fetched: p.now(), List: list}, storage.WriteOptions{})
}
