// Package execution is the engine behind both faces of coagent8, MCP and the
// command line. A request goes down once, and one result comes back.
package execution

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"coagent8/backends"
	"coagent8/execution/internal/pool"
	"coagent8/execution/jobs"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/models"
	"coagent8/security"
	"coagent8/sessions"
	"coagent8/storage/config"
)

// Engine serves calls. It is safe for concurrent use.
type Engine struct {
	env        security.Env
	dir        string
	version    string
	paths      config.Paths
	runner     *turn.Runner
	sessions   *sessions.Store
	jobs       *jobs.Manager
	pool       pool.Pool
	prices     *models.Prices
	ledger     *models.Ledger
	approvals  models.Approvals
	refreshing atomic.Bool
	// builtIn are the ids of the backends that need no configuration.
	builtIn []string
	// hostPatience is Traits.HostPatience by MCP client name.
	hostPatience map[string]time.Duration
	// tidy is Traits.Tidy by backend id.
	tidy map[string]func(dir string)
	// homeless is why there is no data folder, if there is none.
	homeless error

	// life ends at Close, and every call with it.
	life context.Context
	end  context.CancelCauseFunc
	// mu orders work.Add against Close.
	mu   sync.Mutex
	work sync.WaitGroup
}

// Options configure an Engine.
type Options struct {
	Env security.Env
	// Dir is the workspace of calls for which nobody names one.
	Dir string
	// Version is coagent8's own, for reports.
	Version string
	// Backends are in the order that breaks ties in routing.
	Backends []backends.Backend
	// Configured makes the backend for a command in the user's configuration. It
	// does no I/O, and may be nil.
	Configured func(id string, command []string) backends.Backend
}

// New starts nothing and reads nothing, so that a server comes up at once.
func New(options Options) *Engine {
	e := &Engine{env: options.Env, dir: options.Dir, version: options.Version, hostPatience: map[string]time.Duration{}}
	e.tidy = map[string]func(string){}
	e.paths, e.homeless = config.Locate(options.Env)
	e.prices = models.NewPrices(models.PricesOptions{Folder: e.paths.State("prices"), Env: e.env})
	e.ledger = models.NewLedger(e.paths.State("usage"))
	e.approvals = models.NewApprovals(e.paths.State("approvals.json"))
	e.runner = turn.NewRunner(turn.Options{
		Env: e.env, Paths: e.paths, Ledger: e.ledger, Backends: options.Backends, Configured: options.Configured,
	})
	for _, backend := range options.Backends {
		traits := backend.Traits()
		e.builtIn = append(e.builtIn, traits.ID)
		e.tidy[traits.ID] = traits.Tidy
		for _, name := range traits.HostNames {
			e.hostPatience[name] = traits.HostPatience
		}
	}
	e.sessions = sessions.NewStore(sessions.Options{Folder: e.paths.State("sessions"), NoHistory: keyword(e.env.Own("HISTORY")) == "off"})
	e.jobs, e.pool = jobs.NewManager(e.sessions), pool.Pool{Dir: e.paths.State("checkouts")}
	e.life, e.end = context.WithCancelCause(context.Background())
	return e
}

// Close stops all work, and returns when its processes are gone.
func (e *Engine) Close() {
	e.mu.Lock()
	e.end(contract.Errorf(contract.Aborted, "The work was interrupted: the coagent8 process that ran it was stopped."))
	e.mu.Unlock()
	e.work.Wait()
}

// admit counts a piece of work until done is called. It fails after Close.
func (e *Engine) admit() (done func(), err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.life.Err() != nil {
		return nil, context.Cause(e.life)
	}
	e.work.Add(1)
	return e.work.Done, nil
}

// attend admits a short call, whose context then also ends at Close.
func (e *Engine) attend(request context.Context) (ctx context.Context, done func(), err error) {
	admitted, err := e.admit()
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancelCause(request)
	stop := context.AfterFunc(e.life, func() { cancel(context.Cause(e.life)) })
	return ctx, func() {
		stop()
		cancel(nil)
		admitted()
	}, nil
}

// unknownHostPatience is under the 60 s that the MCP SDKs allow by default.
const unknownHostPatience = 50 * time.Second

// HostPatience is the Caller.MaxWait that suits an MCP client with its default
// settings.
func (e *Engine) HostPatience(client string) time.Duration {
	if patience, known := e.hostPatience[client]; known {
		return patience
	}
	return unknownHostPatience
}

// loadConfig reads the configuration anew, so a change needs no restart.
func (e *Engine) loadConfig() (*config.Config, error) {
	if e.homeless != nil {
		return nil, e.homeless
	}
	loaded, err := config.Load(e.paths.File, e.builtIn)
	loaded.Warnings = append(loaded.Warnings, e.paths.Warnings(e.env)...)
	return loaded, err
}

func (e *Engine) planner(settings *config.Config, caller Caller, workspace string) turn.Planner {
	return turn.Planner{Runner: e.runner, Config: settings, Prices: e.prices.Table(), Workspace: workspace, Client: caller.Client}
}

func (e *Engine) checkNotNested() error {
	if e.env.Nested() {
		return contract.Errorf(contract.NestedTurn,
			"This agent was itself started by coagent8, and may not start another. Answer with what you have.")
	}
	return nil
}

// refreshPricesSoon fetches stale prices beside a call, for the calls after it.
func (e *Engine) refreshPricesSoon() {
	if !e.prices.Stale() || !e.refreshing.CompareAndSwap(false, true) {
		return
	}
	done, err := e.admit()
	if err != nil {
		return
	}
	go func() {
		defer done()
		defer e.refreshing.Store(false)
		defer contract.Recover(&err)
		_ = e.prices.Refresh(e.life) // The older prices stay, and each result shows their date.
	}()
}
