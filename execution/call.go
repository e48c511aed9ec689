package execution

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"coagent8/execution/result"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/sessions"
	"coagent8/storage/config"
	"coagent8/workspace"
)

// call is what stays fixed while one request is served.
type call struct {
	engine    *Engine
	caller    Caller
	config    *config.Config
	workspace workspace.Workspace
	planner   turn.Planner
	// session is the one to continue, as it was before the lease; else empty.
	session sessions.Record
	// handle is that session's, or the one that a new session will get.
	handle string

	started time.Time
	grace   time.Duration
	// warnings and cleanups are added only before the work starts.
	warnings []string
	cleanups []func()
	// pooled says that the call may have added to the pool of checkouts.
	pooled atomic.Bool
}

func (c *call) onEnd(cleanup func()) { c.cleanups = append(c.cleanups, cleanup) }

func (c *call) end() {
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
}

// finish adds what is true of the whole call.
func (c *call) finish(outcome *result.Result) *result.Result {
	outcome.Warn(slices.Concat(c.warnings, c.config.Warnings, c.planner.Prices.Warnings())...)
	outcome.DurationMS = time.Since(c.started).Milliseconds()
	return outcome
}

// wantOf is what the caller asked for, completed from the session to continue.
func wantOf(kind string, common Common, kept sessions.Record) (turn.Want, error) {
	want := common.want()
	if kept.Handle == "" {
		return want, nil
	}
	if kept.Kind == delegateKind && kind != delegateKind {
		return want, contract.Errorf(contract.SessionInvalid, "The session %s is a delegation. Continue it with delegate, or leave out the handle.", kept.Handle)
	}
	if kind == consultKind && kept.Conversation == "" {
		return want, contract.Errorf(contract.SessionInvalid,
			"The session %s repeated an earlier review, so it has no conversation to ask about. Continue it with review, or ask without the handle.", kept.Handle)
	}
	if !want.Routed() && want.Backend != kept.Backend {
		return want, contract.Errorf(contract.SessionInvalid,
			"The session %s is a conversation with %s, not %s. Leave out the backend or the handle.", kept.Handle, kept.Backend, want.Backend)
	}
	want.Backend, want.Model, want.KeptEffort, want.Resumed = kept.Backend, cmp.Or(want.Model, kept.Model), kept.Effort, true
	return want, nil
}

// loadPolicy reads the configuration and the prices as they are now.
func (c *call) loadPolicy() error {
	loaded, err := c.engine.loadConfig()
	if err != nil {
		return err
	}
	c.config, c.planner = loaded, c.engine.planner(loaded, c.caller, c.workspace.Root)
	return nil
}
