package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"coagent8/internal/schema"
)

// lastRepliesWait bounds how long requests that came before the end of input
// may take to be answered.
const lastRepliesWait = time.Second

// transport is newline-delimited JSON-RPC. The SDK's own ends the session at
// the first bad line; this one answers with an error and reads on.
type transport struct {
	messages chan jsonrpc.Message
	ended    context.Context
	end      context.CancelFunc
	stopWork func()
	replied  chan struct{}

	writing sync.Mutex
	out     io.Writer

	mu sync.Mutex
	// open has each request whose handler has not yet replied.
	open map[jsonrpc.ID]debt
}

// debt is the reply that a request is owed.
type debt struct {
	group *batch
	// cancelled waives it. The SDK would still reply, which other SDKs take for a fault.
	cancelled bool
}

// batch collects the replies to requests that came as one array.
type batch struct {
	waiting int
	replies []json.RawMessage
}

// newTransport starts a reader that can outlive it, blocked on in: nothing can
// interrupt a read of standard input.
func newTransport(ctx context.Context, in io.Reader, out io.Writer, stopWork func()) *transport {
	t := &transport{
		messages: make(chan jsonrpc.Message), replied: make(chan struct{}, 1),
		stopWork: stopWork, out: out, open: map[jsonrpc.ID]debt{},
	}
	t.ended, t.end = context.WithCancel(ctx)
	go func() {
		defer t.end()
		readLines(in, t.accept, t.refuseOversized)
	}()
	return t
}

func (t *transport) Connect(context.Context) (sdk.Connection, error) { return t, nil }
func (t *transport) SessionID() string                               { return "" }

func (t *transport) Close() error {
	t.end()
	return nil
}

func (t *transport) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-t.messages:
		return message, nil
	case <-t.ended.Done():
	}
	t.stopWork()
	// The SDK drops every reply once it has seen the end.
	for deadline := time.After(lastRepliesWait); t.unanswered() > 0; {
		select {
		case <-t.replied:
		case <-deadline:
			return nil, io.EOF
		}
	}
	return nil, io.EOF
}

func (t *transport) unanswered() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.open)
}

func (t *transport) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := encodeMessage(message)
	if err != nil {
		return err
	}
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		return t.writeLine(data)
	}
	// The id is free before the host can see the reply, and so use it again.
	t.writing.Lock()
	defer t.writing.Unlock()
	t.mu.Lock()
	data = t.open[response.ID].settle(data)
	delete(t.open, response.ID)
	t.mu.Unlock()
	select {
	case t.replied <- struct{}{}:
	default:
	}
	return t.writeLocked(data)
}

// settle returns the line that is due now that the reply is ready, if any.
func (d debt) settle(reply []byte) []byte {
	if d.cancelled {
		reply = nil
	}
	if d.group == nil {
		return reply
	}
	if reply != nil {
		d.group.replies = append(d.group.replies, reply)
	}
	if d.group.waiting--; d.group.waiting > 0 || d.group.replies == nil {
		return nil
	}
	return encode(d.group.replies)
}

// encodeMessage spares a result, which the SDK has just encoded, another pass.
func encodeMessage(message jsonrpc.Message) ([]byte, error) {
	if response, ok := message.(*jsonrpc.Response); ok && response.Error == nil && len(response.Result) > 0 && response.ID.IsValid() {
		return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, encode(response.ID.Raw()), response.Result), nil
	}
	return jsonrpc.EncodeMessage(message)
}

func (t *transport) writeLine(data []byte) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	return t.writeLocked(data)
}

func (t *transport) writeLocked(data []byte) error {
	if data == nil {
		return nil
	}
	_, err := t.out.Write(append(data, '\n'))
	if err != nil {
		t.end() // Nobody is listening any more.
	}
	return err
}

// accept passes on the messages of one line, and answers the invalid ones.
func (t *transport) accept(line []byte) {
	if !json.Valid(line) {
		_ = t.writeLine(refusal(findID(line, line), jsonrpc.CodeParseError, "The line is not JSON, or is nested too deeply. Send one JSON-RPC message on each line."))
		return
	}
	if _, values := schema.Measure(line); values > schema.MaxValues {
		_ = t.writeLine(refusal(findID(line, line), jsonrpc.CodeInvalidRequest,
			fmt.Sprintf("The message holds more than %d values. Send shorter lists.", schema.MaxValues)))
		return
	}
	var group *batch
	parts := []json.RawMessage{line}
	if bytes.HasPrefix(line, []byte("[")) {
		if members := []json.RawMessage(nil); json.Unmarshal(line, &members) == nil && len(members) > 0 {
			group, parts = new(batch), members
		}
	}
	messages, refusals := t.register(parts, group)
	if refusals != nil {
		_ = t.writeLine(refusals) // A failed write ends the transport.
	}
	for _, message := range messages {
		select {
		case t.messages <- message:
		case <-t.ended.Done():
		}
	}
}

// register notes which replies are owed. It returns the valid messages, and
// the reply that is due at once, if any.
func (t *transport) register(parts []json.RawMessage, group *batch) (messages []jsonrpc.Message, reply []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var refusals []json.RawMessage
	calls := 0
	for _, part := range parts {
		message, err := jsonrpc.DecodeMessage(part)
		if err != nil {
			refusals = append(refusals, refusal(findID(part, nil), jsonrpc.CodeInvalidRequest, "The line is not a JSON-RPC 2.0 message, or is nested too deeply."))
			continue
		}
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			if _, taken := t.open[request.ID]; taken {
				refusals = append(refusals, refusal(nil, jsonrpc.CodeInvalidRequest, "A request with this id is still running."))
				continue
			}
			t.open[request.ID] = debt{group: group}
			calls++
		} else if ok && request.Method == "notifications/cancelled" {
			t.waive(request.Params)
		}
		messages = append(messages, message)
	}
	switch {
	case group != nil && calls > 0:
		group.waiting, group.replies = calls, refusals
	case group != nil && refusals != nil:
		reply = encode(refusals)
	case refusals != nil:
		reply = refusals[0]
	}
	return messages, reply
}

// waive needs t.mu held. A request that was answered already is forgotten, so
// that a late cancellation cannot silence the next one with its id.
func (t *transport) waive(params json.RawMessage) {
	var notice sdk.CancelledParams
	if json.Unmarshal(params, &notice) != nil {
		return
	}
	id, err := jsonrpc.MakeID(notice.RequestID)
	if owed, open := t.open[id]; err == nil && open {
		owed.cancelled = true
		t.open[id] = owed
	}
}

func (t *transport) refuseOversized(head, tail []byte) {
	_ = t.writeLine(refusal(findID(head, tail), jsonrpc.CodeInvalidRequest,
		"The message is over the limit of 16 MiB. Name files instead of pasting them."))
}

func refusal(id json.RawMessage, code int64, message string) []byte {
	return encode(struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   jsonrpc.Error   `json:"error"`
	}{"2.0", id, jsonrpc.Error{Code: code, Message: message}})
}

// encode is for our own values, which always marshal.
func encode(value any) json.RawMessage {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // It would make markup up to six times as long.
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(data.Bytes(), []byte("\n"))
}
