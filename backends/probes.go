package backends

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"coagent8/internal/contract"
	"coagent8/internal/debuglog"
	"coagent8/storage"
)

const (
	// A catalog can change on the vendor's side, and a login in a keyring, with
	// no file to show it. So probes expire too.
	signedInLifetime = 24 * time.Hour
	briefLifetime    = 10 * time.Minute
	probeTimeout     = 45 * time.Second
	// probeFormat must rise when a stored probe would be misread, as after a feature is renamed.
	probeFormat = 2
)

// Probes caches probes in memory and on disk, keyed by the executable and its
// configuration. It is safe for concurrent use.
type Probes struct {
	folder string

	mu      sync.Mutex
	known   map[string]cachedProbe
	flights map[string]*flight
}

type cachedProbe struct {
	At    time.Time `json:"at"`
	Probe Probe     `json:"probe"`
}

func (c cachedProbe) fresh() bool {
	lifetime := briefLifetime
	// A login that would replace an API key must be seen soon too.
	if c.Probe.SignedIn && c.Probe.Billing != BillingAPIKey {
		lifetime = signedInLifetime
	}
	age := time.Since(c.At)
	return age >= 0 && age < lifetime
}

// flight is a running probe. Its result is set before done is closed.
type flight struct {
	waiters int
	stop    context.CancelFunc
	done    chan struct{}
	probe   Probe
	err     error
}

// NewProbes returns a cache that keeps its files in folder.
func NewProbes(folder string) *Probes {
	return &Probes{folder: folder, known: map[string]cachedProbe{}, flights: map[string]*flight{}}
}

// Get returns the cached probe, else a new one. Concurrent callers share one
// probe, which runs until the last of them leaves.
func (p *Probes) Get(ctx context.Context, backend Backend, cli CLI) (Probe, error) {
	return p.get(ctx, backend, cli, false)
}

// Refresh is Get without the cache.
func (p *Probes) Refresh(ctx context.Context, backend Backend, cli CLI) (Probe, error) {
	return p.get(ctx, backend, cli, true)
}

// Forget drops a probe that a turn has proved wrong, and supersedes one that is
// running.
func (p *Probes) Forget(backend Backend, cli CLI) {
	key := probeKey(backend.Traits(), cli)
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.known, key)
	delete(p.flights, key)
	_ = os.Remove(p.file(key)) // It may never have been written.
}

func (p *Probes) get(ctx context.Context, backend Backend, cli CLI, refresh bool) (Probe, error) {
	key := probeKey(backend.Traits(), cli)
	p.mu.Lock()
	if cached, ok := p.lookup(key); ok && !refresh {
		p.mu.Unlock()
		return cached.Probe, nil
	}
	running := p.flights[key]
	if running == nil {
		running = p.start(ctx, key, backend, cli)
	}
	running.waiters++
	p.mu.Unlock()

	select {
	case <-running.done:
		return running.probe, running.err
	case <-ctx.Done():
		p.leave(key, running)
		return Probe{}, context.Cause(ctx)
	}
}

// lookup needs p.mu.
func (p *Probes) lookup(key string) (cachedProbe, bool) {
	cached, ok := p.known[key]
	// Another process may have seen the user sign in since.
	if ok && cached.fresh() && cached.Probe.SignedIn {
		return cached, true
	}
	var stored cachedProbe
	if storage.ReadRecord(p.file(key), &stored) == nil && stored.At.After(cached.At) {
		cached, p.known[key] = stored, stored
	}
	return cached, cached.fresh()
}

// start needs p.mu. The probe may outlast its first caller, whose debug log it uses.
func (p *Probes) start(first context.Context, key string, backend Backend, cli CLI) *flight {
	traits := backend.Traits()
	ctx := debuglog.Part(context.WithoutCancel(first), "probe of "+traits.ID)
	ctx, stop := context.WithTimeoutCause(ctx, probeTimeout, contract.Errorf(contract.Timeout,
		"%s did not report its version and sign-in within %s. Run %s in a terminal to see what it waits for.", traits.Title, probeTimeout, cli.Path))
	running := &flight{stop: stop, done: make(chan struct{})}
	p.flights[key] = running
	go func() {
		defer close(running.done)
		defer stop()
		defer contract.Recover(&running.err)
		defer p.land(key, running)
		// Processes take turns, and one that waited takes the other's result. Without
		// the lock, each only probes for itself.
		began := time.Now()
		if held, err := storage.Lock(ctx, p.file(key)+".lock"); err == nil {
			defer func() { _ = held.Release() }()
		}
		if other := (cachedProbe{}); storage.ReadRecord(p.file(key), &other) == nil && other.At.After(began) && other.fresh() {
			running.probe = other.Probe
			return
		}
		running.probe, running.err = backend.Probe(ctx, cli)
		if running.err == nil && probeKey(traits, cli) == key {
			p.store(key, running)
		}
	}()
	return running
}

func (p *Probes) store(key string, finished *flight) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.flights[key] != finished {
		return
	}
	for old, cached := range p.known {
		if !cached.fresh() {
			delete(p.known, old)
		}
	}
	p.known[key] = cachedProbe{At: time.Now(), Probe: finished.probe}
	// The files only save time, so their failures are not the caller's concern.
	_ = storage.WriteRecord(p.file(key), p.known[key], storage.WriteOptions{})
	entries, _ := os.ReadDir(p.folder)
	for _, entry := range entries {
		if path := filepath.Join(p.folder, entry.Name()); time.Since(stampOf(path).modified) > signedInLifetime {
			_ = os.Remove(path)
		}
	}
}

func (p *Probes) land(key string, finished *flight) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.flights[key] == finished {
		delete(p.flights, key)
	}
}

// leave stops the probe, and waits for its processes, if nobody else wants it.
func (p *Probes) leave(key string, running *flight) {
	p.mu.Lock()
	running.waiters--
	last := running.waiters == 0
	if last && p.flights[key] == running {
		delete(p.flights, key)
	}
	p.mu.Unlock()
	if last {
		running.stop()
		<-running.done
	}
}

func (p *Probes) file(key string) string { return filepath.Join(p.folder, key+".json") }

func probeKey(traits Traits, cli CLI) string {
	files := append([]string{cli.Path}, cli.Args...)
	if traits.ConfigFiles != nil {
		files = append(files, traits.ConfigFiles(cli.Env)...)
	}
	facts := fmt.Appendf(nil, "%d %q %q %q", probeFormat, traits.ID, traits.Arguments, cli.Env.Home())
	for _, file := range files {
		stamp := stampOf(file)
		facts = fmt.Appendf(facts, " %q %d %d", file, stamp.size, stamp.modified.UnixNano())
	}
	if traits.Variables != nil {
		facts = fmt.Appendf(facts, " %q", slices.Sorted(slices.Values(cli.Env.Only(traits.Variables(cli.Env)...))))
	}
	if len(cli.Passed) > 0 {
		facts = fmt.Appendf(facts, " passed %q", slices.Sorted(slices.Values(cli.Env.Only(cli.Passed...))))
	}
	sum := sha256.Sum256(facts)
	return hex.EncodeToString(sum[:16])
}

// stamp is what stat says of a file; the zero value for a missing one.
type stamp struct {
	exists   bool
	size     int64
	modified time.Time
}

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{exists: true, size: info.Size(), modified: info.ModTime()}
}
