// Command coagent8 lets one coding agent consult another. It is a stdio MCP
// server and a command line.
//
// Results go to standard output, whole, errors included. Standard error has
// only live progress, questions for the user, and complaints about usage.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"coagent8/backends"
	"coagent8/backends/acp"
	"coagent8/backends/agy"
	"coagent8/backends/claude"
	"coagent8/backends/codex"
	"coagent8/execution"
	"coagent8/mcp"
	"coagent8/security"
)

// outputPatience is how long output may still take once a signal has ended the work.
const outputPatience = 2 * time.Second

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// With a handler, a closed stdout is an error from Write and not a death.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	env := security.Env(os.Environ())
	dir, _ := os.Getwd() // A deleted directory is reported by the call that needs it.
	engine := execution.New(execution.Options{
		Env: env, Dir: dir, Version: version(),
		Backends:   builtIn(),
		Configured: acp.New, DetachedCommand: []string{detachedName}, ScriptTools: mcp.ServeScript,
	})
	defer engine.Close()
	// A write to a reader that has stopped reading cannot be interrupted.
	defer context.AfterFunc(ctx, func() {
		engine.Close()
		time.Sleep(outputPatience)
		os.Exit(exitInterrupted)
	})()
	return (&app{env: env, engine: engine}).execute(ctx, os.Args[1:])
}

// builtIn lists the backends that need no configuration, in the order that breaks
// ties in routing.
func builtIn() []backends.Backend {
	return append([]backends.Backend{codex.New(), claude.New(), agy.New()}, acp.Known()...)
}

func builtInTraits() (traits []backends.Traits) {
	for _, backend := range builtIn() {
		traits = append(traits, backend.Traits())
	}
	return traits
}

func builtInIDs() (ids []string) {
	for _, traits := range builtInTraits() {
		ids = append(ids, traits.ID)
	}
	return ids
}
