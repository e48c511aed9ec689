package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

// message is any JSON-RPC message from the agent.
type message struct {
	ID     json.RawMessage   `json:"id"`
	Method string            `json:"method"`
	Params json.RawMessage   `json:"params"`
	Result json.RawMessage   `json:"result"`
	Error  *sdk.RequestError `json:"error"`
}

// outgoing is any JSON-RPC message to the agent.
type outgoing struct {
	Version string            `json:"jsonrpc"`
	ID      json.RawMessage   `json:"id,omitempty"`
	Method  string            `json:"method,omitempty"`
	Params  any               `json:"params,omitempty"`
	Result  any               `json:"result,omitempty"`
	Error   *sdk.RequestError `json:"error,omitempty"`
}

// A client is one running agent, with at most one request of ours open.
//
// The messages are the SDK's, but not its connection. That closes on one long
// line, or when a replayed history outruns its queue, and it cannot choose a
// model in the way that Gemini CLI needs.
type client struct {
	backend
	// profile is that of the agent that runs, which need not be the vendor's.
	profile profile
	records *records
	conn    *wire.Conn
	calls   int
	// open is the id of the request that awaits its response, or nil.
	open  json.RawMessage
	agent sdk.InitializeResponse
	// progress is set only while a prompt runs. What comes at other times is
	// replayed history or a notice, and no permission is given then.
	progress *progress
}

// start's caller must end the client's conn.
func (b backend) start(ctx context.Context, cli backends.CLI, options wire.Options) (*client, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	options.Title, options.Private = b.title(), b.arguments
	conn, err := wire.Start(ctx, cli, options)
	return &client{backend: b, conn: conn}, err
}

// initialize offers no capability, so the agent uses its own tools and asks.
func (c *client) initialize(ctx context.Context) error {
	waiting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go func() {
		var bug error // The wait then lasts as long as the call.
		defer contract.Recover(&bug)
		for waiting.Err() == nil {
			select {
			case <-waiting.Done():
			case <-time.After(c.bannerPatience):
				if c.conn.Stray() != "" {
					giveUp(c.notAnAgent())
				}
			}
		}
	}()
	err := c.call(waiting, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "coagent8", Version: "1"},
	}, &c.agent)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF) && c.conn.Stray() != "":
		return c.notAnAgent()
	case errors.Is(err, io.EOF):
		failure := c.conn.Died()
		failure.Message = "Check that backends." + c.id + ".acp starts the agent in its ACP mode. " + failure.Message
		return failure
	case err == nil && c.agent.ProtocolVersion != sdk.ProtocolVersionNumber:
		return contract.Errorf(contract.CLIUnsupported, "%s speaks version %d of the protocol, and coagent8 version %d. Update both programs.",
			c.title(), c.agent.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	return c.explain(err, "start")
}

func (c *client) notAnAgent() error {
	return contract.Errorf(contract.CLIUnsupported,
		"%s printed text instead of speaking the Agent Client Protocol. Check that backends.%s.acp has the flag for its ACP mode. It printed: %s",
		c.title(), c.id, c.conn.Stray())
}

func (c *client) send(m outgoing) error {
	m.Version = "2.0"
	return c.conn.Send(m)
}

// call serves the agent until it responds. Its errors are for explain. result
// may be nil.
func (c *client) call(ctx context.Context, method string, params, result any) error {
	c.calls++
	c.open = json.RawMessage(strconv.Itoa(c.calls))
	if err := c.send(outgoing{ID: c.open, Method: method, Params: params}); err != nil {
		return err
	}
	response, err := c.await(ctx)
	switch {
	case err != nil:
		return err
	case response.Error != nil:
		return response.Error
	case result != nil && json.Unmarshal(response.Result, result) != nil:
		return contract.Errorf(contract.ProtocolError, "%s gave a response to %s that cannot be read. Update both programs.", c.title(), method)
	}
	return nil
}

func (c *client) await(ctx context.Context) (message, error) {
	for {
		line, err := c.conn.Next(ctx)
		if err != nil {
			return message{}, err
		}
		var m message
		if line.Cut {
			m = headOf(line.Data)
		} else {
			_ = json.Unmarshal(line.Data, &m) // A field of the wrong type stays empty.
		}
		ours := m.Method == "" && bytes.Equal(m.ID, c.open)
		switch {
		// Neither can be skipped: one side would wait for ever.
		case line.Cut && (ours || m.ID == nil && m.Method == sdk.ClientMethodSessionRequestPermission):
			err = contract.Errorf(contract.BufferLimit, "%s sent a message that is needed, but too large to read. Ask for less at a time.", c.title())
		case ours:
			c.open = nil
			return m, nil
		case m.Method != "" && m.ID != nil:
			err = c.serve(m)
		case m.Method == sdk.ClientMethodSessionUpdate && c.progress != nil:
			err = c.progress.update(line, m.Params)
		}
		if err != nil {
			return message{}, err
		}
	}
}

// headOf reads the id and method that precede the bulk of a cut line.
func headOf(data []byte) (m message) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, _ = decoder.Token() // The opening brace.
	for {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return m
		}
		switch key {
		case "id":
			m.ID = value
		case "method":
			_ = json.Unmarshal(value, &m.Method) // If it is no string, there is none.
		}
	}
}

// serve answers a request of the agent's. Files, terminals and forms were never
// offered.
func (c *client) serve(m message) error {
	if m.Method != sdk.ClientMethodSessionRequestPermission {
		return c.send(outgoing{ID: m.ID, Error: sdk.NewMethodNotFound(m.Method)})
	}
	var request sdk.RequestPermissionRequest
	allowed := false
	switch {
	case c.progress == nil:
	case json.Unmarshal(m.Params, &request) != nil:
		c.progress.refuse("a call that is too large or malformed to check")
	default:
		allowed = c.progress.permit(request)
	}
	return c.send(outgoing{ID: m.ID, Result: sdk.RequestPermissionResponse{Outcome: outcomeOf(request.Options, allowed)}})
}

// abort does nothing after conn.Finish.
func (c *client) abort(grace time.Duration) {
	running := c.progress
	if c.progress = nil; running == nil || c.open == nil || forgetsOnCancel(running.turn) {
		c.conn.Abort(grace, nil)
		return
	}
	c.conn.Abort(grace, func(ctx context.Context) {
		if c.send(outgoing{Method: sdk.AgentMethodSessionCancel, Params: sdk.CancelNotification{SessionId: running.session}}) == nil {
			_, _ = c.await(ctx) // Whatever it says, the process ends next.
		}
	})
}
