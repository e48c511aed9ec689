// Package mcp is coagent8's face for agents: tool definitions, argument
// checks, questions to the host, and progress. It holds no policy.
package mcp

import (
	"context"
	"io"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/execution"
	"coagent8/internal/contract"
)

// Codex shows its model only the first line, cut at 250 characters.
const instructions = "coagent8 brings in another coding agent (Codex, Claude Code, agy): consult for a second opinion, " +
	"review for a verdict on a change, delegate to hand over a task. If a result says running, call session with action=result.\n" +
	"The other agent reads the repository but not this chat, so make each request self-contained. " +
	"Footer lines are facts that coagent8 observed; the text above them is a model's claim."

const (
	// modernProtocol is the first version with no initialize, in which a server
	// cannot send requests of its own.
	modernProtocol = "2026-07-28"
	lastClassic    = "2025-11-25"

	stuckOutputWait = 500 * time.Millisecond
)

// Options configure Serve.
type Options struct {
	Engine  *execution.Engine
	Version string
	In      io.Reader
	Out     io.Writer
	// MaxWait is execution.Caller.MaxWait. Nil leaves it to the kind of host.
	MaxWait *time.Duration
	// Idle offers nothing, for a host that has the tools from another server.
	Idle bool
}

type server struct {
	engine  *execution.Engine
	maxWait *time.Duration
	// parked maps a single-use token to the *question that waits for its answer.
	parked sync.Map
}

// Serve speaks MCP to one host until its input ends or ctx does. It then closes
// the engine, so no work outlives it.
func Serve(ctx context.Context, options Options) error {
	s := &server{engine: options.Engine, maxWait: options.MaxWait}
	protocol := s.protocol(options)
	// The SDK does not stop its handlers when this context ends; the transport
	// turns that into an end of input, which does.
	link := newTransport(ctx, options.In, options.Out, s.engine.Close)
	ended := make(chan error, 1)
	go func() { ended <- protocol.Run(context.WithoutCancel(ctx), link) }()
	<-link.ended.Done()
	s.engine.Close()
	select {
	case err := <-ended:
		return err
	case <-time.After(lastRepliesWait + stuckOutputWait):
		return nil // The host has stopped reading, and a write cannot be interrupted.
	}
}

func (s *server) protocol(options Options) *sdk.Server {
	self := &sdk.Implementation{Name: "coagent8", Version: options.Version}
	if options.Idle {
		idle := sdk.NewServer(self, nil)
		idle.AddReceivingMiddleware(guard)
		return idle
	}
	protocol := sdk.NewServer(self, &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Resources: &sdk.ResourceCapabilities{}},
	})
	protocol.AddReceivingMiddleware(guard, s.offerScript)
	for _, t := range append(tools(), scriptTool()) {
		protocol.AddTool(t.definition(), s.handler(t))
	}
	s.addResources(protocol)
	return protocol
}

// guard keeps a panic from ending the server, and one era from being taken for
// the other.
func guard(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (_ sdk.Result, err error) {
		defer contract.Recover(&err)
		// The SDK answers such an initialize with the classic version, and would
		// then treat the client as modern.
		if params, ok := request.GetParams().(*sdk.InitializeParams); ok && params != nil && params.ProtocolVersion >= modernProtocol {
			params.ProtocolVersion = lastClassic
		}
		return next(ctx, method, request)
	}
}
