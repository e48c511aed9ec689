package codex

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"coagent8/backends"
	"coagent8/backends/internal/wire"
	"coagent8/internal/contract"
)

const methodNotFound = -32601

// incoming is a reply (no method), a notification (no id) or a request.
type incoming struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *rpcError       `json:"error"`
}

type outgoing struct {
	ID     any       `json:"id,omitempty"`
	Method string    `json:"method,omitempty"`
	Params any       `json:"params,omitempty"`
	Result any       `json:"result,omitempty"`
	Error  *rpcError `json:"error,omitempty"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// call is a request that has been sent. Its reply is kept until it is awaited,
// so several calls can be under way at once.
type call struct {
	method  string
	reply   *incoming
	sendErr error
}

// client is one app-server process, used from one goroutine.
type client struct {
	*wire.Conn
	calls []*call
	hello *call
	// notified, if set, sees each notification. Its error ends the current wait.
	notified func(method string, params json.RawMessage) error
}

// connect starts an app-server and greets it. Codex takes requests in order, so
// more may follow before the greeting is answered.
func connect(ctx context.Context, cli backends.CLI, dir, hold string) (*client, error) {
	// Plugins are refreshed over the network at start-up, before any thread's
	// configuration applies. Unlike --disable, -c tolerates an unknown name.
	args := []string{"app-server", "-c", "features.plugins=false"}
	if chosenKey(cli) != "" {
		args = append(args, "-c", loginInMemory)
	}
	conn, err := wire.Start(ctx, cli, wire.Options{Args: args, Dir: dir, Hold: hold, Title: title})
	if err != nil {
		return nil, err
	}
	c := &client{Conn: conn}
	var greeting initializeParams
	greeting.ClientInfo.Name, greeting.ClientInfo.Version = "coagent8", "1"
	greeting.Capabilities.OptOut = unwantedNotifications()
	c.hello = c.request("initialize", greeting)
	_ = c.Send(outgoing{Method: "initialized"}) // A constant always encodes.
	return c, nil
}

func (c *client) request(method string, params any) *call {
	sent := &call{method: method}
	c.calls = append(c.calls, sent)
	sent.sendErr = c.Send(outgoing{ID: len(c.calls), Method: method, Params: params})
	return sent
}

// wait handles messages until the call has its reply, which may be a refusal.
func (c *client) wait(ctx context.Context, sent *call) error {
	err := sent.sendErr
	for err == nil && sent.reply == nil {
		err = c.step(ctx)
	}
	return err
}

// await is wait for a call that must succeed. It decodes the reply into result.
func (c *client) await(ctx context.Context, sent *call, result any) error {
	if err := c.wait(ctx, sent); err != nil {
		return err
	}
	if sent.reply.Error != nil {
		return refusal(sent.method, sent.reply.Error.Message)
	}
	return decode(sent.method, sent.reply.Result, result)
}

// step handles one message.
func (c *client) step(ctx context.Context) error {
	line, err := c.Next(ctx)
	switch {
	case errors.Is(err, io.EOF):
		return c.Died()
	case err != nil:
		return err
	case line.Cut:
		return checkCut(line)
	}
	var message incoming
	var id int
	switch {
	case json.Unmarshal(line.Data, &message) != nil:
		// JSON, but not of this protocol.
	case message.Method == "":
		if json.Unmarshal(message.ID, &id) == nil && id >= 1 && id <= len(c.calls) {
			c.calls[id-1].reply = &message
		}
	case message.ID != nil:
		return c.Send(decline(message))
	case c.notified != nil:
		return c.notified(message.Method, message.Params)
	}
	return nil
}

// checkCut fails if the turn cannot do without a line that was too long to read.
func checkCut(line wire.Line) error {
	switch method := line.Peek("method"); {
	case method == "item/agentMessage/delta", method == "turn/completed",
		line.Peek("params", "item", "type") == "agentMessage":
		return wire.TooLong()
	case method == "", strings.Contains(method, "/request"):
		return contract.Errorf(contract.BufferLimit, "Codex sent a message that is too large to read. Ask for less in one turn.")
	}
	return nil
}

// decline refuses a request of Codex's. None should come when approvals are
// off, but one left unanswered would stall the turn.
func decline(request incoming) outgoing {
	var result string
	switch request.Method {
	case "item/commandExecution/requestApproval", "item/fileChange/requestApproval":
		result = `{"decision":"decline"}`
	case "mcpServer/elicitation/request":
		result = `{"action":"decline"}`
	case "item/permissions/requestApproval":
		result = `{"permissions":{}}`
	case "item/tool/requestUserInput":
		result = `{"answers":{}}`
	default:
		return outgoing{ID: request.ID, Error: &rpcError{Code: methodNotFound, Message: "coagent8 does not answer this request."}}
	}
	return outgoing{ID: request.ID, Result: json.RawMessage(result)}
}

func decode(method string, data json.RawMessage, into any) error {
	if err := json.Unmarshal(data, into); err != nil {
		return contract.Errorf(contract.ProtocolError,
			"Codex sent a %s message that coagent8 cannot read (%v). Update both, and report it if that does not help.", method, err)
	}
	return nil
}
