// Package execution is the engine behind both faces of coagent8, MCP and the command
// line. A request goes down once, and one result comes back: no method returns a Go
// error for a call that failed, since its result says so.
//
// Start with Engine.Review in serve.go. Each such method opens a call (internal/call),
// and hands it to a flow (internal/consulting, reviewing or delegating), which plans,
// is approved, and runs. docs/architecture.md follows one review through the files.
package execution

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"coagent8/backends"
	"coagent8/execution/internal/call"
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
	services        *call.Services
	version         string
	refreshing      atomic.Bool
	detachedCommand []string
	scriptTools     ScriptTools
	// hostPatience is Traits.HostPatience by MCP client name.
	hostPatience map[string]time.Duration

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
	// DetachedCommand is the arguments with which this program calls ServeDetached. Without
	// them, work cannot be detached.
	DetachedCommand []string
	// ScriptTools is nil in a program that runs no scripts.
	ScriptTools ScriptTools
}

// New starts nothing and reads nothing, so that a server comes up at once.
func New(options Options) *Engine {
	s := &call.Services{Env: options.Env, Dir: options.Dir, Tidy: map[string]func(string){}}
	e := &Engine{services: s, version: options.Version, detachedCommand: options.DetachedCommand, scriptTools: options.ScriptTools, hostPatience: map[string]time.Duration{}}
	s.Paths, s.NoDataDir = config.Locate(s.Env)
	s.Prices = models.NewPrices(models.PricesOptions{Folder: s.Paths.State("prices"), Env: s.Env})
	s.Ledger = models.NewLedger(s.Paths.State("usage"))
	s.Approvals = models.NewApprovals(s.Paths.State("approvals.json"))
	s.Runner = turn.NewRunner(turn.Options{
		Env: s.Env, Paths: s.Paths, Ledger: s.Ledger, Backends: options.Backends, Configured: options.Configured,
	})
	for _, backend := range options.Backends {
		traits := backend.Traits()
		s.BuiltIn = append(s.BuiltIn, traits.ID)
		s.Tidy[traits.ID] = traits.Tidy
		for _, name := range traits.HostNames {
			// Nothing is known of how long these wait.
			if !traits.Unlisted {
				e.hostPatience[name] = traits.HostPatience
			}
		}
	}
	s.Sessions = sessions.NewStore(sessions.Options{Folder: s.Paths.State("sessions"), NoHistory: call.Keyword(s.Env.Own("HISTORY")) == "off"})
	s.Jobs, s.Pool = jobs.NewManager(s.Sessions), pool.Pool{Dir: s.Paths.State("checkouts")}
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

// Refusals returns the recent ones, the latest first.
func (e *Engine) Refusals() ([]Refusal, error) { return e.services.Refusals() }

// Decide stores the user's answer to a refusal. Only a face that has the user
// at a terminal may call it.
func (e *Engine) Decide(ctx context.Context, refusal Refusal, answer Answer) error {
	return e.services.Decide(ctx, refusal, answer)
}

// refreshPricesSoon fetches stale prices beside a call, for the calls after it.
func (e *Engine) refreshPricesSoon() {
	if !e.services.Prices.Stale() || !e.refreshing.CompareAndSwap(false, true) {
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
		_ = e.services.Prices.Refresh(e.life) // The older prices stay, and each result shows their date.
	}()
}
