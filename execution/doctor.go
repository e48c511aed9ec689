package execution

import (
	"context"
	"slices"
	"time"

	"coagent8/execution/doctor"
	"coagent8/execution/internal/call"
	"coagent8/execution/result"
	"coagent8/internal/contract"
	"coagent8/storage/config"
)

const (
	doctorTimeout = time.Minute
	// pricesPatience leaves the probes their time.
	pricesPatience = 10 * time.Second
)

// DoctorRequest asks for a report on the backends.
type DoctorRequest struct {
	// Backend is empty, or a routing word, for all of them.
	Backend string
	Form    doctor.Form
	// RefreshPrices lets Models wait for new prices, if ours are stale.
	RefreshPrices bool
}

// Models reports the backends' models from cached probes, where there are any.
func (e *Engine) Models(ctx context.Context, caller Caller, request DoctorRequest) *result.Result {
	return e.examine(ctx, caller, func(ctx context.Context, x *examination) (*result.Result, error) {
		if request.RefreshPrices {
			x.refreshPrices(ctx)
		}
		found, err := x.survey(ctx, request.Backend, false)
		return doctor.Models(found, request.Form), err
	})
}

// Health probes the backends anew, and reports on them and on coagent8 itself.
func (e *Engine) Health(ctx context.Context, caller Caller, request DoctorRequest) *result.Result {
	return e.examine(ctx, caller, func(ctx context.Context, x *examination) (*result.Result, error) {
		return x.health(ctx, request)
	})
}

// examination is a call that reports what would stop a turn, and is not
// stopped by it.
type examination struct {
	engine *Engine
	caller Caller
	// root is empty outside a workspace. It only says where not to look for programs.
	root        string
	config      *config.Config
	configFault error
	warnings    []string
}

func (e *Engine) examine(request context.Context, caller Caller, act func(context.Context, *examination) (*result.Result, error)) *result.Result {
	attended, done, err := e.attend(request)
	if err != nil {
		return result.Failure(err)
	}
	defer done()
	ctx, stop := context.WithTimeoutCause(attended, doctorTimeout-call.MaxTeardown,
		contract.Errorf(contract.Timeout, "It did not answer within doctor's %s. Run it in a terminal to see what it waits for.", doctorTimeout))
	defer stop()

	x := &examination{engine: e, caller: caller}
	if where, err := e.services.ResolveWorkspace(ctx, caller, ""); err == nil {
		x.root = where.Root
	}
	if x.config, x.configFault = e.services.LoadConfig(); x.config == nil {
		x.config = new(config.Config)
	}
	outcome, err := act(ctx, x)
	if attended.Err() != nil {
		err = context.Cause(attended)
	}
	if err != nil {
		return result.Failure(err)
	}
	return outcome
}

func (x *examination) refreshPrices(ctx context.Context) {
	if x.engine.services.NoDataDir != nil || !x.engine.services.Prices.Stale() {
		return
	}
	call.Report(x.caller, "fetching prices")
	ctx, stop := context.WithTimeout(ctx, pricesPatience)
	defer stop()
	if err := x.engine.services.Prices.Refresh(ctx); err != nil {
		x.warnings = append(x.warnings, err.Error())
	}
}

func (x *examination) survey(ctx context.Context, backend string, refresh bool) (doctor.Findings, error) {
	e := x.engine
	if e.services.NoDataDir != nil { // Probes would have nowhere to keep their files.
		return doctor.Findings{Blockers: []error{e.services.NoDataDir}}, nil
	}
	call.Report(x.caller, "asking the CLIs")
	planner := e.services.NewPlanner(x.config, x.caller, x.root)
	statuses, err := planner.Survey(ctx, call.Keyword(backend), refresh)
	if x.configFault != nil {
		x.warnings = append(x.warnings, "This report assumes the default settings, since the configuration cannot be used.")
	}
	return doctor.Findings{
		Statuses: statuses, PriceSource: planner.Prices.Source(),
		Blockers: slices.DeleteFunc([]error{x.configFault, e.services.CheckNotNested(), x.engine.services.Runner.CheckDailyLimit(x.config.Governance.DailyLimitUSD)}, func(err error) bool { return err == nil }),
		Warnings: slices.Concat(x.warnings, planner.Prices.Warnings(), x.config.Warnings),
	}, err
}

func (x *examination) health(ctx context.Context, request DoctorRequest) (*result.Result, error) {
	e := x.engine
	git := doctor.FindGit(ctx, e.services.Env, x.root)
	found, err := x.survey(ctx, request.Backend, true)
	for _, status := range found.Statuses {
		for _, caveat := range status.Probe.Caveats {
			found.Warnings = append(found.Warnings, status.Traits.ID+": "+caveat)
		}
	}
	installed := doctor.Installation{Version: e.version, Git: git, Env: e.services.Env, Paths: e.services.Paths, Config: x.config, ConfigFault: x.configFault}
	if e.services.NoDataDir == nil {
		installed.Checkouts.Count, installed.Checkouts.Bytes = e.services.Pool.Size(ctx)
	}
	return doctor.Health(found, installed, request.Form), err
}
