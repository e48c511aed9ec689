package backends

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"coagent8/security"
	"coagent8/storage"
)

// slowBackend's probes wait for a verdict from the test.
type slowBackend struct {
	Backend
	settings      string
	started, left atomic.Int32
	verdicts      chan error
}

func (b *slowBackend) Traits() Traits {
	return Traits{ID: "slow", ConfigFiles: func(security.Env) []string { return []string{b.settings} }}
}

func (b *slowBackend) Probe(ctx context.Context, _ CLI) (Probe, error) {
	b.started.Add(1)
	defer b.left.Add(1)
	select {
	case err := <-b.verdicts:
		return Probe{Version: "1", SignedIn: true}, err
	case <-ctx.Done():
		return Probe{}, context.Cause(ctx)
	}
}

type probeRig struct {
	*testing.T
	backend *slowBackend
	probes  *Probes
}

func withProbes(t *testing.T, test func(probeRig)) {
	synctest.Test(t, func(t *testing.T) {
		backend := &slowBackend{settings: filepath.Join(t.TempDir(), "settings"), verdicts: make(chan error)}
		test(probeRig{t, backend, NewProbes(t.TempDir())})
	})
}

// ask returns once the caller has its answer or is waiting for one.
func (r probeRig) ask(ctx context.Context) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := r.probes.Get(ctx, r.backend, CLI{})
		done <- err
	}()
	synctest.Wait()
	return done
}

func (r probeRig) probe(verdict error) {
	r.Helper()
	before := r.backend.started.Load()
	done := r.ask(r.Context())
	r.wantStarts(before + 1)
	r.backend.verdicts <- verdict
	if err := <-done; !errors.Is(err, verdict) {
		r.Fatalf("got %v, want %v", err, verdict)
	}
}

func (r probeRig) wantStarts(want int32) {
	r.Helper()
	if got := r.backend.started.Load(); got != want {
		r.Fatalf("%d probes started, want %d", got, want)
	}
}

func TestCallersShareAProbeAndLeaveAlone(t *testing.T) {
	withProbes(t, func(r probeRig) {
		ctx, cancel := context.WithCancel(r.Context())
		first, second := r.ask(ctx), r.ask(r.Context())
		cancel()
		if err := <-first; !errors.Is(err, context.Canceled) {
			r.Fatal(err)
		}
		r.backend.verdicts <- nil
		if err := <-second; err != nil {
			r.Fatal(err)
		}
		r.probes = NewProbes(r.probes.folder)
		<-r.ask(r.Context())
		r.wantStarts(1)
	})
}

func TestAProbeStoredByTheFirstReleaseIsNotUsed(t *testing.T) {
	withProbes(t, func(r probeRig) {
		never := time.Time{}.UnixNano()
		key := sha256.Sum256(fmt.Appendf(nil, `"slow" [] "" "" 0 %d %q 0 %d`, never, r.backend.settings, never))
		stored := cachedProbe{At: time.Now(), Probe: Probe{SignedIn: true}}
		if err := storage.WriteRecord(r.probes.file(hex.EncodeToString(key[:16])), stored, storage.WriteOptions{}); err != nil {
			r.Fatal(err)
		}
		r.probe(nil)
	})
}

func TestLastCallerStopsTheProbe(t *testing.T) {
	withProbes(t, func(r probeRig) {
		ctx, cancel := context.WithCancel(r.Context())
		done := r.ask(ctx)
		cancel()
		<-done
		if r.backend.left.Load() != 1 {
			r.Fatal("the probe outlived its last caller")
		}
		r.probe(nil)
	})
}

func TestFailedStaleAndSupersededProbesAreNotUsed(t *testing.T) {
	withProbes(t, func(r probeRig) {
		r.probe(errors.New("broken"))
		r.probe(nil)
		time.Sleep(signedInLifetime) // The clock is synctest's.
		r.probe(nil)
		if err := os.WriteFile(r.backend.settings, []byte("edited"), 0o600); err != nil {
			r.Fatal(err)
		}
		superseded := r.ask(r.Context())
		r.probes.Forget(r.backend, CLI{})
		r.backend.verdicts <- nil
		<-superseded
		r.probe(nil)
	})
}
