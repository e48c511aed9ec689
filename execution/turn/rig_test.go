package turn

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"coagent8/backends"
	"coagent8/internal/contract"
	"coagent8/models"
	"coagent8/security"
	"coagent8/storage/config"
)

// A million output tokens cost 1 USD on cheap, 5 on usual and 50 on dear.
const testPrices = `{"openai": {"models": {
  "gpt-cheap": {"cost": {"input": 1, "output": 1}},
  "gpt-usual": {"cost": {"input": 1, "output": 5}},
  "gpt-dear":  {"cost": {"input": 1, "output": 50}}}}}`

// scripted is a backend whose probe and turns the test decides.
type scripted struct {
	traits backends.Traits
	probe  backends.Probe
	run    func(context.Context, backends.CLI, backends.Turn) (backends.Reply, error)
	runs   atomic.Int32
}

func (s *scripted) Traits() backends.Traits { return s.traits }

func (s *scripted) Probe(context.Context, backends.CLI) (backends.Probe, error) { return s.probe, nil }

func (s *scripted) Run(ctx context.Context, cli backends.CLI, turn backends.Turn) (backends.Reply, error) {
	s.runs.Add(1)
	return s.run(ctx, cli, turn)
}

// rig has the backends codex and claude, which list the same models.
type rig struct {
	Planner
	t             *testing.T
	codex, claude *scripted
	paths         config.Paths
}

func newRig(t *testing.T, configuration string) *rig {
	t.Helper()
	dir := t.TempDir()
	r := &rig{t: t, paths: config.Paths{Data: dir, File: filepath.Join(dir, "config.json")}}
	prices := filepath.Join(dir, "prices.json")
	must(t, os.WriteFile(prices, []byte(testPrices), 0o600))
	must(t, os.WriteFile(r.paths.File, []byte("{"+configuration+"}"), 0o600))
	r.codex, r.claude = newScripted(t, "codex"), newScripted(t, "claude")
	var err error
	r.Config, err = config.Load(r.paths.File, []string{"codex", "claude"})
	must(t, err)
	r.Runner, r.Workspace = r.newRunner(), t.TempDir()
	r.Prices = models.NewPrices(models.PricesOptions{Folder: dir, Env: security.Env{"COAGENT8_PRICES_URL=" + prices}}).Table()
	return r
}

// newRunner is as another process's on the same data folder.
func (r *rig) newRunner() *Runner {
	return NewRunner(Options{
		Env: security.Env{"COAGENT8_DEBUG=1"}, Paths: r.paths, Ledger: models.NewLedger(r.paths.State("usage")),
		Backends: []backends.Backend{r.codex, r.claude},
	})
}

func newScripted(t *testing.T, id string) *scripted {
	// The program is found, and never started.
	self, err := os.Executable()
	must(t, err)
	none := func(security.Env) []string { return nil }
	return &scripted{
		traits: backends.Traits{ID: id, Title: id, Enforced: true, Command: self, HostNames: []string{id + "-host"}, Variables: none, ConfigFiles: none},
		probe: backends.Probe{SignedIn: true, DefaultModel: "gpt-usual", Models: []contract.Model{
			{ID: "gpt-usual", Efforts: []string{"low", "high"}}, {ID: "gpt-cheap", Aliases: []string{"mini"}}, {ID: "gpt-dear"}, {ID: "gpt-unpriced"},
		}},
		run: replies(backends.Reply{Answer: "ok", Usage: millions(1)}, nil),
	}
}

// replies reports each running total, and then ends the turn.
func replies(reply backends.Reply, err error, totals ...*contract.Usage) func(context.Context, backends.CLI, backends.Turn) (backends.Reply, error) {
	return func(_ context.Context, _ backends.CLI, turn backends.Turn) (backends.Reply, error) {
		for _, total := range totals {
			turn.Report(reply.Model, total)
		}
		return reply, err
	}
}

func millions(output int64) *contract.Usage { return &contract.Usage{Output: output * 1e6} }

func (r *rig) plan(want Want) Plan {
	r.t.Helper()
	plan, err := r.Plan(r.t.Context(), want)
	must(r.t, err)
	return plan
}

func (r *rig) input(input Input) Input {
	if input.Dir = r.Workspace; input.Emit == nil {
		input.Emit = func(contract.Event) {}
	}
	return input
}

func (r *rig) run(want Want, input Input) Done {
	r.t.Helper()
	return r.Runner.Run(r.t.Context(), r.plan(want), r.input(input))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, code contract.Code, part string) {
	t.Helper()
	if !contract.HasCode(err, code) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %s with %q", err, code, part)
	}
}

func forCases[C any](t *testing.T, cases map[string]C, test func(t *testing.T, c C)) {
	t.Helper()
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}
