package models

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// priceServer answers its first request with a good list, and others with later.
func priceServer(t *testing.T, later http.HandlerFunc) (address string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			servePrices(oneModelList("5", "2020-06-01"))(w, r)
		} else {
			later(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/hunter2/api.json?key=hunter2", requests
}

func servePrices(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func serveEndlessPrices(opening, piece string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for _, err := io.WriteString(w, opening); err == nil; {
			_, err = io.WriteString(w, piece)
		}
	}
}

// pricesAfter stands for another process, some time from now.
func pricesAfter(wait time.Duration, folder, address string) *Prices {
	prices := pricesFrom(folder, address)
	prices.now = func() time.Time { return time.Now().Add(wait) }
	return prices
}

func mustRefresh(t *testing.T, prices *Prices) {
	t.Helper()
	if err := prices.Refresh(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestOneRefreshADayServesEveryProcess(t *testing.T) {
	address, requests := priceServer(t, servePrices(oneModelList("6", "2020-06-01")))
	folder := t.TempDir()
	watcher := pricesFrom(folder, address)
	if table := watcher.Table(); !strings.HasPrefix(table.Source(), "models.dev ") || len(table.Warnings()) != 1 || requests.Load() != 0 {
		t.Fatalf("before a refresh: %s, %q, %d requests", table.Source(), table.Warnings(), requests.Load())
	}
	var group sync.WaitGroup
	for range 20 {
		group.Go(func() { mustRefresh(t, pricesFrom(folder, address)); watcher.Table() })
	}
	group.Wait()
	mustRefresh(t, pricesAfter(23*time.Hour, folder, address))
	first := watcher.Table()
	if requests.Load() != 1 || first.Lookup("m").Output != 5 || first.Warnings() != nil || !strings.HasPrefix(first.Source(), "127.0.0.1:") || strings.Contains(first.Source(), "hunter2") {
		t.Fatalf("%d requests, %+v", requests.Load(), first)
	}
	mustRefresh(t, pricesAfter(25*time.Hour, folder, address))
	if watcher.Table().Lookup("m").Output != 6 || first.Lookup("m").Output != 5 {
		t.Errorf("a day later: %+v, and the earlier table is %+v", watcher.Table(), first)
	}
	if pricesFrom(folder, "").Table().Lookup("m").Known() {
		t.Error("one source's prices passed for another's")
	}
}

func TestABadPriceFileNeverReplacesTheStoredOne(t *testing.T) {
	good := oneModelList("9", "2020-07-01")
	for name, test := range map[string]struct {
		serve http.HandlerFunc
		want  string
	}{
		"empty":      {servePrices(""), "empty"},
		"no prices":  {servePrices("{}"), "no prices"},
		"a page":     {servePrices("<html>"), "not JSON"},
		"cut short":  {servePrices(good[:len(good)-1]), "cut short"},
		"two values": {servePrices(good + good), "more than one"},
		"older":      {servePrices(oneModelList("9", "2020-05-31")), "older"},
		"missing":    {http.NotFound, "404"},
		"huge value": {serveEndlessPrices(`{"a":"`, strings.Repeat("x", 4096)), "too large"},
		"huge file":  {serveEndlessPrices(`{`, `"a":"`+strings.Repeat("x", 60000)+`",`), "too large"},
		"circular":   {func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.String(), http.StatusFound) }, "redirects"},
		"slow": {func(w http.ResponseWriter, r *http.Request) {
			servePrices(good[:20])(w, r)
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}, "too slow"},
	} {
		t.Run(name, func(t *testing.T) {
			address, _ := priceServer(t, test.serve)
			folder := t.TempDir()
			mustRefresh(t, pricesFrom(folder, address))
			prices := pricesAfter(25*time.Hour, folder, address)
			// Under the race detector, a busy machine can take longer than usual to read the huge file.
			if prices.fetchTimeout = 10 * time.Minute; name == "slow" {
				prices.fetchTimeout = 100 * time.Millisecond
			}
			before, _ := os.ReadFile(prices.stem + ".json")
			err := prices.Refresh(t.Context())
			if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
				t.Fatalf("got %v, want %q", err, test.want)
			}
			if after, _ := os.ReadFile(prices.stem + ".json"); string(after) != string(before) || prices.Table().Lookup("m").Output != 5 {
				t.Errorf("stored: %s", after)
			}
			if pricesAfter(25*time.Hour+59*time.Minute, folder, address).Stale() || !pricesAfter(26*time.Hour+time.Minute, folder, address).Stale() {
				t.Error("other processes do not hold off for just an hour")
			}
		})
	}
}

func TestACancelledRefreshIsNotAFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	address, _ := priceServer(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	folder := t.TempDir()
	mustRefresh(t, pricesFrom(folder, address))
	prices := pricesAfter(25*time.Hour, folder, address)
	if err := prices.Refresh(ctx); !errors.Is(err, context.Canceled) || !prices.Stale() {
		t.Errorf("got %v, stale %v", err, prices.Stale())
	}
}
