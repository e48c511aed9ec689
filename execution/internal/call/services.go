package call

import (
	"context"
	"crypto/sha256"
	"fmt"

	"coagent8/execution/internal/pool"
	"coagent8/execution/jobs"
	"coagent8/execution/turn"
	"coagent8/internal/contract"
	"coagent8/models"
	"coagent8/security"
	"coagent8/sessions"
	"coagent8/storage/config"
	"coagent8/workspace"
)

// Services are what all the calls of a process share. They are safe for concurrent use.
type Services struct {
	Env security.Env
	// Dir is the workspace of calls for which nobody names one.
	Dir   string
	Paths config.Paths
	// NoDataDir is why there is no data folder, if there is none.
	NoDataDir error

	Runner    *turn.Runner
	Sessions  *sessions.Store
	Jobs      *jobs.Manager
	Pool      pool.Pool
	Prices    *models.Prices
	Ledger    *models.Ledger
	Approvals models.Approvals
	// BuiltIn are the ids of the backends that need no configuration.
	BuiltIn []string
	// Tidy is Traits.Tidy by backend id.
	Tidy map[string]func(dir string)
}

// LoadConfig reads the configuration anew, so a change needs no restart.
func (s *Services) LoadConfig() (*config.Config, error) {
	if s.NoDataDir != nil {
		return nil, s.NoDataDir
	}
	loaded, err := config.Load(s.Paths.File, s.BuiltIn)
	loaded.Warnings = append(loaded.Warnings, s.Paths.Warnings(s.Env)...)
	return loaded, err
}

// NewPlanner plans turns by these settings, and by the prices as they are now.
func (s *Services) NewPlanner(settings *config.Config, caller Caller, root string) turn.Planner {
	return turn.Planner{Runner: s.Runner, Config: settings, Prices: s.Prices.Table(), Workspace: root, Client: caller.Client}
}

// CheckNotNested refuses an agent that coagent8 itself has started.
func (s *Services) CheckNotNested() error {
	if s.Env.Nested() {
		return contract.Errorf(contract.NestedTurn,
			"This agent was itself started by coagent8, and may not start another. Answer with what you have.")
	}
	return nil
}

// ResolveWorkspace asks the host for its folder only if path needs one.
func (s *Services) ResolveWorkspace(ctx context.Context, caller Caller, path string) (workspace.Workspace, error) {
	if s.NoDataDir != nil {
		return workspace.Workspace{}, s.NoDataDir
	}
	options := workspace.Options{Path: path, Default: s.Dir, Env: s.Env}
	if caller.Root != nil && options.NeedsDefault() {
		if root := caller.Root(ctx); root != "" {
			options.Default = root
		}
	}
	if ctx.Err() != nil {
		return workspace.Workspace{}, context.Cause(ctx)
	}
	return workspace.Resolve(options)
}

// Journal is the folder in which applies to one workspace take turns.
func (s *Services) Journal(root string) string {
	return s.Paths.State("applying", fmt.Sprintf("%.8x", sha256.Sum256([]byte(root))))
}
