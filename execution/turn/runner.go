// Package turn plans and runs single turns: the one way in which any flow
// reaches a model.
package turn

import (
	"sync"

	"coagent8/backends"
	"coagent8/models"
	"coagent8/security"
	"coagent8/storage/config"
)

// Runner holds what all of a process's turns share. It is safe for concurrent
// use.
type Runner struct {
	env       security.Env
	paths     config.Paths
	builtIn   []backends.Backend
	configure func(id string, command []string) backends.Backend
	probes    *backends.Probes
	ledger    *models.Ledger

	queues sync.Map // backend id to chan struct{}
}

// Options configure a Runner.
type Options struct {
	Env    security.Env
	Paths  config.Paths
	Ledger *models.Ledger
	// Backends are in the order that breaks ties in routing.
	Backends []backends.Backend
	// Configured makes the backend for a command in the user's configuration. It
	// does no I/O, and may be nil.
	Configured func(id string, command []string) backends.Backend
}

// NewRunner does no I/O.
func NewRunner(options Options) *Runner {
	return &Runner{
		env:       options.Env,
		paths:     options.Paths,
		ledger:    options.Ledger,
		builtIn:   options.Backends,
		configure: options.Configured,
		probes:    backends.NewProbes(options.Paths.State("probes")),
	}
}
