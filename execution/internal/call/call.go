// Package call holds what one request shares, and the means by which a flow does its
// work. Start with Call, Step and Flow.
//
// A Call has one deadline, configuration, workspace, approval and cost meter. A Step
// is one session's share of it, and a call may have many. A Flow plans its step,
// which Call.Approve gets approved, and then runs it under the session's lease.
package call

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"coagent8/execution/internal/meter"
	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/internal/debuglog"
	"coagent8/models"
	"coagent8/sessions"
	"coagent8/storage/config"
	"coagent8/workspace"
)

// Call is one request. Its exported fields are fixed once it is approved, and its
// methods are safe for concurrent use from then on.
type Call struct {
	*Services
	Caller    Caller
	Workspace workspace.Workspace
	Config    *config.Config
	Planner   turn.Planner
	// Meter counts every turn of every step.
	Meter   *meter.Meter
	Grace   contract.Grace
	Started time.Time
	// Approved are the needs that the process which detached this call has had approved.
	Approved []models.Need
	// Parent is the script that made the call, if one did, and Budget that script's meter.
	Parent string
	Budget *meter.Meter
	// Unattended says that the caller has had its result, and so can be asked nothing more.
	Unattended atomic.Bool
	// Resolved has the handle for each word that Resolve was given.
	Resolved map[string]string

	// pooled says that the call may have added to the pool of checkouts.
	pooled atomic.Bool
	// debugLog is its path, if there is one.
	debugLog string
	mu       sync.Mutex
	cleanups []func()
	phases   map[Phase]time.Duration
}

// New starts a call. The caller must End it.
func (s *Services) New(caller Caller) *Call {
	return &Call{Services: s, Caller: caller, Started: time.Now(), phases: map[Phase]time.Duration{}}
}

// Limits bound one kind of call.
type Limits struct {
	// Usual and Most are its default and its largest timeout.
	Usual, Most time.Duration
	// MaxCostUSD is nil for no limit.
	MaxCostUSD *float64
	// Continues are the kinds of session that `last` may stand for.
	Continues []string
}

// Bounds on a timeout.
const (
	MinTimeout  = 100 * time.Millisecond
	MaxTeardown = 3 * time.Second
)

// CheckCost refuses a limit that is no amount. Nil is no limit.
func CheckCost(limit *float64) error {
	if limit != nil && (!(*limit > 0) || math.IsInf(*limit, 0)) {
		return contract.BadArgument("The limit on cost must be a number of USD above 0.")
	}
	return nil
}

// Open starts the call's one clock, and finds its workspace and configuration. The
// context ends Grace before the timeout, which leaves that long for teardown.
func (c *Call) Open(parent context.Context, common Common, limits Limits) (context.Context, error) {
	timeout := cmp.Or(common.Timeout, limits.Usual)
	if timeout < MinTimeout || timeout > limits.Most {
		return nil, contract.BadArgument("The timeout must be from %s to %s, not %s.", MinTimeout, limits.Most, timeout)
	}
	if err := CheckCost(limits.MaxCostUSD); err != nil {
		return nil, err
	}
	grace := min(MaxTeardown, timeout/5)
	ctx, stop := context.WithDeadlineCause(parent, c.Started.Add(timeout-grace), contract.Errorf(contract.Timeout,
		"The call used up its %s. Raise %s, or ask for less.", timeout, contract.TimeoutArgument))
	c.OnEnd(stop)
	c.Grace, c.Meter = contract.Grace(grace), meter.New(limits.MaxCostUSD).Within(c.Budget)
	var err error
	if c.Workspace, err = c.ResolveWorkspace(ctx, c.Caller, common.Workspace); err != nil {
		return nil, err
	}
	return ctx, c.loadPolicy()
}

// loadPolicy reads the configuration and the prices as they are now.
func (c *Call) loadPolicy() error {
	loaded, err := c.LoadConfig()
	if err != nil {
		return err
	}
	c.Config, c.Planner = loaded, c.NewPlanner(loaded, c.Caller, c.Workspace.Root)
	return nil
}

// Trace gives the context a debug log, if the user has asked for those.
func (c *Call) Trace(ctx context.Context, name string) context.Context {
	if on := Keyword(c.Env.Own("DEBUG")); on == "" || on == "0" || on == "off" || on == "false" || c.NoDataDir != nil {
		return ctx
	}
	log := debuglog.Open(c.Paths.State("debug"), name)
	c.OnEnd(func() { log.Close() })
	c.debugLog = log.Path()
	return debuglog.With(ctx, log)
}

// OnEnd adds to what End does, which it does last first.
func (c *Call) OnEnd(cleanup func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

// End frees what the call holds. Its steps must have ended.
func (c *Call) End() {
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
}

// sweepPatience bounds how long housekeeping can delay an exit.
const sweepPatience = 5 * time.Second

// Sweep is for when a result has gone out. It goes on through a shutdown, or people
// who only use the command line would never have one.
func (c *Call) Sweep() {
	c.Trim()
	ctx, stop := context.WithTimeout(context.Background(), sweepPatience)
	defer stop()
	c.Sessions.Sweep(ctx)
}

// Trim brings the pool of checkouts back within its limit, if the call has used it.
func (c *Call) Trim() {
	ctx, stop := context.WithTimeout(context.Background(), sweepPatience)
	defer stop()
	if c.pooled.Load() {
		c.Pool.Trim(ctx, int64(c.Config.Checkouts.MaxGiB*(1<<30)))
	}
}

// Phase is a kind of work whose time a result reports.
type Phase string

// The phases.
const (
	Planning  Phase = "plan"
	Approving Phase = "approval"
	Checkout  Phase = "checkout"
	Turns     Phase = "turns"
	Recording Phase = "record"
	Checks    Phase = "checks"
	Applying  Phase = "apply"
)

// Time counts for a phase until done is called.
func (c *Call) Time(ctx context.Context, phase Phase) (done func()) {
	began := time.Now()
	debuglog.Printf(ctx, "%s begins", phase)
	return func() {
		took := time.Since(began)
		debuglog.Printf(ctx, "%s ends after %s", phase, took)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.phases[phase] += took
	}
}

func (c *Call) timedPhases() (timed []result.Phase) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, phase := range []Phase{Planning, Approving, Checkout, Turns, Recording, Checks, Applying} {
		if took, ran := c.phases[phase]; ran {
			timed = append(timed, result.Phase{Name: string(phase), DurationMS: took.Milliseconds()})
		}
	}
	return timed
}

// Report tells the caller what is happening now.
func (c *Call) Report(line string) { Report(c.Caller, line) }

// NewStep is for a new session or, given its handle, for one to continue. With an
// error, the step still serves to Finish a result.
func (c *Call) NewStep(handle string) (step *Step, err error) {
	step = &Step{Call: c, Handle: handle, parent: c.Parent}
	if handle == "" {
		step.Handle = sessions.NewHandle()
		return step, nil
	}
	step.Session, err = c.Jobs.Resumable(c.Workspace.Root, handle)
	return step, err
}
