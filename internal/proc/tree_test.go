package proc_test

import (
	"io"
	"sync"
	"testing"
	"time"

	"coagent8/internal/proc"
)

func TestTreeIsGoneWhenDone(t *testing.T) {
	t.Parallel()
	killed := proc.Exit{Code: -1, Signal: "killed"}
	for name, test := range map[string]struct {
		end  func(*proc.Process)
		want proc.Exit
	}{
		"Stop at once":       {func(p *proc.Process) { p.Stop(0) }, killed},
		"Stop after a grace": {func(p *proc.Process) { p.Stop(20 * time.Millisecond) }, killed},
		"concurrent Stops": {func(p *proc.Process) {
			var stopping sync.WaitGroup
			for _, grace := range []time.Duration{time.Hour, time.Hour, 0, 0} {
				stopping.Go(func() { p.Stop(grace) })
			}
			stopping.Wait()
			p.Stop(time.Hour)
		}, killed},
		"normal exit": {func(p *proc.Process) {
			must(io.WriteString(p.Stdin, "exit"))
			check(p.Stdin.Close())
			<-p.Done()
		}, proc.Exit{}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := role("family")
			spec.MergeStderr = true // so that the orphan holds Stdout
			p := start(t, spec)
			family := awaitPIDs(t, p.Stdout)[1:]
			wantAlive(t, true, family...)
			test.end(p)
			wantAlive(t, false, family...)
			if got := p.Exit(); got != test.want {
				t.Errorf("got %v, want %v", got, test.want)
			}
			if _, err := io.ReadAll(p.Stdout); err != nil {
				t.Errorf("Stdout ended with %v", err)
			}
		})
	}
}

func TestTreeEndsWhenItsOwnerIsKilled(t *testing.T) {
	t.Parallel()
	owner, pids := startOwner(t, "", "family")
	child, orphan := pids[1], pids[2]
	wantAlive(t, true, child, orphan)
	check(owner.Process.Kill())
	eventually(t, "the tree is gone", func() bool { return !alive(child) && !alive(orphan) })
}
