package claude

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"coagent8/backends"
	"coagent8/fixtures/modelserver"
	"coagent8/fixtures/world"
	"coagent8/internal/contract"
)

// rig calls the adapter in a throwaway world, as the product would.
type rig struct {
	*world.World
	t testing.TB
}

func (r rig) context() context.Context {
	ctx, cancel := context.WithTimeout(r.t.Context(), 90*time.Second)
	r.t.Cleanup(cancel)
	return ctx
}

func (r rig) cli() backends.CLI {
	r.t.Helper()
	cli, err := backends.Find(backends.FindOptions{Traits: New().Traits(), Env: r.Env})
	if err != nil {
		r.t.Fatal(err)
	}
	cli.Env = r.Env
	return cli
}

func (r rig) probe() backends.Probe {
	r.t.Helper()
	found, err := New().Probe(r.context(), r.cli())
	if err != nil {
		r.t.Fatalf("Probe: %v", err)
	}
	return found
}

func (r rig) run(turn backends.Turn) (backends.Reply, error) {
	r.t.Helper()
	cli := r.cli()
	cli.Env = cli.Env.Without(turn.Probe.Withhold...)
	turn.Dir, turn.Scratch, turn.Grace, turn.Prompt = r.Repo, r.t.TempDir(), 3*time.Second, "Hello?"
	return New().Run(r.context(), cli, turn)
}

// answer runs a turn that must succeed, and returns its last model request too.
func (r rig) answer(turn backends.Turn) (backends.Reply, modelserver.Request) {
	r.t.Helper()
	reply, err := r.run(turn)
	if err != nil {
		r.t.Fatalf("Run: %v", err)
	}
	requests := r.Model.Requests()
	return reply, requests[len(requests)-1]
}

func (r rig) settingsPath() string { return filepath.Join(configDir(r.Env), "settings.json") }

func wantCode(t *testing.T, err error, code contract.Code) {
	t.Helper()
	if !contract.HasCode(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}
